"""Training EIB on pairs."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from transformers import set_seed

from corpora.tables.source import Source
from models.eib import stored
from models.eib.encoding import CHARACTERS_A_TOKEN, Example, Prompt, PromptTokenizer
from models.eib.model import Eib
from models.eib.pairs import TrainingPair, read_training_pairs, with_clean_pairs
from models.eib.settings import PRESETS, EibSettings
from models.training import run
from models.training.batches import Batches
from models.training.counts import announce, none_left
from models.training.job import train_model
from models.training.settings import from_preset
from perturb.runtime.pretrained import load_config, load_tokenizer
from perturb.text.identity import digest

#: Validation uses a fixed sample of at most this many pairs.
VALIDATION_ROWS = 400
#: A split with fewer pairs than this writes in every batch.
_WRITING_ROWS = {"train": 4_000, "validation": 100}
_CALIBRATION_ROWS = 100
_MEASURED_AT_ONCE = 2_000
_ABOUT = """# EIB refiner

Rewrites a poor explanation of a sample into a short, sufficient one, through an information
bottleneck (Li et al. 2023). Run it with `models refine FOLDER FILE --out FILE`, or with
`models.Refiner(FOLDER)`. It mends form, and doesn't check facts. The licences of its backbone
and of its training data apply."""


def train_eib(
    data: Sequence[Source],
    out: str | Path,
    *,
    preset: str = "default",
    validation: Sequence[Source] = (),
    exclude: Sequence[Source] = (),
    progress: bool = False,
    **overrides: Any,
) -> run.Progress:
    """Train into `out`, or resume there. `overrides` are fields of the two kinds of settings."""
    shape, training = from_preset(PRESETS, preset, overrides)
    out = run.usable_folder(out)
    train, held_out, left_out = read_training_pairs(data, validation, exclude)
    set_seed(training.seed)
    config = load_config(shape.backbone, dropout=shape.dropout)
    encoder = PromptTokenizer(load_tokenizer(shape.backbone))
    model = Eib(shape, config, pretrained=True)

    rng = Random(training.seed)
    held_out = rng.sample(held_out, min(len(held_out), VALIDATION_ROWS))
    batches, counts, seen = [], {}, []
    for split, pairs in (("train", train), ("validation", held_out)):
        pairs = with_clean_pairs(pairs, shape.clean_share, rng)
        pairs, lengths = _fitting(pairs, encoder, model, left_out)
        if not pairs:
            raise none_left(split, "pairs", left_out)
        is_train = split == "train"
        interval = min(shape.writing_interval, 1 + len(pairs) // _WRITING_ROWS[split])
        interval = interval if shape.selects_words else 1
        if is_train:
            some = rng.sample(pairs, min(len(pairs), _CALIBRATION_ROWS))
            model.calibrate(_prompts(some, encoder))
        batches.append(
            Batches(
                pairs,
                lengths,
                partial(_collate, encoder=encoder, shape=shape, writing_interval=interval),
                rows=training.rows_at_once,
                epochs=training.epochs if is_train else 1,
                seed=training.seed,
            )
        )
        counts[split] = len(pairs)
        seen += pairs

    rows = {**counts, "left_out": dict(left_out), "sha256": digest(seen)}
    if progress:
        announce(counts["train"], counts["validation"], "pairs", left_out)
    return train_model(
        model,
        batches[0],
        batches[1],
        training,
        out,
        kind=stored.KIND,
        shape=shape,
        config=config,
        tokenizer=encoder.tokenizer,
        data={"pairs": rows},
        about=_ABOUT,
        show_progress=progress,
    )


def _target(pair: TrainingPair, shape: EibSettings) -> str:
    return pair.gold if shape.invents else pair.recoverable


def _fitting(
    pairs: list[TrainingPair], encoder: PromptTokenizer, model: Eib, left_out: Counter[str]
) -> tuple[list[TrainingPair], list[int]]:
    """The pairs that fit in the model's context, and the length of each one's prompt."""
    kept, lengths = [], []
    for start in range(0, len(pairs), _MEASURED_AT_ONCE):
        chunk = [
            pair
            for pair in pairs[start : start + _MEASURED_AT_ONCE]
            if len(pair.sample) + len(pair.hypothesis) + len(_target(pair, model.settings))
            <= CHARACTERS_A_TOKEN * model.context
        ]
        prompts = _prompts(chunk, encoder)
        targets = encoder.tokens([_target(pair, model.settings) for pair in chunk])
        for pair, prompt, target in zip(chunk, prompts, targets, strict=True):
            if len(prompt.tokens) + len(target) <= model.context:
                kept.append(pair)
                lengths.append(len(prompt.tokens))
    left_out += Counter({"too long": len(pairs) - len(kept)})
    return kept, lengths


def _prompts(pairs: list[TrainingPair], encoder: PromptTokenizer) -> list[Prompt]:
    return encoder.prompts([pair.sample for pair in pairs], [pair.hypothesis for pair in pairs])


def _collate(
    pairs: list[TrainingPair],
    number: int,
    *,
    encoder: PromptTokenizer,
    shape: EibSettings,
    writing_interval: int,
) -> tuple[Example, ...]:
    writes = number % writing_interval == 0
    return tuple(
        encoder.example(prompt, pair.keep(), _target(pair, shape) if writes else None)
        for pair, prompt in zip(pairs, _prompts(pairs, encoder), strict=True)
    )
