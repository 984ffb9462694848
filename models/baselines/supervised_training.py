"""Training Supervised on samples and their gold explanations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from corpora.chats import read_chats
from corpora.samples import read_samples
from corpora.tables.source import Source
from models.baselines.settings import PRESETS, SUPERVISED
from models.baselines.supervised import MAX_TOKENS
from models.eib.pairs import TrainingPair, read_rows
from models.eib.training import train_on_pairs
from models.training import run
from models.training.job import train_model
from models.training.settings import from_preset
from models.training.splits import is_corpus, read_splits

_ABOUT = """# Supervised explainer

Writes an explanation from a sample alone: the Supervised baseline of Li et al. 2023. Run it with
`models refine FOLDER FILE --out FILE`. It doesn't check facts. The licences of its backbone and of
its training data apply."""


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
    return train_on_pairs(
        _usable(train, left_out),
        _usable(held_out, left_out),
        left_out,
        shape.generator(),
        training,
        partial(train_model, out=out, kind=SUPERVISED, shape=shape, about=_ABOUT),
        noun="rows",
        progress=progress,
        longest_target=MAX_TOKENS,
    )


def _read(source: Source) -> Iterator[tuple[str | None, TrainingPair]]:
    """Each row's split, and the row as a pair with no hypothesis."""
    if is_corpus(source):
        yield from ((split, replace(pair, hypothesis="")) for split, pair in read_rows(source))
        return
    found = read_samples(source)
    golds = found.explanation or read_chats(found.table).replies
    golds = golds or found.table.text(found.table.require("explanation"))
    for row, (sample, gold) in enumerate(zip(found.samples, golds, strict=True)):
        split = found.table.split_at(row, found.split[row] if found.split else "")
        yield split, TrainingPair(sample.task_input, sample.task_output, "", gold)


def _usable(pairs: list[TrainingPair], left_out: Counter[str]) -> list[TrainingPair]:
    """Each different row that has a sample."""
    asked = [pair for pair in pairs if pair.sample]
    different = list(dict.fromkeys(asked))
    left_out += Counter(
        {"no sample": len(pairs) - len(asked), "repeated": len(asked) - len(different)}
    )
    return different
