"""Which units head which: headings, list items and lead-ins, each with its section."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from models.editor import cues
from models.editor.passage import Passage
from perturb.text.sentences import ends_with_stop

_TITLE = re.compile(r"[^\w*]*(\*\*|__)(?:(?!\1).)+\1:?\W*")
_OPTION = re.compile(r"[*_]*\(?[A-Ha-h][).] ")
#: Ranks, as of headings 1 to 6: a line in bold, a lead-in, then list items by their depth.
_TITLE_RANK, _LEAD_IN_RANK, _ITEM_RANK = 7, 8, 9


class Head(NamedTuple):
    unit: int
    #: The units that it heads.
    section: range
    #: Whether it says nothing without them.
    is_bare: bool
    #: A head with a lower rank holds those with a higher one. A lead-in to one unit has 0.
    rank: int


def heads(passage: Passage) -> list[Head]:
    """In the order of their units."""
    ranks = [_rank(passage, n) for n in range(len(passage.units))]
    ends = dict(_section_ends(passage, ranks))
    found = []
    for n, rank in enumerate(ranks):
        leads_in = _leads_in(passage, n)
        end = ends.get(n, n + 1)
        if leads_in and end == n + 1:  # It introduces the next unit but a rule, with its section.
            later = (m for m in range(n + 1, len(ranks)) if passage.units[m].kind != "rule")
            end = max((following := next(later, n)) + 1, ends.get(following, 0))
        if rank or leads_in:
            is_title = 0 < rank <= _TITLE_RANK or _is_title(passage, n)
            is_bare = leads_in or (is_title and end > n + 1)
            found.append(Head(n, range(n + 1, end), is_bare, rank))
    return found


def _is_title(passage: Passage, n: int) -> bool:
    text = passage.texts[n]
    is_alone = passage.line_breaks[n] and passage.line_breaks[n + 1]
    says_more = (ends_with_stop(text) and "?" not in text) or cues.stated_answer(text)
    return bool(is_alone and _TITLE.fullmatch(text) and not says_more)


def _leads_in(passage: Passage, n: int) -> bool:
    """It ends in a colon, or is a sentence that a formula or code completes."""
    text, following = passage.texts[n], passage.units[n + 1 : n + 2]
    if not passage.units[n].is_prose:
        return False
    is_open = text[-1].isalpha() and not cues.WORKING.search(text)
    before_block = any(unit.kind in ("formula", "code") for unit in following)
    return text.rstrip("*_ ").endswith((":", "：")) or (is_open and before_block)


def is_item(passage: Passage, n: int) -> bool:
    unit = passage.units[n]
    is_option = passage.line_breaks[n] and _OPTION.match(passage.texts[n])
    return unit.kind != "heading" and bool(unit.lead < unit.start or is_option)


def _rank(passage: Passage, n: int) -> int:
    """0 for a unit that opens no section."""
    unit = passage.units[n]
    if is_item(passage, n):
        return _ITEM_RANK + unit.depth
    if unit.kind == "heading":
        return min(6, max(1, passage.text.count("#", unit.lead, unit.start)))
    if unit.depth:
        return 0
    if _is_title(passage, n):
        return _TITLE_RANK
    before_list = n + 1 < len(passage.units) and is_item(passage, n + 1)
    return _LEAD_IN_RANK if before_list and _leads_in(passage, n) else 0


def _section_ends(passage: Passage, ranks: list[int]) -> Iterator[tuple[int, int]]:
    open_heads: list[int] = []
    for n, (unit, rank) in enumerate(zip(passage.units, ranks, strict=True)):
        # What opens a line ends the items that it isn't within, and a list's end its lead-in.
        outside = _ITEM_RANK + unit.depth + 1 if unit.depth else _LEAD_IN_RANK
        while open_heads and (rank or passage.line_breaks[n]):
            if ranks[open_heads[-1]] < (rank or outside):
                break
            yield open_heads.pop(), n
        if rank:
            open_heads.append(n)
    yield from ((n, len(ranks)) for n in open_heads)
