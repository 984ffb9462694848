"""Which units are in a language that the editor doesn't know."""

import regex

from models.editor.passage import Passage
from perturb.text.language import is_foreign
from perturb.text.markup import masked

#: Common in English, and rare as words of other languages.
_ENGLISH = frozenset(
    "the and that this with you your are it its not have has from they there which what would can "
    "will be but if or by we he she of to for is".split()
)
_ALSO_FOREIGN = frozenset("we he of to for is be or by".split())
_WORD = regex.compile(r"[\p{L}\p{M}]{2,}")
#: Less than this tells no language, in bytes: of a whole text, and of one unit within English.
_LEAST_IN_TEXT, _LEAST_IN_UNIT = 12, 40


def foreign_units(passage: Passage) -> set[int] | None:
    """None if the text as a whole isn't English. Code and formulas are in no language."""
    words = {
        n: _WORD.findall(masked(text, " "))
        for n, text in enumerate(passage.texts)
        if passage.units[n].is_prose
    }
    every_word = [word for own in words.values() for word in own]
    foreign = {n for n, own in words.items() if _is_foreign(own, _LEAST_IN_UNIT)}
    is_mostly = 2 * sum(len(words[n]) for n in foreign) > len(every_word)
    return None if is_mostly or _is_foreign(every_word, _LEAST_IN_TEXT) else foreign


def _is_foreign(words: list[str], least: int) -> bool:
    common = [word for word in map(str.lower, words) if word in _ENGLISH]
    is_english = 12 * sum(0.4 if word in _ALSO_FOREIGN else 1 for word in common) > len(words)
    spoken = " ".join(words)
    if is_english or len(spoken.encode()) < least:
        return False
    return is_foreign(spoken, only_names=spoken.isascii() and (spoken.istitle() or len(words) < 5))
