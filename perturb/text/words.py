"""Words, with their combining marks, and emoji as they are drawn."""

import regex

from perturb.text.markup import Bounds

#: One sign as it is drawn. Flags come first, as `\X` reads a whole run of them again for each.
SIGN = r"(?:\p{RI}{2}|\X)"
# Chinese and Japanese have no spaces, so each of their signs counts as a word.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}]")
# A letter or digit that is drawn as an emoji is no part of a word.
_LETTERS = rf"(?:[\w--{_UNSPACED.pattern}--[\u200d\ufe0f\u20e3]](?![\ufe0f\u20e3]))"
WORD = regex.compile(
    rf"{_LETTERS}++(?:(?:['’\u200d-]|(?<=\d)[.,](?=\d)){_LETTERS}++)*+|(?!\s){SIGN}", regex.VERSION1
)
_WITHIN_A_SIGN = regex.compile(
    r"(?<=\S)[\p{M}\p{Emoji_Modifier}\u200d\U000e0020-\U000e007f]|(?<=\u200d)\S"
    r"|(?<=(?<!\p{RI})(?:\p{RI}{2})*\p{RI})\p{RI}"
)


def word_bounds(text: str, start: int = 0, end: int | None = None) -> list[Bounds]:
    """Each word, number and other sign: `don't`, `well-known`, `5.7`, `?`, `👍🏽`."""
    return [word.span() for word in WORD.finditer(text, start, end)]


def is_wordy(text: str) -> bool:
    return any(map(str.isalnum, text))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))


def splits_a_sign(text: str, at: int) -> bool:
    """Whether an offset lies between a letter and its combining marks, or within an emoji."""
    return bool(_WITHIN_A_SIGN.match(text, at))
