"""ROUGE F1 (Lin, 2004) of one row, from 0 to 1, with no stemming."""

from collections import defaultdict
from collections.abc import Sequence

from models.metrics.text.ngrams import ngrams, overlap


def rouge_n(predicted: Sequence[str], gold: Sequence[str], n: int) -> float:
    ours, theirs = ngrams(predicted, n), ngrams(gold, n)
    return 2 * overlap(ours, theirs) / max(ours.total() + theirs.total(), 1)


def rouge_l(predicted: Sequence[str], gold: Sequence[str]) -> float:
    return 2 * _longest_common_subsequence(predicted, gold) / max(len(predicted) + len(gold), 1)


def _longest_common_subsequence(first: Sequence[str], second: Sequence[str]) -> int:
    """Its length, with a row of the usual table held in the bits of one integer.

    A zero bit marks a place in `first` at which the row's value goes up by one.
    """
    places: dict[str, int] = defaultdict(int)
    for index, word in enumerate(first):
        places[word] |= 1 << index
    row = ones = (1 << len(first)) - 1
    for word in second:
        matched = row & places[word]
        row = ((row + matched) | (row - matched)) & ones
    return len(first) - row.bit_count()
