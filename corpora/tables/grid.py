"""From rows of cells, as CSV files and sheets hold them, to a table."""

import logging
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from corpora.tables.cells import cell_text, count_expected, is_blank
from corpora.tables.table import Column, Table, refuse_duplicate_names

#: The header is looked for among this many rows that aren't empty.
HEADER_SEARCH_ROWS = 50

log = logging.getLogger(__name__)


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


def grid_table(rows: Sequence[GridRow], header_index: int, *, name: str, unit: str) -> Table:
    """The table under a header. `rows` aren't empty, and are at least as wide as the header."""
    header = rows[header_index]
    if header_index:
        log.warning("%s: skipped what is above the header on %s %d.", name, unit, header.position)
    body = [row for row in rows[header_index + 1 :] if row.cells != header.cells]
    if repeats := len(rows) - header_index - 1 - len(body):
        log.warning("%s: skipped %d repeat(s) of the header.", name, repeats)

    names: list[str] = []
    columns: list[Column] = []
    for index, title in enumerate(header.cells):
        cells = [row.cells[index] for row in body]
        if not is_blank(title):
            names.append(cell_text(title) or "")
        elif is_empty(cells):
            continue
        else:
            # pandas writes its index under an empty name, which must survive a rewrite.
            names.append(f"column {index + 1}" if names else "")
        columns.append(cells)
    refuse_duplicate_names(names, f"{name}, {unit} {header.position}")
    return Table(
        name=name,
        columns=dict(zip(names, columns, strict=True)),
        positions=[row.position for row in body],
        unit=unit,
    )
