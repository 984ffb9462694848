"""The one splitter: a text as sentences, lines and whole blocks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from perturb.text.blocks import Kind, Line, blocks
from perturb.text.markup import masked
from perturb.text.sentences import sentence_bounds
from perturb.text.wrapping import unwrapped

#: The longest text that the engine and the refiner take.
MAX_CHARACTERS = 50_000

_BREAK = re.compile(r"(?:<br ?/?>\s*)+", re.IGNORECASE)
_ITEM_NUMBER = re.compile(r"\d{1,2}[.)] +(?=\D)")


class Unit(NamedTuple):
    """A sentence, a line, a heading, or a whole block. Between units lie space and `<br>`."""

    kind: Kind
    #: Where its list, heading or quotation marks start; `start` if it has none.
    lead: int
    start: int
    end: int
    #: How many list items it lies within.
    depth: int

    @property
    def is_prose(self) -> bool:
        return self.kind in ("sentence", "heading")


def split(text: str) -> list[Unit]:
    units = []
    for kind, lines, depth in blocks(text):
        if kind == "sentence":
            for line in unwrapped(text, lines) if len(lines) > 1 else lines:
                units += [Unit(kind, *sentence, depth) for sentence in _sentences(text, line)]
        else:
            lead, start, _ = lines[0]
            is_whole = kind != "heading" and not depth
            units.append(Unit(kind, lead, lead if is_whole else start, lines[-1].end, depth))
    return units


def _sentences(text: str, line: Line) -> Iterator[Line]:
    lead = line.lead
    for first, last in _between_breaks(text, line):
        for start, end in sentence_bounds(text[first:last]):
            start, end = first + start, first + end
            number = _ITEM_NUMBER.match(text, start, end)  # Of a list that runs on in one line.
            yield Line(
                lead if start == line.start else start, number.end() if number else start, end
            )


def _between_breaks(text: str, line: Line) -> Iterator[tuple[int, int]]:
    own = text[line.start : line.end]
    edges = [0, len(own)]
    if _BREAK.search(own):
        outside = masked(_BREAK.sub(lambda tag: "\0" * len(tag[0]), own))
        edges[1:1] = [edge for tag in re.finditer("\0+", outside) for edge in tag.span()]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if part := own[start:end].strip():
            start += line.start + own[start:end].index(part)
            yield start, start + len(part)
