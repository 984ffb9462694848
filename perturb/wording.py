"""Taking a sentence apart and wording it anew, without harm to its markup."""

import re
from collections.abc import Iterator

import regex

from perturb.text.markup import FOOTNOTE, Bounds, blanked, literals, mark_pairs, masked
from perturb.text.sentences import EMOJI, STOPS, ends_with_stop
from perturb.text.words import WORD, is_unspaced, is_wordy

#: A line break, with the indent and the quotation marks of the next line.
WRAP = re.compile(r"(?<!\s)\s*?[\r\n][\s>]*")
_ORNAMENT = regex.compile(rf"(?<![\w\]]){FOOTNOTE}|(?<=\w\w|\]){FOOTNOTE}(?<=\])")
_EMOJI = regex.compile(rf"{EMOJI}++")
_SIGNS = ("$", "€", "£", "¥", "%")


def one_line(sentence: str) -> str:
    return WRAP.sub(" ", sentence)


def ornaments(sentence: str) -> list[Bounds]:
    """What isn't read aloud: emphasis marks, footnote marks, and emoji at either end."""
    pairs = [pair for pair in mark_pairs(sentence) if pair.is_emphasis]
    found = [mark for pair in pairs for mark in (pair.opening, pair.closing)]
    if not sentence.isascii():
        runs = (run.span() for run in _EMOJI.finditer(sentence))
        found += [(start, end) for start, end in runs if start == 0 or end == len(sentence)]
    return found + [mark.span() for mark in _ORNAMENT.finditer(masked(sentence))]


def unadorned(sentence: str) -> str:
    """A sentence on one line, without its ornaments and its final stop."""
    bare = blanked(sentence, ornaments(sentence), "\0").replace("\0", "")
    return one_line(bare).strip().rstrip(STOPS + ":;, ")


def spoken_words(sentence: str) -> list[Bounds]:
    """Words as spaces part them, without the punctuation around: `48/2`, `$40`, `U.S.`, `水`.

    A literal counts as a word, or as part of the one that it touches.
    """
    plain = blanked(masked(sentence), ornaments(sentence), " ")
    words: list[Bounds] = []
    joins, position = False, 0
    for token in WORD.finditer(plain):
        (start, end), word = token.span(), token[0]
        joins, position = joins and start == position and word not in "—、，。！？", end
        if word == "." and joins and plain[max(0, start - 2)] == ".":  # The last stop of "U.S."
            words[-1] = words[-1][0], end
        elif word in _SIGNS or is_wordy(word):
            is_alone = not word.isascii() and is_unspaced(word)
            words.append((words.pop()[0] if joins and not is_alone else start, end))
            joins = not is_alone
    return words


def enclosed(sentence: str) -> Iterator[Bounds]:
    """The stretches that can't be cut in two: literals, emphasis, quotations and brackets."""
    yield from literals(sentence)
    yield from ((pair.opening[0], pair.closing[1]) for pair in mark_pairs(sentence))


def pieces(sentence: str) -> list[str]:
    """A sentence cut at each space that nothing encloses."""
    plain = blanked(sentence, enclosed(sentence))
    return [sentence[piece.start() : piece.end()] for piece in re.finditer(r"\S+", plain)]


def closed(sentence: str) -> str:
    """A sentence that another can follow on the same line."""
    if ends_with_stop(sentence) or sentence.rstrip("*_").endswith(tuple(":;,：；，")):
        return sentence
    return sentence + ("。" if is_unspaced(sentence[-1:]) else ".")


def as_clause(sentence: str) -> str:
    """A sentence without its first capital, unless that is an acronym's, a literal's or "I"."""
    first = WORD.match(masked(sentence, "\0"))
    if (
        first is None
        or not first[0][0].isupper()
        or first[0].replace("’", "'").split("'")[0] == "I"
    ):
        return sentence
    return sentence if first[0][1:] != first[0][1:].lower() else sentence[0].lower() + sentence[1:]
