"""Tables of explanation pairs: a sample, a hypothesis, a gold, and what commands add."""

import logging
from dataclasses import dataclass
from typing import Unpack

from corpora.columns import (
    ANSWER,
    CANDIDATES,
    EXPECTED,
    GOLD,
    NLI_HYPOTHESIS,
    OPERATIONS,
    TEXT_COLUMNS,
    text_column,
)
from corpora.errors import DataError
from corpora.layouts import Layout, read_layout, say_no_sample, without
from corpora.published.eib_release import locate
from corpora.tables import Table, read_table
from corpora.tables.lists import as_list, text_lists
from corpora.tables.source import HowToRead, Place, as_source

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Pairs:
    """Each column as a list with an item for every row, or None if the table lacks it."""

    table: Table
    task_input: list[str] | None
    task_output: list[str] | None
    hypothesis: list[str] | None
    #: The gold text, from `reference`, `explanation` or `expl_opt`. Of a list, the first.
    explanation: list[str] | None
    prediction: list[str] | None
    status: list[str] | None
    sample: list[str] | None
    corpus: list[str] | None
    id: list[str] | None
    #: `train`, `validation` or `test` however spelled, also in a file's name; else as written.
    split: list[str] | None
    operations: list[list[str]] | None
    #: All of each row's golds, if any row has a list of them.
    references: list[list[str]] | None = None

    def __len__(self) -> int:
        return len(self.table)

    def require(self, field: str) -> list[str]:
        """One of `TEXT_COLUMNS`, or a `DataError` that lists the columns that the table has."""
        if (cells := getattr(self, field)) is not None:
            return cells
        self.table.require(*TEXT_COLUMNS[field])
        raise DataError(
            f"In {self.table.name}, 'hypothesis' is the inference's own. Rename it "
            f"{NLI_HYPOTHESIS!r}, and name the explanation's column 'hypothesis'."
        )

    def samples(self) -> list[str] | None:
        """What each row explains: its `sample`, or else its task input and output."""
        if self.sample is not None:
            return self.sample
        parts = [part for part in (self.task_input, self.task_output) if part is not None]
        if not parts:
            return None
        return [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]


def read_pairs(place: Place | Table, **how: Unpack[HowToRead]) -> Pairs:
    """Read a source, or take a chunk that was read with `expect=EXPECTED`."""
    if isinstance(place, Table):
        table = place
    else:
        source = as_source(place, **how)
        table = read_table(source.at(locate(source.name)), expect=EXPECTED)
    layout, hypothesis = _sample_and_hypothesis(table)
    labels = {}
    for field in ("corpus", "id", "status"):
        cells = text_column(table, TEXT_COLUMNS[field])
        labels[field] = cells and [cell.strip() for cell in cells]
    explanation, references = read_golds(table)
    sample = text_column(table, TEXT_COLUMNS["sample"])
    if layout.task_input is None and sample is None:
        say_no_sample(table)
    return Pairs(
        table=table,
        task_input=layout.task_input,
        task_output=layout.task_output,
        hypothesis=hypothesis,
        explanation=explanation,
        references=references,
        prediction=text_column(table, TEXT_COLUMNS["prediction"]),
        sample=sample,
        split=table.splits(),
        operations=_operations(table),
        **labels,
    )


def read_golds(table: Table) -> tuple[list[str] | None, list[list[str]] | None]:
    """Each row's first gold, and all of its golds if any row has a list."""
    if (column := table.find(*GOLD)) is None:
        return None, None
    cells = table.values(column)
    lists = [as_list(cell, str) for cell in cells]
    if all(golds is None for golds in lists):
        return text_column(table, GOLD), None
    firsts = [
        cell if golds is None else "".join(golds[:1])
        for cell, golds in zip(cells, lists, strict=True)
    ]
    texts = text_column(table.with_columns({column: firsts}), GOLD) or []
    return texts, [golds or [text] for golds, text in zip(lists, texts, strict=True)]


def _sample_and_hypothesis(table: Table) -> tuple[Layout, list[str] | None]:
    hypothesis = text_column(table, TEXT_COLUMNS["hypothesis"])
    layout = read_layout(table, needs_reply=hypothesis is None)
    if hypothesis is not None and not layout.takes_hypothesis:
        return layout, hypothesis
    answer = table.find(*ANSWER)
    # Beside any other explanation, an answer may just as well be the label that it explains.
    is_refined = table.find("prediction") and table.find("changes")
    others = table.find(*GOLD, *CANDIDATES) or (table.find("prediction") and not is_refined)
    if layout.reply is not None or answer is None or others or layout.takes_hypothesis:
        return layout, layout.reply
    if not table.start:
        log.warning("%s has no hypothesis, so %r is taken for it.", table.name, answer)
    return read_layout(without(table, answer), needs_reply=False), table.text(answer)


def _operations(table: Table) -> list[list[str]] | None:
    if (column := table.find(*OPERATIONS)) is None:
        return None
    return text_lists(table, column, example='names, such as ["negate", "shuffle"]', commas=True)
