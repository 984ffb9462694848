"""What may change in the text that stays: capitals, and the numbers of a list."""

import re
from collections.abc import Iterator, Sequence

from models.editor import cues
from models.editor.passage import Passage
from perturb.text.edits import Edit
from perturb.text.markup import masked

#: How likely a capital must be: where the text is changed in any case, and where it is not.
_SURE, _SURER = 0.5, 0.9
_ITEM_NUMBER = re.compile(r"([#*_ ]*(?:Step )?)(\d{1,3})[.):](?!\d)")
_MENTIONS_A_NUMBER = re.compile(
    r"\b(?:step|point|item|option|choice|number|method|statement)s? #?\(?\d|#\d", re.IGNORECASE
)


def capitals(
    passage: Passage, kept: dict[int, list[int]], chances: Sequence[Sequence[Sequence[float]]]
) -> Iterator[Edit]:
    """`kept` has the words left of each unit. `chances` are of lower, title and upper case."""
    text = passage.text
    has_none = text.islower()
    is_changed = sum(map(len, kept.values())) < sum(map(len, passage.words))
    for n, places in kept.items():
        unit, bounds = passage.units[n], passage.words[n]
        if not unit.is_prose or cues.WORKING.search(passage.texts[n]):
            continue
        plain = masked(passage.texts[n])
        first = [place for place in places if passage.folded[n][place][0].isalnum()][:1]
        had_capital = next(filter(str.isalnum, passage.texts[n]), "").isupper()
        for place in places if has_none else first:
            start, end = bounds[place]
            word = plain[start - unit.start : end - unit.start]
            lower, title, upper = chances[n][place]
            # In a text with capitals, a small letter is the writer's choice but at the very start.
            is_likely = (has_none or n == 0) and 1 - lower > (_SURE if is_changed else _SURER)
            is_due = is_likely or (place in first and had_capital)
            is_plain = word.islower() and word.isascii() and (len(word) > 1 or word in "ai")
            if is_due and is_plain and not _is_in_a_name(text, start, end):
                cased = word.upper() if has_none and upper > title else word[0].upper() + word[1:]
                yield Edit("capital", start, end, word, cased)


def _is_in_a_name(text: str, start: int, end: int) -> bool:
    """As in `os.path`, `len(x)` or `my_file`, whose case matters even without backticks."""
    around = text[max(0, start - 2) : end + 2]
    return bool(re.search(r"\w[_/\\]\w|\w\(|\w\w\.\w|\w\.\w\w", around))


def list_numbers(passage: Passage, kept: dict[int, list[int]]) -> Iterator[Edit]:
    """Close the gaps in lists that counted from 1, unless something refers to their numbers."""
    found = {
        n: match
        for n, unit in enumerate(passage.units)
        if passage.line_breaks[n]
        and (match := _ITEM_NUMBER.match(passage.text, unit.lead, unit.end))
    }
    rest = (
        passage.text[found[n].end() if n in found else passage.units[n].lead : passage.units[n].end]
        for n in kept
    )
    if any(map(_MENTIONS_A_NUMBER.search, rest)) or re.search(r"\b2[.)] ", passage.task_input):
        return
    counts: dict[tuple[int, str], tuple[int, int]] = {}
    for n, match in found.items():
        series, number = (passage.units[n].depth, match[1]), int(match[2])
        was, now = (0, 0) if number == 1 else counts.pop(series, (-1, 0))
        if number == was + 1 and was >= 0:
            counts[series] = number, (now := now + (n in kept))
            if n in kept and now != number and len(kept[n]) == len(passage.words[n]):
                yield Edit("number", *match.span(2), match[2], str(now))
