"""Words and n-grams."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex

Ngrams = Counter[tuple[str, ...]]

#: Scripts with no spaces between words: Chinese, Japanese, and Thai and its neighbours.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Line_Break=Complex_Context}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_MARK = r"[[\p{Mn}\p{Mc}]--\p{Variation_Selector}]"
_WORD = regex.compile(rf"{_LETTER}[{_LETTER}{_MARK}]*+|[\p{{L}}\p{{N}}]{_MARK}*+", regex.VERSION1)
_ASCII_WORD = regex.compile("[a-z0-9]+")


def plain_words(text: str) -> list[str]:
    """Lower-cased runs of letters and digits, with their marks; in an unspaced script, each sign.

    As in other scorers, and unlike in `perturb.text.words`, "don't" and "5.7" are two words each.
    """
    pattern = _ASCII_WORD if text.isascii() else _WORD  # The same words, found sooner.
    return pattern.findall(unicodedata.normalize("NFC", text.lower()))


def ngrams(tokens: Sequence[str], n: int) -> Ngrams:
    return Counter(zip(*(tokens[start:] for start in range(n)), strict=False))


def overlap(first: Ngrams, second: Ngrams) -> int:
    """How many n-grams the two share, each counted as often as the one with fewer has it."""
    return sum(min(first[gram], second[gram]) for gram in first.keys() & second.keys())
