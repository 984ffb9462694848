"""A labelled query about documents, with the tokens that people marked as its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from corpora.errors import DataError

#: For one document: over three times the longest that we know of in ERASER.
MAX_CHARACTERS = 2_000_000


class TokenSpan(NamedTuple):
    """Tokens `start` up to but not including `end`, counted from a document's first."""

    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Document:
    id: str
    sentences: tuple[tuple[str, ...], ...]

    @cached_property
    def sentence_spans(self) -> tuple[TokenSpan, ...]:
        edges = accumulate(map(len, self.sentences), initial=0)
        return tuple(TokenSpan(start, end) for start, end in pairwise(edges))

    @property
    def token_count(self) -> int:
        return self.sentence_spans[-1].end if self.sentences else 0


@dataclass(frozen=True, kw_only=True)
class RationaleRow:
    id: str
    query: str
    label: str
    #: Rows about the same document share one object.
    documents: tuple[Document, ...]
    #: For the id of each document, its distinct spans in order. They may overlap or be empty.
    gold: Mapping[str, tuple[TokenSpan, ...]]


def refuse_too_long(characters: int, where: str) -> None:
    if characters > MAX_CHARACTERS:
        raise DataError(
            f"{where} has {characters:,} characters, over the limit of {MAX_CHARACTERS:,}. "
            "Split it into parts."
        )
