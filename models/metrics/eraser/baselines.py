"""Rationales that need no model: each baseline ranks a document's sentences."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

from corpora.eraser.rows import Document, RationaleRow
from models.metrics.eraser.spans import Selection

#: One random draw is noisy on a small split, so draws are pooled up to about this many rows.
_RANDOM_ROWS = 5000
_MAX_DRAWS = 25
_WORD = re.compile(r"[^\W_]+")


def baseline_selections(
    rows: Sequence[RationaleRow], pi: float | None
) -> Iterator[tuple[str, list[Selection]]]:
    """Each baseline's name and what it keeps. Without `pi`, only the whole document."""
    if pi is not None:
        draws = min(_MAX_DRAWS, math.ceil(_RANDOM_ROWS / len(rows)))
        yield "random", [s for n in range(draws) for s in _select(rows, partial(_random, n), pi)]
        yield "first_sentences", _select(rows, _first, pi)
        yield "last_sentences", _select(rows, _last, pi)
        yield "word_overlap", _select(rows, _word_overlap, pi)
    yield "whole_document", _select(rows, _first, 1.0)


def sentences_to_keep(pi: float, count: int) -> int:
    """⌈pi · count⌉, where 0.28 · 25 is 7 and not floating point's 7.000000000000001."""
    return math.ceil(round(pi * count, 9))


def pi_that_keeps(share: float, documents: Sequence[Document]) -> float:
    """The pi, in thousandths, whose mean share of sentences is nearest; the greatest such.

    Rounding up keeps more than pi of a short document, so `share` itself would keep too much.
    """
    lengths = Counter(len(document.sentences) for document in documents if document.sentences)

    def distance(pi: float) -> float:
        kept = sum(times * sentences_to_keep(pi, n) / n for n, times in lengths.items())
        return abs(kept - share * lengths.total())

    return min((thousandths / 1000 for thousandths in range(1000, 0, -1)), key=distance)


def _select(
    rows: Sequence[RationaleRow], rank: Callable[[RationaleRow, Document], Sequence[int]], pi: float
) -> list[Selection]:
    """One span for each kept sentence: neighbours aren't merged."""
    selections = []
    for row in rows:
        for document in row.documents:
            top = rank(row, document)[: sentences_to_keep(pi, len(document.sentences))]
            kept = [document.sentence_spans[index] for index in top]
            selections.append(Selection(document=document, gold=row.gold[document.id], kept=kept))
    return selections


def _random(draw: int, row: RationaleRow, document: Document) -> Sequence[int]:
    count = len(document.sentences)
    return Random(f"{draw}\n{row.id}\n{document.id}").sample(range(count), count)


def _first(row: RationaleRow, document: Document) -> Sequence[int]:
    return range(len(document.sentences))


def _last(row: RationaleRow, document: Document) -> Sequence[int]:
    return _first(row, document)[::-1]


def _word_overlap(row: RationaleRow, document: Document) -> Sequence[int]:
    """By the number of the query's different words in the sentence. The earlier wins a tie."""
    query = set(_WORD.findall(row.query.lower()))
    shared = [
        len(query.intersection(_WORD.findall(" ".join(sentence).lower())))
        for sentence in document.sentences
    ]
    return sorted(range(len(shared)), key=lambda index: -shared[index])
