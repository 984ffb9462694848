"""Tables of explanation pairs, in our columns or in the EIB authors'."""

from dataclasses import dataclass
from typing import Unpack

from corpora.published.eib_release import locate
from corpora.tables import Table, read_table
from corpora.tables.cells import name_key, split_named
from corpora.tables.lists import text_lists
from corpora.tables.source import HowToRead, Place, as_source

#: The names that each text column may have, in order of preference.
TEXT_COLUMNS = {
    "task_input": ("task_input", "task_ipt"),
    "task_output": ("task_output", "task_opt"),
    "hypothesis": ("hypothesis", "expl_ipt"),
    "explanation": ("reference", "explanation", "expl_opt"),
    "prediction": ("prediction",),
    "status": ("status",),
    "sample": ("sample",),
    "corpus": ("corpus", "task_name"),
    "id": ("id",),
    "split": ("split",),
}
_OPERATIONS = ("operations", "neg_op")
_WITH_PREAMBLE = {name_key(name) for name in ("task_ipt", "task_opt", "expl_ipt", "expl_opt")}
_PREAMBLE_END = "<|exp|>"


@dataclass(frozen=True, kw_only=True)
class Pairs:
    """Each column as a list with an item for every row, or None if the table lacks it."""

    table: Table
    task_input: list[str] | None
    task_output: list[str] | None
    hypothesis: list[str] | None
    #: The gold text, from `reference`, `explanation` or `expl_opt`.
    explanation: list[str] | None
    prediction: list[str] | None
    status: list[str] | None
    sample: list[str] | None
    corpus: list[str] | None
    id: list[str] | None
    #: `train`, `validation` or `test` however spelled; any other value as written.
    split: list[str] | None
    operations: list[list[str]] | None

    def __len__(self) -> int:
        return len(self.table)

    def require(self, field: str) -> list[str]:
        """One of `TEXT_COLUMNS`, or a `DataError` that lists the columns that the table has."""
        self.table.require(*TEXT_COLUMNS[field])
        return getattr(self, field)

    def samples(self) -> list[str] | None:
        """What each row explains: its `sample`, or else its task input and output."""
        if self.sample is not None:
            return self.sample
        parts = [part for part in (self.task_input, self.task_output) if part is not None]
        if not parts:
            return None
        return [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]


def read_pairs(place: Place, **how: Unpack[HowToRead]) -> Pairs:
    source = as_source(place, **how)
    expect = [name for names in (*TEXT_COLUMNS.values(), _OPERATIONS) for name in names]
    table = read_table(source.at(locate(source.name)), expect=expect)
    texts = {field: text_column(table, names) for field, names in TEXT_COLUMNS.items()}
    for label in ("corpus", "id", "status"):
        if (cells := texts[label]) is not None:
            texts[label] = [cell.strip() for cell in cells]
    if texts["split"] is not None:
        texts["split"] = [split_named(cell) or cell for cell in texts["split"]]
    return Pairs(table=table, operations=_operations(table), **texts)


def text_column(table: Table, names: tuple[str, ...]) -> list[str] | None:
    if (column := table.find(*names)) is None:
        return None
    if name_key(column) in _WITH_PREAMBLE:
        return [text.split(_PREAMBLE_END, 1)[-1] for text in table.text(column)]
    return table.text(column)


def _operations(table: Table) -> list[list[str]] | None:
    if (column := table.find(*_OPERATIONS)) is None:
        return None
    return text_lists(table, column, example='names, such as ["negate", "shuffle"]', commas=True)
