"""Words and n-grams."""

import re
from collections import Counter
from collections.abc import Sequence

Ngrams = Counter[tuple[str, ...]]

_WORD = re.compile(r"[^\W_]+")


def plain_words(text: str) -> list[str]:
    """Lower-cased runs of letters and digits."""
    return _WORD.findall(text.lower())


def ngrams(tokens: Sequence[str], n: int) -> Ngrams:
    return Counter(zip(*(tokens[start:] for start in range(n)), strict=False))


def overlap(first: Ngrams, second: Ngrams) -> int:
    """How many n-grams the two share, each counted as often as the one with fewer has it."""
    return sum(min(first[gram], second[gram]) for gram in first.keys() & second.keys())
