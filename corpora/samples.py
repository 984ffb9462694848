"""Samples to explain, from a path or a name: `questions.csv`, `ecqa:test`, `eib:mixexpl_dev`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from corpora.errors import DataError
from corpora.pairs import TEXT_COLUMNS, text_column
from corpora.published import ecqa, eib_release
from corpora.published.esnli import read_esnli
from corpora.rows import SPLITS
from corpora.tables import Table, read_table
from corpora.tables.cells import split_named
from corpora.tables.lists import text_lists
from corpora.tables.source import HowToRead, Place, Source, as_source
from corpora.task_text import LABELS, Sample

#: What an inference's own `hypothesis` is called, to leave that name to the explanation.
NLI_HYPOTHESIS = "nli_hypothesis"

_QUESTION = {"question": ("question", "q_text"), "answer": ("answer", "q_ans")}
_INFERENCE = {
    "premise": ("premise", "Sentence1"),
    "hypothesis": (NLI_HYPOTHESIS, "Sentence2", "hypothesis"),
    "label": ("gold_label", "label"),
}
_GOLD = (*TEXT_COLUMNS["explanation"], "taskA_pos", "Explanation_1")
_CANDIDATES = ("candidates", "exp_because_list")
_EXPECTED = [
    name
    for names in (*TEXT_COLUMNS.values(), *_QUESTION.values(), *_INFERENCE.values(), _GOLD)
    for name in (*names, *_CANDIDATES)
]


@dataclass(frozen=True, kw_only=True)
class Samples:
    """Each list has an item for every row of the table. None stands for a missing column."""

    table: Table
    samples: list[Sample]
    #: The gold text. It may be empty.
    explanation: list[str] | None
    #: A model's explanation, never the hypothesis of an inference.
    hypothesis: list[str] | None
    candidates: list[list[str]] | None
    #: `train`, `validation` or `test` however spelled; any other value as written.
    split: list[str] | None

    def __len__(self) -> int:
        return len(self.table)


def read_samples(place: Place, **how: Unpack[HowToRead]) -> Samples:
    """Read a table, ECQA's `ecqa.jsonl`, `eib:FILE`, or `ecqa` or `esnli` with any `:SPLIT`.

    A sample is in the columns `task_input` and `task_output`; or `question` and `answer`; or
    `premise`, `hypothesis` and `label`; or in those of ECQA, e-SNLI or the EIB authors.
    """
    table = _table(as_source(place, **how))
    hypothesis = text_column(table, TEXT_COLUMNS["hypothesis"])
    if table.find(*TEXT_COLUMNS["task_input"]):
        table.require(*TEXT_COLUMNS["task_output"])
        sides = (
            text_column(table, TEXT_COLUMNS[side]) or [] for side in ("task_input", "task_output")
        )
        samples = list(map(Sample.of_task, *sides))
    elif table.find(*_INFERENCE["premise"]):
        samples = _inferences(table)
        if not table.find(NLI_HYPOTHESIS, "Sentence2"):
            hypothesis = None
    else:
        table.require("question", "task_input", "premise", "q_text")
        columns = (table.text(table.require(*names)) for names in _QUESTION.values())
        samples = list(map(Sample.of_question, *columns))
    splits = text_column(table, ("split",))
    return Samples(
        table=table,
        samples=samples,
        explanation=text_column(table, _GOLD),
        hypothesis=hypothesis,
        candidates=_candidates(table),
        split=splits and [split_named(cell) or cell for cell in splits],
    )


def _table(source: Source) -> Table:
    name = source.name
    corpus, has_split, spelled = name.partition(":")
    if corpus in ("ecqa", "esnli"):
        if has_split and not split_named(spelled):
            raise DataError(f"There is no {name}; the splits are {', '.join(SPLITS)}.")
        splits = [split for split in SPLITS if not has_split or split == split_named(spelled)]
        return _of_rows(ecqa.read_ecqa(splits) if corpus == "ecqa" else read_esnli(splits), name)
    path = eib_release.locate(name)
    table = read_table(source.at(path), expect=_EXPECTED)
    if path.name == ecqa.EXPLANATIONS and table.find("positives"):
        return _of_rows(ecqa.read_ecqa(SPLITS, path.parent), name)
    return table


def _of_rows(rows: list[dict[str, str]], name: str | Path) -> Table:
    if not rows:
        raise DataError(f"{name} has no rows.")
    columns: dict[str, Any] = {column: [row[column] for row in rows] for column in rows[0]}
    return Table(name=str(name), columns=columns, positions=range(1, len(rows) + 1))


def _inferences(table: Table) -> list[Sample]:
    premises, claims, labels = (table.text(table.require(*names)) for names in _INFERENCE.values())
    labels = [label.strip().casefold() for label in labels]
    for row, label in enumerate(labels):
        if label and label not in LABELS:
            raise DataError(
                f"{table.where(row)}: the label {label!r} is none of {', '.join(LABELS)}. Write "
                "labels as those words, as corpora number them in different ways."
            )
    return list(map(Sample.of_inference, premises, claims, labels))


def _candidates(table: Table) -> list[list[str]] | None:
    if (column := table.find(*_CANDIDATES)) is None:
        return None
    return text_lists(table, column, example='texts, such as ["It is light.", "It is cold."]')
