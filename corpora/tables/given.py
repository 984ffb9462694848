"""Texts as a Python caller gives them: a list, or a frame's column with its missing values."""

from collections.abc import Iterable
from typing import Any, TypeGuard

from corpora.errors import DataError
from corpora.tables.cells import cell_text
from corpora.tables.source import Frame


def is_frame(given: object) -> TypeGuard[Frame]:
    """Whether this is a whole table. One column has a shape too, but no names."""
    return hasattr(given, "columns") or hasattr(given, "column_names")


def is_several(given: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(given, Iterable) and not isinstance(given, str)


def given_texts(cells: object, argument: str, *, count: int | None = None) -> list[str]:
    """A missing value is an empty text. With a `count` of rows, so are all cells of a None."""
    if cells is None and count is not None:
        return [""] * count
    if is_frame(cells) or not is_several(cells):
        raise DataError(f"`{argument}` takes a list of texts, not a {type(cells).__name__}.")
    texts = []
    for number, cell in enumerate(cells):
        if is_several(cell):
            raise DataError(f"`{argument}[{number}]` is a {type(cell).__name__}, not one text.")
        texts.append(cell_text(cell) or "")
    if count is not None and len(texts) != count:
        raise DataError(f"`{argument}` has {len(texts):,} items for {count:,} rows.")
    return texts
