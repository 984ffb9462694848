"""ERASER's archives and rows."""

from typing import TYPE_CHECKING

from corpora.lazy import lazy_names

if TYPE_CHECKING:
    from corpora.eraser.reader import read_eraser

__all__ = ["read_eraser"]
__getattr__ = lazy_names(__name__, read_eraser="reader")
