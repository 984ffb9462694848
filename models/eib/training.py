"""Training the paper's model on pairs, or its generator alone on samples and golds."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from transformers import set_seed

from corpora.tables.source import Source
from models.common.pretrained import CHARACTERS_A_TOKEN
from models.eib import stored
from models.eib.encoding import Example, PromptTokenizer
from models.eib.model import Eib
from models.eib.pairs import TrainingPair, read_rows
from models.eib.settings import PRESETS, EibSettings
from models.training import run
from models.training.batches import Batches
from models.training.counts import announce, none_left
from models.training.job import train_model
from models.training.settings import TrainingSettings, from_preset
from models.training.splits import read_splits
from perturb.runtime.pretrained import load_config, load_tokenizer
from perturb.text.identity import digest

#: Validation uses a fixed sample of at most this many pairs.
VALIDATION_ROWS = 400
_MEASURED_AT_ONCE = 2_000
_ABOUT = """# EIB generator

Rewrites a poor explanation of a sample into a short, sufficient one, through an information
bottleneck (Li et al. 2023). Run it with `models refine FOLDER FILE --out FILE`. It writes freely,
and doesn't check facts. The licences of its backbone and of its training data apply."""


def train_eib(
    data: Sequence[Source],
    out: str | Path,
    *,
    preset: str = "paper",
    validation: Sequence[Source] = (),
    exclude: Sequence[Source] = (),
    progress: bool = False,
    **overrides: Any,
) -> run.Progress:
    """Train into `out`, or resume there. `overrides` are fields of the two kinds of settings."""
    shape, training = from_preset(PRESETS, preset, overrides)
    out = run.usable_folder(out)
    splits = read_splits(data, validation, exclude, read=read_rows, is_empty=_is_empty)
    finish = partial(train_model, out=out, kind=stored.KIND, shape=shape, about=_ABOUT)
    return train_on_pairs(*splits, shape, training, finish, noun="pairs", progress=progress)


def train_on_pairs(
    train: list[TrainingPair],
    held_out: list[TrainingPair],
    left_out: Counter[str],
    shape: EibSettings,
    training: TrainingSettings,
    finish: Callable[..., run.Progress],
    *,
    noun: str,
    progress: bool,
    longest_target: int | None = None,
) -> run.Progress:
    """`finish` is `train_model`, already told of the folder and what goes in it."""
    set_seed(training.seed)
    config = load_config(shape.backbone, dropout=shape.dropout)
    encoder = PromptTokenizer(load_tokenizer(shape.backbone))
    model = Eib(shape, config, pretrained=True)
    held_out = Random(training.seed).sample(held_out, min(len(held_out), VALIDATION_ROWS))
    batches, counts, seen = [], {}, []
    for split, pairs in (("train", train), ("validation", held_out)):
        kept, lengths = _fitting(pairs, encoder, model.context, longest_target or model.context)
        left_out += Counter({"too long": len(pairs) - len(kept)})
        if not kept:
            raise none_left(split, noun, left_out)
        batches.append(
            Batches(
                kept,
                lengths,
                lambda some, _: _examples(some, encoder),
                rows=training.rows_at_once,
                epochs=training.epochs if split == "train" else 1,
                seed=training.seed,
            )
        )
        counts[split] = len(kept)
        seen += kept
    if progress:
        announce(counts["train"], counts["validation"], noun, left_out)
    return finish(
        model,
        *batches,
        training,
        config=config,
        tokenizer=encoder.tokenizer,
        data={noun: {**counts, "left_out": dict(left_out), "sha256": digest(seen)}},
        show_progress=progress,
    )


def _is_empty(pair: TrainingPair) -> bool:
    return not (pair.hypothesis.strip() and pair.gold.strip())


def _fitting(
    pairs: list[TrainingPair], encoder: PromptTokenizer, context: int, longest_target: int
) -> tuple[list[TrainingPair], list[int]]:
    """The pairs that the model has room to write, and the tokens of each."""
    kept, lengths = [], []
    for start in range(0, len(pairs), _MEASURED_AT_ONCE):
        chunk = [
            pair
            for pair in pairs[start : start + _MEASURED_AT_ONCE]
            if len(pair.sample + pair.hypothesis + pair.gold) <= CHARACTERS_A_TOKEN * context
        ]
        for pair, (prompt, target) in zip(chunk, _examples(chunk, encoder), strict=True):
            if len(target) <= min(longest_target, context - len(prompt.tokens) + 1):
                kept.append(pair)
                lengths.append(len(prompt.tokens) + len(target))
    return kept, lengths


def _examples(pairs: list[TrainingPair], encoder: PromptTokenizer) -> list[Example]:
    samples, hypotheses = [pair.sample for pair in pairs], [pair.hypothesis for pair in pairs]
    return encoder.examples(samples, hypotheses, [pair.gold for pair in pairs])
