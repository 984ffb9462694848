"""Where a gold text's sentences stand, and how another would be set beside each."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from perturb.structure import stands_alone
from perturb.text.sentences import ends_with_stop, has_line_break
from perturb.text.units import Unit, split
from perturb.wording import one_line

_NEWLINE = re.compile(r"\r\n?|\n")
_BULLET = re.compile(r"[ \t>]*[-*+•◦▪‣●][ \t]+(?:\[[ xX]\] +)?")
_TITLE = re.compile(r"[^\w*]{0,8}(\*\*|__)(?:(?!\1).)+\1:?")


class Slot(NamedTuple):
    """The place of a gold sentence."""

    start: int
    end: int
    #: 0 in running text. Each level of each list or quotation has a number of its own.
    group: int
    #: Whether it is a title or a lead-in, which belongs with what follows.
    is_label: bool
    #: Whether it may be moved, copied, lent or replaced.
    is_movable: bool
    #: What goes between it and a sentence that is added after it.
    separator: str


class TextLayout(NamedTuple):
    slots: list[Slot]
    #: The end of each place where sentences may be added, and its separator.
    gaps: list[tuple[int, str]]
    #: What parts the text from a sentence before it, and from one after it.
    opening: str
    closing: str
    blank_line: str


def layout_of(text: str) -> TextLayout:
    units = split(text)
    newline = match[0] if (match := _NEWLINE.search(text)) else "\n"
    blank_line = opening = closing = 2 * newline
    slots = list(_slots(text, units, newline))
    if not slots:
        return TextLayout([], [], opening, closing, blank_line)
    gaps = [(slot.end, slot.separator) for slot in slots if not slot.is_label]
    first, last = slots[0], slots[-1]
    if first.start == units[0].start and not first.group and not first.is_label:
        opening = first.separator.rstrip(" \t") or " "
    if last.end != units[-1].end:
        gaps.append((units[-1].end, blank_line))
    elif not last.group:
        closing = last.separator
    return TextLayout(slots, gaps, opening, closing, blank_line)


def _slots(text: str, units: list[Unit], newline: str) -> Iterator[Slot]:
    groups: dict[tuple[int, int, bool], int] = {}
    run, prefix, space, previous_end = 0, "", " ", 0
    for unit, following in zip_longest(units, units[1:]):
        before = text[previous_end : unit.start]
        if not previous_end or has_line_break(before):
            prefix = _NEWLINE.split(before)[-1]  # The indent and marks of the unit's line.
        previous_end = unit.end
        is_nested = unit.depth > 0 or bool(prefix.strip())
        run += not is_nested or unit.kind == "heading"
        if following:
            space = text[unit.end : following.lead]
        if unit.kind != "sentence":
            continue
        ends_line = following is None or has_line_break(space)
        if is_nested:
            group = groups.setdefault((run, unit.depth, ">" in prefix), len(groups) + 1)
            # A bullet gets another beside it. A number would have to change those that follow.
            is_item = ends_line and _ends_item(unit, following) and _BULLET.fullmatch(prefix)
            separator = newline + prefix if is_item else " "
        else:
            group = 0
            separator = space.rstrip(" \t") + prefix if has_line_break(space) else space or " "
        own = text[unit.start : unit.end]
        is_label = ends_line and following is not None and _introduces(own, unit, following)
        is_movable = not is_label and stands_alone(one_line(own))
        yield Slot(unit.start, unit.end, group, is_label, is_movable, separator)


def _ends_item(unit: Unit, following: Unit | None) -> bool:
    if following is None or following.depth < unit.depth:
        return True
    return following.depth == unit.depth and (following.lead < following.start or not unit.depth)


def _introduces(sentence: str, unit: Unit, following: Unit) -> bool:
    if ends_with_stop(sentence):
        return False
    if not following.is_prose or following.depth > unit.depth:
        return True
    if sentence.rstrip("*_").endswith((":", "：")):
        return True
    return not (unit.depth and _ends_item(unit, following)) and bool(_TITLE.fullmatch(sentence))
