"""Telling English from other languages, which rules of English grammar must leave alone."""

import re
from collections.abc import Mapping
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]{2,}")

# How much likelier, in nats, another language must be. Names alone are weak evidence.
_MARGIN = 4.0
_MARGIN_FOR_NAMES = 14.0
# A text is English if no more of its letters than this are in unknown words.
_UNKNOWN_SHARE = 0.2


@lru_cache(maxsize=4096)
def is_english(text: str) -> bool:
    """True if nearly every word is English, or else if no other language is clearly likelier."""
    words = _WORD.findall(text)
    unknown = [word for word in words if not is_english_word(word.lower())]
    if sum(map(len, unknown)) <= _UNKNOWN_SHARE * sum(map(len, words)):
        return True
    import py3langid

    # The model has seen little text in capitals, and needs no more than a few sentences.
    opening = text[:600]
    scores = dict(py3langid.rank(opening.lower() if opening.isupper() else opening))
    only_names = all(word[0].isupper() for word in unknown)
    return max(scores.values()) - scores["en"] < (_MARGIN_FOR_NAMES if only_names else _MARGIN)


@lru_cache(maxsize=65536)
def is_english_word(word: str) -> bool:
    from spacy.lang.en.stop_words import STOP_WORDS

    return word in STOP_WORDS or bool(lemmas(word)) or f"{word}t" in _CONTRACTIONS


@lru_cache(maxsize=65536)
def lemmas(word: str) -> Mapping[str, tuple[str, ...]]:
    """The dictionary's lemmas of a lower-cased word, by part of speech."""
    from lemminflect import getAllLemmas

    return getAllLemmas(word)


_CONTRACTIONS = frozenset(
    "aint arent couldnt didnt doesnt dont hadnt hasnt havent isnt shouldnt wasnt werent "
    "wouldnt".split()
)
