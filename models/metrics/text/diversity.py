"""Scores that need no reference."""

import math
from collections.abc import Iterable, Sequence

from models.metrics.text.ngrams import ngrams


def distinct(texts: Iterable[Sequence[str]], n: int) -> float:
    """Different n-grams as a share of all n-grams in the texts (Li et al., 2016); NaN if none."""
    seen: set[tuple[str, ...]] = set()
    total = 0
    for words in texts:
        grams = ngrams(words, n)
        seen.update(grams)
        total += grams.total()
    return len(seen) / total if total else math.nan


def novelty(words: Sequence[str], sample: Sequence[str], n: int) -> float:
    """The share of a text's n-grams that its sample lacks; NaN if it has none."""
    grams, known = ngrams(words, n), ngrams(sample, n)
    new = sum(count for gram, count in grams.items() if gram not in known)
    return new / grams.total() if grams else math.nan
