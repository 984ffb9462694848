"""CSV and TSV, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from corpora.errors import DataError
from corpora.tables.cells import count_expected
from corpora.tables.grid import (
    HEADER_SEARCH_ROWS,
    GridRow,
    count_filled,
    find_header,
    grid_table,
    is_empty,
)
from corpora.tables.table import Table

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
# No decoded text holds a lone surrogate, so with this separator each record is one cell.
_NO_SEPARATOR = "\ud800"
_QUOTING_ADVICE = 'Put the whole cell in quotes, and double each quote inside it ("").'


def read_delimited(text: str, *, name: str, expect: Collection[str], usual: str) -> Table:
    """Read text whose lines end in `\\n`. `usual` is the separator that its extension implies."""
    csv.field_size_limit(2**31 - 1)
    separators = usual + _SEPARATORS.replace(usual, "")
    if (declared := _SEPARATOR_LINE.match(text)) and declared[1] != '"':
        separators, text = declared[1], text[declared.end() :]
    separator = max(separators, key=lambda separator: _fit(text, separator, expect))
    top = _top_rows(text, separator)
    if not top:
        raise DataError(f"{name} is empty.")
    header_index = find_header(top, expect)
    header = top[header_index]
    if len(header.cells) == 1:
        separator = _NO_SEPARATOR
    rows = _rows_from(header, text, separator, name)
    _refuse_ragged(rows, name)
    return grid_table(top[:header_index] + rows, header_index, name=name, unit="line")


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _top_rows(text: str, separator: str) -> list[GridRow]:
    """The first rows, read leniently: a title may hold any quotes."""
    reader = csv.reader(_lines(text), delimiter=separator)
    rows: list[GridRow] = []
    line = 1
    for cells in reader:
        if not is_empty(cells):
            rows.append(GridRow(line, cells))
        if len(rows) == HEADER_SEARCH_ROWS:
            break
        line = reader.line_num + 1
    return rows


def _fit(text: str, separator: str, expect: Collection[str]) -> tuple[int, float, int]:
    """How well a separator explains the top of a file; greater is better."""
    rows = _top_rows(text, separator)
    if not rows:
        return (0, 0, 0)
    index = find_header(rows, expect)
    header = [cell.strip().strip('"') for cell in rows[index].cells]
    same_width = sum(len(row.cells) == len(header) > 1 for row in rows[index:])
    return count_expected(header, expect), same_width / len(rows), count_filled(header)


def _rows_from(header: GridRow, text: str, separator: str, name: str) -> list[GridRow]:
    """The header and the rows below it that aren't empty."""
    lines = list(islice(_lines(text), header.position - 1, None))
    if separator != "\t":
        return _quoted_rows(lines, header, separator, name)
    # Many programs write TSV with no quoting: a quote is then text, and each line a whole row.
    filled = [(number, line) for number, line in enumerate(lines, header.position) if line.strip()]
    if any(line.count("\t") != len(header.cells) - 1 for _, line in filled):
        return _quoted_rows(lines, header, separator, name)
    with suppress(DataError):
        rows = _quoted_rows(lines, header, separator, name)
        if not any("\n" in cell for row in rows for cell in row.cells):
            return rows
    return [GridRow(number, line.removesuffix("\n").split("\t")) for number, line in filled]


def _quoted_rows(lines: Sequence[str], header: GridRow, separator: str, name: str) -> list[GridRow]:
    first, *others = header.cells
    spaced = bool(others) and first[:1] != " " and all(cell[:1] == " " for cell in others)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
    rows = []
    line = header.position
    try:
        for cells in reader:
            if not is_empty(cells):
                rows.append(GridRow(line, cells))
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
    return rows


def _refuse_ragged(rows: Sequence[GridRow], name: str) -> None:
    if len(rows) < 2:
        return
    header, *body = rows
    width = len(header.cells)
    if all(len(row.cells) > width and is_empty(row.cells[width:]) for row in body):
        return  # Every row but the header ends in a separator.
    for row in body:
        if len(row.cells) != width:
            raise DataError(
                f"{name}, line {row.position}: the row has {len(row.cells)} cell(s), but the "
                f"header on line {header.position} has {width}. Give each row a cell for each "
                "column, and put quotes around a cell that holds a separator or a line break."
            )
