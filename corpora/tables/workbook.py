"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from corpora.errors import DataError
from corpora.tables.cells import count_expected, name_key
from corpora.tables.grid import GridRow, find_header, grid_tables, is_empty
from corpora.tables.opening import seekable
from corpora.tables.table import Remarks, Table


def read_workbook(
    path: Path, *, expect: Collection[str], sheet: str | None, remarks: Remarks
) -> Iterator[Table]:
    """Read the named sheet, or else the only one that could be meant."""
    try:
        with seekable(path) as file, CalamineWorkbook.from_filelike(file) as book:
            titles = [
                item.name for item in book.sheets_metadata if item.typ == SheetTypeEnum.WorkSheet
            ]
            if len(book.sheets_metadata) > 1:
                remarks.extras.append("other sheets")
            if sheet is not None:
                titles = [_sheet_named(sheet, titles, path)]
            sheets = {title: rows for title in titles if (rows := _rows(book, title))}
    except CalamineError as error:
        raise DataError(
            f"{path} can't be opened as a workbook ({error}). Save it again, with no password."
        ) from error
    if not sheets:
        raise DataError(f"{path} is empty." if sheet is None else f"{path}: {sheet!r} is empty.")

    headers = {title: find_header(rows, expect) for title, rows in sheets.items()}
    candidates = [
        title
        for title, rows in sheets.items()
        if count_expected(rows[headers[title]].cells, expect)
    ] or list(sheets)
    if len(candidates) > 1:
        raise DataError(
            f"{path} has several sheets that could hold the table: "
            f"{', '.join(map(repr, candidates))}. Name one with --sheet."
        )
    [title] = candidates
    return grid_tables(
        lambda: iter(sheets[title][headers[title] :]),
        has_title=headers[title] > 0,
        name=f"{path} (sheet {title!r})",
        unit="row",
        rows=None,
        remarks=remarks,
    )


def _sheet_named(sheet: str, titles: list[str], path: Path) -> str:
    if sheet in titles:
        return sheet
    found = [title for title in titles if name_key(title) == name_key(sheet)]
    if len(found) != 1:
        raise DataError(
            f"{path} has no sheet {sheet!r}; it has {', '.join(map(repr, titles))}. "
            "Name one with --sheet."
        )
    return found[0]


def _rows(book: CalamineWorkbook, title: str) -> list[GridRow]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    if sheet.start is None:
        return []
    grid = sheet.to_python(preserve_errors=True, empty_as_none=True)
    return [
        GridRow(number, [_as_shown(cell) for cell in cells])
        for number, cells in enumerate(grid, sheet.start[0] + 1)
        if not is_empty(cells)
    ]


def _as_shown(cell: Any) -> Any:
    if isinstance(cell, CellError):
        return cell.value
    # A workbook stores every number as a float.
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return cell
