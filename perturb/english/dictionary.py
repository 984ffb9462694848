"""Which words are English, and so which texts the rules of grammar may touch."""

import re
from collections.abc import Mapping
from functools import lru_cache

from perturb.text.language import is_foreign

_WORD = re.compile(r"[^\W\d_]{2,}")

# A text is English if no more of its letters than this are in unknown words.
_UNKNOWN_SHARE = 0.2


@lru_cache(maxsize=4096)
def is_english(text: str) -> bool:
    """True if nearly every word is English, or else if no other language is clearly likelier."""
    words = _WORD.findall(text)
    unknown = [word for word in words if not is_english_word(word.lower())]
    is_known = sum(map(len, unknown)) <= _UNKNOWN_SHARE * sum(map(len, words))
    return is_known or not is_foreign(text, only_names=all(word[0].isupper() for word in unknown))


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
