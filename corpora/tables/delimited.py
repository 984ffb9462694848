"""CSV and TSV, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from corpora.errors import DataError
from corpora.tables.cells import count_expected
from corpora.tables.formulas import unguarded
from corpora.tables.grid import (
    HEADER_SEARCH_ROWS,
    GridRow,
    count_filled,
    find_header,
    grid_tables,
    is_empty,
)
from corpora.tables.table import Column, Remarks, Table

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"])"?[,;\t ]*\n?', re.IGNORECASE)
# No decoded text holds a lone surrogate, so with this separator each record is one cell.
_NO_SEPARATOR = "\ud800"
_QUOTING_ADVICE = 'Put the whole cell in quotes, and double each quote inside it ("").'


def read_delimited(
    lines: Iterable[str],
    *,
    name: str,
    expect: Collection[str],
    usual: str,
    rows: int | None,
    remarks: Remarks,
) -> Iterator[Table]:
    """`lines` can be read many times. `usual` is the separator that the extension implies."""
    csv.field_size_limit(2**31 - 1)
    declared = _SEPARATOR_LINE.fullmatch(next(iter(lines)))
    separators = declared[1] if declared else usual + _SEPARATORS.replace(usual, "")
    tops = {separator: _top_rows(lines, separator, bool(declared)) for separator in separators}
    separator = max(tops, key=lambda separator: _fit(tops[separator], expect))
    if not (top := tops[separator]):
        raise DataError(f"{name} is empty.")
    header_index = find_header(top, expect)
    header = top[header_index]
    if len(header.cells) == 1:
        separator = _NO_SEPARATOR
    is_unquoted = separator == "\t" and _is_unquoted(lines, header, name)

    def grid() -> Iterator[GridRow]:
        if is_unquoted:
            return _tabbed_rows(lines, header)
        return _unragged(_quoted_rows(lines, header, separator, name), name)

    guards = 0
    for table in grid_tables(
        grid, has_title=header_index > 0, name=name, unit="line", rows=rows, remarks=remarks
    ):
        columns: dict[str, Column] = {}
        for column, cells in table.columns.items():
            columns[unguarded(column)] = exact = list(map(unguarded, cells))
            guards += 0 if exact == cells else sum(map(str.__ne__, exact, cells))
        yield replace(table, columns=columns)
    if guards:
        remarks.messages.append(
            f"{name}: read {guards:,} cell(s) without the apostrophe that guards a formula."
        )


def _top_rows(lines: Iterable[str], separator: str, skip: int) -> list[GridRow]:
    """The first rows, read leniently: a title may hold any quotes."""
    reader = csv.reader(islice(lines, skip, None), delimiter=separator)
    rows: list[GridRow] = []
    line = 1
    for cells in reader:
        if not is_empty(cells):
            rows.append(GridRow(skip + line, cells))
        if len(rows) == HEADER_SEARCH_ROWS:
            break
        line = reader.line_num + 1
    return rows


def _fit(rows: list[GridRow], expect: Collection[str]) -> tuple[int, float, int]:
    """How well a separator explains the top of a file; greater is better."""
    if not rows:
        return (0, 0, 0)
    index = find_header(rows, expect)
    header = [cell.strip().strip('"') for cell in rows[index].cells]
    same_width = sum(len(row.cells) == len(header) > 1 for row in rows[index:])
    return count_expected(header, expect), same_width / len(rows), count_filled(header)


def _is_unquoted(lines: Iterable[str], header: GridRow, name: str) -> bool:
    """Many programs write TSV with no quoting: a quote is then text, and each line a whole row."""
    if next(_tabbed_rows(lines, header), header).cells != header.cells:
        return False  # The header itself is in quotes.
    if any(len(row.cells) != len(header.cells) for row in _tabbed_rows(lines, header)):
        return False
    try:
        rows = _quoted_rows(lines, header, "\t", name)
        return any("\n" in cell for row in rows for cell in row.cells)
    except DataError:
        return True


def _tabbed_rows(lines: Iterable[str], header: GridRow) -> Iterator[GridRow]:
    for number, line in enumerate(islice(lines, header.position - 1, None), header.position):
        if line.strip():
            yield GridRow(number, line.rstrip("\r\n").split("\t"))


def _quoted_rows(
    lines: Iterable[str], header: GridRow, separator: str, name: str
) -> Iterator[GridRow]:
    """The header and the rows below it that aren't empty."""
    first, *others = header.cells
    spaced = bool(others) and first[:1] != " " and all(cell[:1] == " " for cell in others)
    line = header.position
    below = islice(lines, line - 1, None)
    reader = csv.reader(below, delimiter=separator, strict=True, skipinitialspace=spaced)
    try:
        for cells in reader:
            if not is_empty(cells):
                yield GridRow(line, cells)
            line = header.position + reader.line_num
    except csv.Error as error:
        last = header.position + reader.line_num - 1
        if "end of data" in str(error):
            cause = "a quote opens and never closes"
        elif last > line:
            cause = f"a quote opens, and text follows the one that closes it on line {last}"
        else:
            cause = "text follows a closing quote"
        raise DataError(f"{name}, line {line}: {cause}. {_QUOTING_ADVICE}") from error


def _unragged(rows: Iterator[GridRow], name: str) -> Iterator[GridRow]:
    """Each row is as wide as the header, or else every one ends in a further separator."""
    if (header := next(rows, None)) is None:
        raise DataError(f"{name} is empty.")
    yield header
    width = len(header.cells)
    first: GridRow | None = None
    for row in rows:
        first = first or row
        if len(first.cells) > width:
            odd = None if len(row.cells) > width and is_empty(row.cells[width:]) else first
        else:
            odd = None if len(row.cells) == width else row
        if odd:
            raise DataError(
                f"{name}, line {odd.position}: the row has {len(odd.cells)} cell(s), but the "
                f"header on line {header.position} has {width}. Give each row a cell for each "
                "column, and put quotes around a cell that holds a separator or a line break."
            )
        yield row
