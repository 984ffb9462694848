"""A table in memory, whatever file it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pyarrow as pa

from corpora.errors import DataError
from corpora.tables.cells import SPLIT_SPELLINGS, cell_text, name_key, split_named

#: Columns that a file stores with a type stay in Arrow, so that writing them keeps the type.
Column: TypeAlias = Sequence[Any] | pa.ChunkedArray

_NAMES_SHOWN = 30


@dataclass(frozen=True, kw_only=True)
class Table:
    """Columns under their names as written, with the rows in the file's order."""

    #: What messages call the table.
    name: str
    columns: dict[str, Column]
    #: Where each row starts in the file, counted from 1 in `unit`s.
    positions: Sequence[int]
    unit: str = "row"

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, row: int) -> str:
        """The place of a row (counted from 0) for a message: `reviews.csv, line 7`."""
        return f"{self.name}, {self.unit} {self.positions[row]}"

    def find(self, *names: str) -> str | None:
        """The column called by the first of `names` that matches one.

        Case, spaces, hyphens and underscores matter only between columns that differ in no more.
        """
        for name in names:
            if name in self.columns:
                return name
            found = [column for column in self.columns if name_key(column) == name_key(name)]
            if len(found) > 1:
                raise DataError(
                    f"{self.name} has columns {' and '.join(map(repr, found))}, and either "
                    f"could be {name!r}. Rename one."
                )
            if found:
                return found[0]
        return None

    def require(self, *names: str, option: str | None = None) -> str:
        """As `find`, but a missing column is an error, which points to `option` if there is one."""
        if (column := self.find(*names)) is not None:
            return column
        present = [column.strip() for column in self.columns if column.strip()]
        listing = ", ".join(present[:_NAMES_SHOWN]) or "none"
        if len(present) > _NAMES_SHOWN:
            listing += f" and {len(present) - _NAMES_SHOWN} more"
        advice = f"Name one with {option}." if option else "Add or rename one."
        wanted = " or ".join(map(repr, names))
        raise DataError(f"{self.name} has no column {wanted}; it has {listing}. {advice}")

    def split_at(self, row: int, cell: str) -> str | None:
        """The split that a row's cell spells, None if it is blank, or else an error."""
        split = split_named(cell)
        if split is None and cell.strip():
            raise DataError(
                f"{self.where(row)}: {cell[:60]!r} isn't a split. Use one of "
                f"{', '.join(SPLIT_SPELLINGS)}, or leave the cell blank."
            )
        return split

    def values(self, column: str) -> list[Any]:
        """A column's cells as the file types them. In CSV and TSV all are text."""
        return column_values(self.columns[column])

    def text(self, column: str) -> list[str]:
        """A column's cells as text. A missing cell is empty; a nested one is an error."""
        texts = []
        for row, cell in enumerate(self.values(column)):
            if (text := cell_text(cell)) is None:
                kind = {"dict": "an object", "bytes": "bytes"}.get(type(cell).__name__, "a list")
                raise DataError(
                    f"{self.where(row)}: {column!r} holds {kind}, not text. "
                    "Use a column with one text in each row."
                )
            texts.append(text)
        return texts


def column_values(column: Column) -> list[Any]:
    return column.to_pylist() if isinstance(column, pa.ChunkedArray | pa.Array) else list(column)


def refuse_duplicate_names(names: Sequence[str], where: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise DataError(f"{where}: two columns are named {name!r}. Rename one.")
        seen.add(name)
