"""One rater's Excel workbook. It names no system, file or person."""

from collections.abc import Iterable
from io import BytesIO
from itertools import groupby
from textwrap import wrap
from typing import Any

from rich.cells import cell_len
from xlsxwriter import Workbook

from models.study.key import CODE, Key, SheetRow

_ABOUT = (
    "Each item is a sample: an input, such as a question, and its output, such as the answer. "
    "Take the output to be right, even if you disagree."
)
_TASKS = {
    False: "On the Ratings sheet, rate each explanation in all five columns, using the drop-downs. "
    "It helps to take one column at a time for all the rows of an item.",
    True: "On the Ratings sheet, choose the better explanation of each row, using the drop-down.",
}
_TIPS = (
    "Ignore capital letters and punctuation, and a last sentence that breaks off.",
    "The order is random, and says nothing of who or what wrote a text. Please work alone.",
    "Leave a cell blank if you can't rate it. If a text overflows, read it in the formula bar.",
    "You may sort or filter whole rows. Keep the first column, and don't edit the texts.",
)
_CELL = {"text_wrap": True, "valign": "top"}
_HEADER = _CELL | {"bold": True, "font_color": "white", "bg_color": "#33475b"}
_LINES = {"border": 1, "border_color": "#c8ced6"}
_BANDS = ("#ffffff", "#eef2f7")


def workbook_bytes(key: Key, rows: dict[str, SheetRow]) -> bytes:
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        _write_instructions(book, key)
        _write_ratings(book, key, rows)
    return file.getvalue()


def _write_instructions(book: Any, key: Key) -> None:
    sheet = book.add_worksheet("Instructions")
    cell, header = book.add_format(_CELL), book.add_format(_HEADER)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    sheet.set_column(0, 0, 24)
    sheet.set_column(1, 1, 100)
    sheet.write_string(0, 0, "How to rate", book.add_format({"bold": True, "font_size": 14}))
    line = 2
    for title, texts in (("The task", (_ABOUT, _TASKS[key.preference])), ("As you go", _TIPS)):
        sheet.write_string(line, 0, title, book.add_format(_CELL | {"bold": True}))
        for text in texts:
            sheet.write_string(line, 1, text, cell)
            sheet.set_row(line, _height([text], [100]))
            line += 1
        line += 1
    for axis in key.axes:
        sheet.write_row(line, 0, (axis.title, axis.question), header)
        for score, (label, meaning) in axis.choices.items():
            line += 1
            choice = label if key.preference else f"{label} ({score})"
            sheet.write_row(line, 0, (choice, meaning), cell)
        line += 2


def _write_ratings(book: Any, key: Key, rows: dict[str, SheetRow]) -> None:
    sheet = book.add_worksheet("Ratings")
    widths = {CODE: 11, "Item": 7, "Input": 34, "Output": 18}
    widths |= dict.fromkeys(key.text_columns, 46 if key.preference else 56)
    first_choice = len(widths)
    widths |= {axis.title: max(len(axis.title) + 4, 15) for axis in key.axes}
    sheet.write_row(0, 0, list(widths), book.add_format(_HEADER))
    for column, width in enumerate(widths.values()):
        sheet.set_column(column, column, width)

    def styles(**more: Any) -> list[Any]:
        return [book.add_format(_CELL | _LINES | {"bg_color": band, **more}) for band in _BANDS]

    # With a quote prefix, text stays text even after someone has edited its cell.
    text_styles, other_styles = styles(quote_prefix=True), styles(align="left")
    groups = groupby(rows.items(), lambda pair: key.questions[pair[1].question].item)
    line = 0
    for number, (index, group) in enumerate(groups, start=1):
        item, style = key.items[index], other_styles[number % 2]
        for code, row in group:
            line += 1
            sheet.write_row(line, 0, (code, number), style)
            texts = item.task_input, item.task_output, *key.shown(row)
            sheet.set_row(line, _height(texts, list(widths.values())[2:first_choice]))
            for column, text in enumerate(texts, 2):
                # XlsxWriter takes a string in <r> tags for ready-made XML.
                plain = f"{text} " if text.endswith("</r>") else text
                sheet.write_string(line, column, plain, text_styles[number % 2])
            sheet.write_row(line, first_choice, [None] * len(key.axes), style)
    for column, axis in enumerate(key.axes, first_choice):
        choices = {"validate": "list", "source": axis.labels, "input_message": axis.question}
        sheet.data_validation(1, column, line, column, choices)
    sheet.autofilter(0, 0, line, len(widths) - 1)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _height(texts: Iterable[str], widths: Iterable[int]) -> int:
    """In points, at most Excel's limit. Not every spreadsheet fits a row to its wrapped text."""
    cells = zip(texts, widths, strict=True)
    lines = max(max(len(wrap(text, width)), cell_len(text) // width + 1) for text, width in cells)
    return min(15 * lines + 4, 409)
