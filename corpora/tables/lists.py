"""A cell that holds a list, stored as one or printed as JSON, Python or pandas prints it."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from corpora.errors import DataError
from corpora.tables.cells import cell_text
from corpora.tables.table import Table

_QUOTED = re.compile(r"""(?<=[\[\s,])(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_ONLY_COMMAS = re.compile(r"\[[\s,]*\]")


def as_list(cell: object, of: type) -> list[Any] | None:
    """The cell's items, if it is a list of that type or the print of one."""
    if isinstance(cell, str) and (text := cell.strip())[:1] == "[" and text[-1] == "]":
        cell = _parsed(text)
    return cell if isinstance(cell, list) and all(isinstance(item, of) for item in cell) else None


def text_lists(table: Table, column: str, *, example: str, commas: bool = False) -> list[list[str]]:
    """Each row's list of texts. With `commas`, a plain cell is names with commas between."""

    def lists() -> Iterator[list[str]]:
        for row, cell in enumerate(table.values(column)):
            text = cell_text(cell)
            if text is not None and (not text.strip() or (commas and "[" not in text)):
                yield [name.strip() for name in re.split("[,;]", text) if name.strip()]
            elif (items := as_list(cell, str)) is not None:
                yield items
            else:
                raise DataError(f"{table.where(row)}: {column!r} must hold a list of {example}.")

    return list(lists())


def _parsed(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    # pandas prints a list that it read from Parquet with no commas: ['negate' 'shuffle'].
    if _ONLY_COMMAS.fullmatch(_QUOTED.sub("", text)):
        text = f"[{', '.join(_QUOTED.findall(text))}]"
    with (
        suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.literal_eval(text.replace("}\n {", "}, {"))
    return None
