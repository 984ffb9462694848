"""A table in memory, whatever file it came from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias, TypeVar

import pyarrow as pa

from corpora.errors import DataError
from corpora.tables.cells import SPLIT_SPELLINGS, cell_text, name_key, split_named

if TYPE_CHECKING:
    import pandas as pd

#: Columns that a file stores with a type stay in Arrow, so that writing them keeps the type.
Column: TypeAlias = Sequence[Any] | pa.ChunkedArray

_NAMES_SHOWN = 30
_ABSENT = object()
_Item = TypeVar("_Item")


class Origin(NamedTuple):
    """The file that a row came from."""

    name: str
    unit: str
    #: The split that the file's or its folder's name spells.
    split: str | None


@dataclass
class Remarks:
    """What a reader noticed beside the rows."""

    #: For the user.
    messages: list[str] = field(default_factory=list)
    #: What the file holds that is in no row, such as "a title".
    extras: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Table:
    """Columns under their names as written, with the rows in the file's order."""

    #: What messages call the table.
    name: str
    columns: dict[str, Column]
    #: Where each row starts in the file, counted from 1 in `unit`s.
    positions: Sequence[int]
    unit: str = "row"
    #: One for each row, if a reader made the table.
    origins: Sequence[Origin] = ()
    files: tuple[Path, ...] = ()
    #: What the files hold that is in no row: a title, other keys, other sheets.
    extras: tuple[str, ...] = ()
    #: Arrow's, in which pandas keeps its index and its types.
    metadata: dict[bytes, bytes] | None = None
    #: Of a chunk: how many rows come before it, and how many all the chunks have.
    start: int = 0
    total: int | None = None
    #: Of a chunk: the expected dotted names that a row of any chunk has.
    nested: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, row: int) -> str:
        """The place of a row (counted from 0) for a message: `reviews.csv, line 7`."""
        origin = self.origins[row] if self.origins else self
        return f"{origin.name}, {origin.unit} {self.positions[row]}"

    def with_columns(self, columns: Mapping[str, Column]) -> Self:
        return replace(self, columns={**self.columns, **columns})

    def rows(self, start: int, stop: int) -> Self:
        return replace(
            self,
            columns={name: cells[start:stop] for name, cells in self.columns.items()},
            positions=self.positions[start:stop],
            origins=self.origins[start:stop],
        )

    def to_frame(self) -> "pd.DataFrame":
        """As a pandas DataFrame, with the index and the types that it had, if it was one."""
        import pandas as pd

        typed = {
            n: cells for n, cells in self.columns.items() if isinstance(cells, pa.ChunkedArray)
        }
        if not typed:
            return pd.DataFrame(self.columns)
        frame = pa.table(typed, metadata=self.metadata).to_pandas()
        frame.columns = frame.columns.map(str)
        for name, cells in self.columns.items():
            if name not in typed:
                frame[name] = pd.Series(cells).array
        return frame[[name for name in self.columns if name in frame.columns]]

    def find(self, *names: str) -> str | None:
        """The column called by the first of `names` that matches one.

        Case, spaces, hyphens and underscores matter only between columns that differ in no more.
        A dotted name, such as `meta.text` or `choices.0.text`, finds a field inside a column.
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
            if name in self.nested or any(c is not _ABSENT for c in self._inner_cells(name)):
                return name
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

    def refuse_replacing(self, *names: str, by: str) -> None:
        """A step that adds these columns takes the place of none of the user's."""
        if taken := self.find(*names):
            raise DataError(
                f"{self.name} has a column {taken!r}, which {by} would replace. Rename it."
            )

    def split_at(self, row: int, cell: str) -> str | None:
        """The split that a row's cell spells, None if it is blank, or else an error."""
        split = split_named(cell)
        if split is None and cell.strip():
            raise DataError(
                f"{self.where(row)}: {cell[:60]!r} isn't a split. Use one of "
                f"{', '.join(SPLIT_SPELLINGS)}, or leave the cell blank."
            )
        return split

    def splits(self, column: str = "split") -> list[str] | None:
        """Each row's split: its cell's, or else that in its file's name. None if there is neither.

        It is `train`, `validation` or `test` however spelled; any other cell stays as written.
        """
        implied = [origin.split or "" for origin in self.origins] or [""] * len(self)
        if (found := self.find(column)) is None:
            return implied if any(implied) else None
        cells = zip(self.text(found), implied, strict=True)
        return [(split_named(cell) or cell) if cell.strip() else split for cell, split in cells]

    def _inner_cells(self, name: str) -> list[Any]:
        outer = [column for column in self.columns if name.startswith(f"{column}.")]
        if not outer:
            return []
        column = max(outer, key=len)
        keys = name.removeprefix(f"{column}.").split(".")
        return [reduce(_inner, keys, cell) for cell in self.values(column)]

    def values(self, column: str) -> list[Any]:
        """A column's cells as the file types them. In CSV and TSV all are text."""
        if column in self.columns:
            return column_values(self.columns[column])
        return [None if cell is _ABSENT else cell for cell in self._inner_cells(column)]

    def text(self, column: str) -> list[str]:
        """A column's cells as text. A missing cell is empty; a nested one is an error."""
        texts = []
        for row, cell in enumerate(self.values(column)):
            if (text := cell_text(cell)) is None:
                kind = {"dict": "an object", "bytes": "bytes"}.get(type(cell).__name__, "a list")
                raise DataError(
                    f"{self.where(row)}: {column!r} holds {kind}, not text. Use a column with "
                    f"one text in each row, or name a field in it, as in {column}.KEY."
                )
            texts.append(text)
        return texts


def _inner(cell: Any, key: str) -> Any:
    if isinstance(cell, list) and key.isdecimal() and int(key) < len(cell):
        return cell[int(key)]
    return cell.get(key, _ABSENT) if isinstance(cell, dict) else _ABSENT


def batches(items: Iterable[_Item], size: int | None) -> Iterator[list[_Item]]:
    """Lists of `size` items, or one of all. There is always a first, though it be empty."""
    items = iter(items)
    yield list(islice(items, size))
    while batch := list(islice(items, size)):
        yield batch


def column_values(column: Column) -> list[Any]:
    return column.to_pylist() if isinstance(column, pa.ChunkedArray | pa.Array) else list(column)


def refuse_duplicate_names(names: Sequence[str], where: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise DataError(f"{where}: two columns are named {name!r}. Rename one.")
        seen.add(name)
