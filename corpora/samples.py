"""Samples to explain, from a path or a name: `questions.csv`, `ecqa:test`, `eib:mixexpl_dev`."""

from dataclasses import dataclass
from typing import Unpack

import pyarrow as pa

from corpora.columns import (
    ANSWER,
    CANDIDATES,
    EXPECTED,
    INFERENCE,
    QUESTION,
    TEXT_COLUMNS,
    text_column,
)
from corpora.columns import NLI_HYPOTHESIS as NLI_HYPOTHESIS
from corpora.errors import DataError
from corpora.layouts import Layout, read_layout
from corpora.pairs import read_golds
from corpora.published import ecqa, eib_release
from corpora.published.esnli import read_esnli
from corpora.rows import SPLITS
from corpora.tables import Table, read_table
from corpora.tables.cells import split_named
from corpora.tables.lists import text_lists
from corpora.tables.source import HowToRead, Place, Source, as_source
from corpora.task_text import LABELS, Sample


@dataclass(frozen=True, kw_only=True)
class Samples:
    """Each list has an item for every row of the table. None stands for a missing column."""

    table: Table
    samples: list[Sample]
    #: The gold text. It may be empty.
    explanation: list[str] | None
    #: A model's explanation or a chat's last reply, never the hypothesis of an inference.
    hypothesis: list[str] | None
    candidates: list[list[str]] | None
    #: `train`, `validation` or `test` however spelled, also in a file's name; else as written.
    split: list[str] | None

    def __len__(self) -> int:
        return len(self.table)


def read_samples(place: Place | Table, **how: Unpack[HowToRead]) -> Samples:
    """Read a table, ECQA's `ecqa.jsonl`, `eib:FILE`, or `ecqa` or `esnli` with any `:SPLIT`.

    A table may also be a chunk that was read with `expect=EXPECTED`.
    """
    if isinstance(place, Table):
        table = place
    else:
        table = read_table(locate_samples(as_source(place, **how)), expect=EXPECTED)
    hypothesis = text_column(table, TEXT_COLUMNS["hypothesis"])
    layout = read_layout(table, needs_reply=hypothesis is None)
    return Samples(
        table=table,
        samples=_samples(table, layout),
        explanation=read_golds(table)[0],
        hypothesis=layout.reply if hypothesis is None or layout.takes_hypothesis else hypothesis,
        candidates=_candidates(table),
        split=table.splits(),
    )


def locate_samples(source: Source) -> Source:
    """The source itself, the file that `eib:FILE` stands for, or the rows of ECQA or e-SNLI."""
    name = source.name
    corpus, has_split, spelled = name.partition(":")
    if source.frame is not None:
        return source
    if corpus in ("ecqa", "esnli"):
        if has_split and not split_named(spelled):
            raise DataError(f"There is no {name}; the splits are {', '.join(SPLITS)}.")
        splits = [split for split in SPLITS if not has_split or split == split_named(spelled)]
        return _of_rows(ecqa.read_ecqa(splits) if corpus == "ecqa" else read_esnli(splits), name)
    source = source.at(path := eib_release.locate(name))
    if path.name == ecqa.EXPLANATIONS and read_table(source).find("positives"):
        return _of_rows(ecqa.read_ecqa(SPLITS, path.parent), name)
    return source


def _of_rows(rows: list[dict[str, str]], name: str) -> Source:
    if not rows:
        raise DataError(f"{name} has no rows.")
    return Source(name, frame=pa.Table.from_pylist(rows))


def _samples(table: Table, layout: Layout) -> list[Sample]:
    for row, sample in enumerate(layout.samples or ()):
        if (label := sample.parts.get("label")) and label not in LABELS:
            raise DataError(
                f"{table.where(row)}: the label {label!r} is none of {', '.join(LABELS)}. Write "
                "labels as those words, as corpora number them in different ways."
            )
    if layout.samples is not None:
        return layout.samples
    if layout.task_input is None:
        for names in INFERENCE if table.find(*INFERENCE[0]) else ():
            table.require(*names)
        table.require(QUESTION[0], "task_input", "premise", "prompt", "messages")
    if layout.task_output is None and layout.reply is None:
        is_ours = table.find(*TEXT_COLUMNS["task_input"])
        table.require(*(TEXT_COLUMNS["task_output"] if is_ours else ANSWER))
    outputs = layout.task_output or [""] * len(table)
    return list(map(Sample.of_task, layout.task_input or [], outputs))


def _candidates(table: Table) -> list[list[str]] | None:
    if (column := table.find(*CANDIDATES)) is None:
        return None
    return text_lists(table, column, example='texts, such as ["It is light.", "It is cold."]')
