"""From rows of cells, as CSV files and sheets hold them, to a table."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from corpora.tables.cells import cell_text, count_expected, is_blank
from corpora.tables.table import Remarks, Table, batches, refuse_duplicate_names

#: The header is looked for among this many rows that aren't empty.
HEADER_SEARCH_ROWS = 50


class GridRow(NamedTuple):
    position: int
    cells: Sequence[Any]


def is_empty(cells: Sequence[Any]) -> bool:
    return all(map(is_blank, cells))


def count_filled(cells: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def find_header(rows: Sequence[GridRow], expect: Collection[str]) -> int:
    """The index of the row with the most expected names, or else of the first wide row."""
    top = rows[:HEADER_SEARCH_ROWS]
    filled = [count_filled(row.cells) for row in top]
    widest = max(filled)
    first_wide = next(index for index, count in enumerate(filled) if count > widest / 2)
    best, best_score = first_wide, (0, 0)
    for index, row in enumerate(top):
        matches = count_expected(row.cells, expect)
        # Below a wide row, one matching cell is more likely data that happens to be that word.
        if matches == 1 and filled[index] <= max(filled[:index], default=0) + 1 > 3:
            continue
        if matches and (matches, filled[index]) > best_score:
            best, best_score = index, (matches, filled[index])
    return best


def grid_tables(
    grid: Callable[[], Iterator[GridRow]],
    *,
    has_title: bool,
    name: str,
    unit: str,
    rows: int | None,
    remarks: Remarks,
) -> Iterator[Table]:
    """Each call of `grid` gives the header, then the rows that aren't empty, at least as wide."""
    header = next(body := grid())
    if has_title:
        remarks.extras.append("a title above the header")
        remarks.messages.append(
            f"{name}: skipped what is above the header on {unit} {header.position}."
        )
    unused = {index for index, title in enumerate(header.cells) if is_blank(title)}
    for row in islice(grid(), 1, None) if unused else ():
        if not (unused := {index for index in unused if is_blank(row.cells[index])}):
            break
    names: dict[int, str] = {}
    for index, title in enumerate(header.cells):
        if not is_blank(title):
            names[index] = cell_text(title) or ""
        elif index not in unused:
            # pandas writes its index under an empty name, which must survive a rewrite.
            names[index] = f"column {index + 1}" if names else ""
    refuse_duplicate_names(list(names.values()), f"{name}, {unit} {header.position}")

    repeats = 0
    for batch in batches(body, rows):
        kept = [row for row in batch if row.cells != header.cells]
        repeats += len(batch) - len(kept)
        yield Table(
            name=name,
            columns={title: [row.cells[index] for row in kept] for index, title in names.items()},
            positions=[row.position for row in kept],
            unit=unit,
        )
    if repeats:
        remarks.messages.append(f"{name}: skipped {repeats} repeat(s) of the header.")
