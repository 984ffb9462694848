"""Words, with their combining marks, and emoji as they are drawn."""

import regex

from perturb.text.markup import Bounds

# Chinese and Japanese have no spaces, so each of their signs counts as a word.
_LETTERS = r"[\w--[\p{Han}\p{Hiragana}\u200d\ufe0f\u20e3]]"
WORD = regex.compile(
    rf"(?![0-9]\ufe0f?\u20e3){_LETTERS}++(?:(?:['’\u200d-]|(?<=\d)[.,](?=\d)){_LETTERS}++)*+|(?!\s)\X",
    regex.VERSION1,
)


def word_bounds(text: str, start: int = 0, end: int | None = None) -> list[Bounds]:
    """Each word, number and other sign: `don't`, `well-known`, `5.7`, `?`, `👍🏽`."""
    return [word.span() for word in WORD.finditer(text, start, end)]


def is_wordy(text: str) -> bool:
    return any(map(str.isalnum, text))
