"""Training Supervised on samples and their gold explanations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from transformers import set_seed

from corpora.samples import read_samples
from corpora.tables.source import Source
from models.baselines.settings import PRESETS, SUPERVISED
from models.baselines.supervised import MAX_TOKENS, prompts
from models.eib.encoding import Example, PromptTokenizer
from models.eib.model import Eib
from models.eib.pairs import TrainingPair, read_rows
from models.training import run
from models.training.batches import Batches
from models.training.counts import announce, none_left
from models.training.job import train_model
from models.training.settings import from_preset
from models.training.splits import is_corpus, read_splits
from perturb.runtime.pretrained import load_config, load_tokenizer
from perturb.text.identity import digest

#: Validation uses a fixed sample of at most this many rows.
VALIDATION_ROWS = 400
_ABOUT = """# Supervised explainer

Writes an explanation from a sample alone: the Supervised baseline of Li et al. 2023. Run it with
`models refine FOLDER FILE --out FILE`. It doesn't check facts. The licences of its backbone and of
its training data apply."""

#: A sample and its gold.
SampleAndGold = tuple[str, str]


def train_supervised(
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
    train, held_out, left_out = read_splits(data, validation, exclude, read=_read)
    set_seed(training.seed)
    config = load_config(shape.backbone)
    encoder = PromptTokenizer(load_tokenizer(shape.backbone))
    model = Eib(shape.generator(), config, pretrained=True)

    batches, counts, seen = [], {}, []
    for split, pairs in (("train", train), ("validation", held_out)):
        lengths = _usable(pairs, encoder, model.context, left_out)
        if not lengths:
            raise none_left(split, "rows", left_out)
        rows = list(lengths)
        if split == "validation":
            rows = Random(training.seed).sample(rows, min(len(rows), VALIDATION_ROWS))
        batches.append(
            Batches(
                rows,
                [lengths[row] for row in rows],
                partial(_collate, encoder=encoder),
                rows=training.rows_at_once,
                epochs=training.epochs if split == "train" else 1,
                seed=training.seed,
            )
        )
        counts[split] = len(rows)
        seen += rows

    if progress:
        announce(counts["train"], counts["validation"], "rows", left_out)
    return train_model(
        model,
        batches[0],
        batches[1],
        training,
        out,
        kind=SUPERVISED,
        shape=shape,
        config=config,
        tokenizer=encoder.tokenizer,
        data={"rows": {**counts, "left_out": dict(left_out), "sha256": digest(seen)}},
        about=_ABOUT,
        show_progress=progress,
    )


def _read(source: Source) -> Iterator[tuple[str | None, TrainingPair]]:
    """Each row's split, and the row as a pair whose hypothesis is its gold."""
    if is_corpus(source):
        yield from ((split, pair.cleaned()) for split, pair in read_rows(source))
        return
    found = read_samples(source)
    golds = found.explanation or found.table.text(found.table.require("explanation"))
    for row, (sample, gold) in enumerate(zip(found.samples, golds, strict=True)):
        split = found.table.split_at(row, found.split[row] if found.split else "")
        texts = {"task_input": sample.task_input, "task_output": sample.task_output}
        yield split, TrainingPair(**texts, hypothesis=gold, gold=gold, recoverable=gold, noise=())


def _usable(
    pairs: list[TrainingPair], encoder: PromptTokenizer, context: int, left_out: Counter[str]
) -> dict[SampleAndGold, int]:
    """Each different row that the model could write, with its length in tokens."""
    lengths: dict[SampleAndGold, int] = {}
    for pair in pairs:
        [prompt], [target] = prompts(encoder, [pair.sample]), encoder.tokens([pair.gold])
        if not pair.sample:
            left_out["no sample"] += 1
        elif len(target) >= min(MAX_TOKENS, context - len(prompt.tokens)):
            left_out["too long"] += 1
        elif (pair.sample, pair.gold) in lengths:
            left_out["repeated"] += 1
        else:
            lengths[pair.sample, pair.gold] = len(prompt.tokens) + len(target)
    return lengths


def _collate(
    rows: list[SampleAndGold], number: int, *, encoder: PromptTokenizer
) -> tuple[Example, ...]:
    samples, golds = zip(*rows, strict=True)
    written = zip(prompts(encoder, samples), golds, strict=True)
    return tuple(encoder.example(prompt, [], gold) for prompt, gold in written)
