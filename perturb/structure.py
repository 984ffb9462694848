"""What the built-in operations leave intact: blocks, list marks, literals, pairs of marks, emoji.

The engine holds them to it. It is no promise of the stored format, so `verify` doesn't ask.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import regex

from perturb.text.blocks import blocks
from perturb.text.edits import SHUFFLE, Edit
from perturb.text.markup import FOOTNOTE, Bounds, literals, loose_marks
from perturb.text.words import splits_a_sign

#: These take literals away or move them, each one whole.
_BY_THE_SENTENCE = (SHUFFLE, "replace-sentence", "cut-off")
_MAY_HAVE_STRUCTURE = re.compile(r"""\A(?![^\W\d])|[\r\n`*_~$\\<@&"(（\[{“«「]|://|www\.""")
_FOOTNOTE = regex.compile(FOOTNOTE)


@dataclass(frozen=True, slots=True)
class Structure:
    #: Each whole block, and each run of like list, heading or quotation marks, with its depth.
    frame: list[tuple[int, str]] = field(default_factory=list)
    #: Where those, the literals and the footnote marks lie, in order and apart.
    fixed: list[Bounds] = field(default_factory=list)
    literals: Counter[str] = field(default_factory=Counter)
    loose_marks: int = 0

    def is_free(self, start: int, end: int) -> bool:
        """Whether an edit from `start` to `end` keeps clear of all that is fixed."""
        following = bisect_right(self.fixed, start, key=lambda bounds: bounds[1])
        return following == len(self.fixed) or end <= self.fixed[following][0]


_NONE = Structure()


def structure_of(text: str) -> Structure:
    if not _MAY_HAVE_STRUCTURE.search(text):
        return _NONE
    frame, found, fixed, loose = [], [], [], 0
    for kind, lines, depth in blocks(text):
        first, last = lines[0].start, lines[-1].end
        if kind in ("sentence", "heading"):
            frame += [(depth, lead, start) for lead, start, _ in lines if lead < start]
            prose = text[first:last]
            found += [(first + start, first + end) for start, end in literals(prose)]
            fixed += [mark.span() for mark in _FOOTNOTE.finditer(text, first, last)]
            loose += loose_marks(prose)
        else:
            frame.append((depth, lines[0].lead, last))
    return Structure(
        [part for part, _ in groupby((depth, text[start:end]) for depth, start, end in frame)],
        _merged([*fixed, *found, *(part[1:] for part in frame)]),
        Counter(text[start:end] for start, end in found),
        loose,
    )


def stands_alone(sentence: str) -> bool:
    """Whether a sentence on one line can go anywhere: its marks close, and it opens no block."""
    structure = structure_of(sentence)
    return not structure.frame and not structure.loose_marks


def keeps_structure(
    operation: str, edits: Sequence[Edit], text: str, old: Structure, new: Structure
) -> bool:
    """Whether edits to `text`, which took its structure from `old` to `new`, broke nothing."""
    edges = [at for edit in edits for at in (edit.start, edit.end)]
    if not text.isascii() and any(splits_a_sign(text, at) for at in edges):
        return False
    if old is new:
        return True
    if old.frame != new.frame or new.loose_marks > old.loose_marks:
        return False
    if operation in _BY_THE_SENTENCE:
        is_clear = all(old.is_free(at, at) for at in edges)
    else:
        is_clear = all(old.is_free(edit.start, edit.end) for edit in edits)
    # Text beside a literal may lengthen it, and two stray signs may make a new one.
    taken = _literals_in([text[edit.start : edit.end] for edit in edits])
    given = _literals_in([edit.after for edit in edits])
    return is_clear and new.literals + taken == old.literals + given


def _literals_in(texts: Sequence[str]) -> Counter[str]:
    return Counter(text[start:end] for text in texts for start, end in literals(text))


def _merged(spans: list[Bounds]) -> list[Bounds]:
    merged: list[Bounds] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
