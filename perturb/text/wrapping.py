"""Telling a line that was wrapped from one that ends a step, a title or a verse."""

import re
from collections.abc import Iterator
from itertools import pairwise

from perturb.text.blocks import Line
from perturb.text.markup import masked
from perturb.text.sentences import OPENERS, ends_with_stop

_WORKING = re.compile(r"[=<>^×÷→∴]|\d ?[-+*/] ?[\d(]|\s[-+*/]\s")
_OPEN_ENDED = re.compile(
    r"\b(?:an?|the|of|and|or|to|in|on|at|by|for|with|from|that|than|its|their|his|her|Mrs?\.|Dr\.)$"
)
_FIRST_WORD = re.compile(r"[\"“(*_]*([\w$][\w'’]*)")
#: An editor wraps at a width in this range.
_WIDTHS = range(50, 121)


def unwrapped(text: str, lines: list[Line]) -> Iterator[Line]:
    """A paragraph's lines, with each wrapped one joined to the next."""
    texts = [text[line.start : line.end] for line in lines]
    width, stops = max(map(len, texts)), sum(map(ends_with_stop, texts))
    is_filled = len(lines) > 2 and 24 <= width < _WIDTHS.stop and 2 * stops <= len(lines) + 1
    is_filled = is_filled and all(len(f"{a} {b.split()[0]}") >= width for a, b in pairwise(texts))
    joined = [lines[-1]]
    is_closed = _has_stop(texts[-1])
    for line, own, following in zip(lines[-2::-1], texts[-2::-1], texts[::-1], strict=False):
        is_marked = joined[-1].lead < joined[-1].start and text[joined[-1].lead] != ">"
        wraps = not is_marked and is_closed and _wraps(own, following, is_filled=is_filled)
        joined.append(line._replace(end=joined.pop().end) if wraps else line)
        is_closed = wraps or _has_stop(own)
    return reversed(joined)


def _has_stop(line: str) -> bool:
    return ends_with_stop(line) or line.endswith(":") or ". " in line


def _wraps(line: str, following: str, *, is_filled: bool) -> bool:
    """Whether a sentence may go on from `line`, given that a stop will end it further down."""
    first = _FIRST_WORD.match(following)
    if _WORKING.search(masked(line)) or _WORKING.search(masked(following)) or " " not in line:
        return False
    if is_filled or not first:
        return is_filled
    if _OPEN_ENDED.search(line[-8:]):
        return first[1] not in OPENERS
    if not (line[-1].isalnum() or line[-1] in ',;-*`”")'):
        return False
    if first[1].islower():
        return first[1].capitalize() not in ("So", "Then", "Hence", "Thus", "Therefore", "Now")
    return (
        len(line) in _WIDTHS and line[-1].islower() and _has_stop(line) and first[1] not in OPENERS
    )
