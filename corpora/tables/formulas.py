"""The apostrophe that keeps a spreadsheet from running a CSV cell, put on and taken off."""

import re

_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
_NUMBER = re.compile(r"\s*[+-](\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?%?\s*")


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run this cell of a CSV file."""
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def guarded(cell: str) -> str:
    """A cell that looks guarded already gets one more, so that `unguarded` is exact."""
    return f"'{cell}" if is_formula(cell.lstrip("'")) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and is_formula(cell.lstrip("'")) else cell
