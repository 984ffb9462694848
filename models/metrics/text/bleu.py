"""Corpus BLEU (Papineni et al., 2002) on whitespace tokens, with no smoothing."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from models.metrics.text.ngrams import ngrams, overlap

MAX_ORDER = 4


def bleu_counts(prediction: str, references: Sequence[str]) -> list[int]:
    """What one row adds to BLEU: both lengths, then each order's matches, then its n-grams.

    The length is the nearest reference's, and an n-gram matches as often as any one has it.
    """
    predicted, golds = prediction.split(), [reference.split() for reference in references]
    orders = range(1, MAX_ORDER + 1)
    allowed = {n: reduce(or_, (ngrams(gold, n) for gold in golds)) for n in orders}
    return [
        len(predicted),
        min(sorted(map(len, golds)), key=lambda length: abs(length - len(predicted))),
        *(overlap(ngrams(predicted, n), allowed[n]) for n in orders),
        *(max(len(predicted) - n + 1, 0) for n in orders),
    ]


def bleu(counts: np.ndarray, *, order: int) -> np.ndarray:
    """BLEU × 100 from sums of `bleu_counts`. Shapes: (draws, 10) to (draws,)."""
    predicted, gold = counts[:, 0], counts[:, 1]
    matches = counts[:, 2:][:, :order]
    totals = counts[:, 2 + MAX_ORDER :][:, :order]
    precision = (matches / np.maximum(totals, 1)).prod(axis=1) ** (1 / order)
    brevity = np.exp(np.minimum(1 - gold / np.maximum(predicted, 1), 0))
    return 100 * brevity * precision
