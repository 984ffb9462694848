"""A text on its way from gold to hypothesis: all that an operation sees."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Self

from perturb.donors import Donors, Item
from perturb.errors import PerturbError
from perturb.layout import TextLayout
from perturb.promises import words_left
from perturb.structure import Structure, structure_of
from perturb.text.edits import SHUFFLE, Edit, Span, noise_spans
from perturb.text.markup import masked
from perturb.wording import closed

_BREAK = re.compile(r"[\r\n]|<br ?/?>", re.IGNORECASE)
_LINE_END = re.compile(rf"[^\S\r\n]*+(?:\Z|{_BREAK.pattern})", re.IGNORECASE)
_NEEDS_NO_SPACE = tuple("。！？")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A gold sentence as it now stands, without the list or quotation marks before it."""

    start: int
    end: int
    text: str
    #: 0 in running text. Each level of each list or quotation has a number of its own.
    group: int = 0
    #: False for a title, for a lead-in, and if it leaves a mark open.
    is_movable: bool = True


@dataclass(frozen=True, kw_only=True)
class Draft:
    item: Item
    donors: Donors
    #: Of the gold text, with offsets into it.
    layout: TextLayout
    text: str
    #: The gold sentences that are left. Headings, blocks and what operations wrote are not here.
    sentences: tuple[Sentence, ...]
    #: Where a sentence may be added: after each gold one but a title or lead-in, and at the text's
    #: end, each time after whatever was added there.
    gaps: tuple[int, ...]
    edits: tuple[Edit, ...] = ()

    @classmethod
    def of(cls, item: Item, layout: TextLayout, donors: Donors) -> Self:
        text = item.text
        sentences = tuple(
            Sentence(slot.start, slot.end, text[slot.start : slot.end], slot.group, slot.is_movable)
            for slot in layout.slots
        )
        gaps = tuple(at for at, _ in layout.gaps)
        return cls(
            item=item, donors=donors, layout=layout, text=text, sentences=sentences, gaps=gaps
        )

    @property
    def movable(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.is_movable]

    @cached_property
    def prose(self) -> str:
        """The gold's sentences, with spaces for their literals."""
        gold = self.item.text
        return " ".join(masked(gold[slot.start : slot.end], " ") for slot in self.layout.slots)

    @cached_property
    def structure(self) -> Structure:
        return structure_of(self.text)

    @cached_property
    def spans(self) -> list[Span]:
        return noise_spans(self.edits)

    @cached_property
    def words_left(self) -> int:
        return words_left(self.item.text, self.edits)

    def is_untouched(self, start: int, end: int) -> bool:
        """Whether an edit here would keep clear of what earlier operations wrote."""
        return not any(span.meets(start, end) for span in self.spans)

    def may_edit(self, start: int, end: int) -> bool:
        """Whether it would also keep clear of blocks, list marks, literals and footnote marks."""
        return self.structure.is_free(start, end) and self.is_untouched(start, end)

    def needs_stop_at(self, offset: int) -> bool:
        """Whether more text follows on the same line."""
        return not _LINE_END.match(self.text, offset)

    def add_sentences(self, sentences: Sequence[str], *, at: int) -> Edit:
        """An edit that puts sentences at offset 0 or at one of `gaps`, in the text's layout."""
        if at == 0:
            return self.prepend(sentences)
        _, separator = self.layout.gaps[max(0, bisect_right(self.gaps, at) - 1)]
        return self._after_gap(sentences, at, separator)

    def prepend(self, sentences: Sequence[str], *, apart: bool = False) -> Edit:
        """Sentences before the text, outside any list. `apart` asks for a paragraph."""
        separator = self.layout.blank_line if apart else self.layout.opening
        return Edit.insert(at=0, text=_joined([*sentences, ""], separator))

    def append(self, sentences: Sequence[str], *, apart: bool = False) -> Edit:
        """Sentences after the text, outside any list. `apart` asks for a paragraph."""
        separator = self.layout.blank_line if apart else self.layout.closing
        return self._after_gap(sentences, self.gaps[-1], separator)

    def _after_gap(self, sentences: Sequence[str], at: int, separator: str) -> Edit:
        lead = self.text[max(0, at - 40) : at]
        added = _joined([lead, *sentences], separator).removeprefix(lead)
        if self.needs_stop_at(at):
            added = closed(added) if self.text[at].isspace() else _joined([added, ""], " ")
        return Edit.insert(at=at, text=added)

    def after(self, operation: str, proposals: Sequence[Edit]) -> Self:
        """The draft with one operation's edits applied. Their offsets are into `self.text`."""
        proposals = sorted(proposals, key=lambda edit: (edit.start, edit.end))
        shifts = [0, *accumulate(edit.growth for edit in proposals)]
        parts, edits, position = [], [], 0
        for edit, shift in zip(proposals, shifts, strict=False):
            if not position <= edit.start <= edit.end <= len(self.text):
                raise PerturbError(f"The edits of {operation} overlap, or lie outside the text.")
            before = self.text[edit.start : edit.end]
            edits.append(Edit(operation, edit.start + shift, edit.end + shift, before, edit.after))
            parts += [self.text[position : edit.start], edit.after]
            position = edit.end
        text = "".join(parts) + self.text[position:]
        if operation == SHUFFLE and edits:  # One edit reads better than one for each sentence.
            start, end = proposals[0].start, proposals[-1].end
            edits = [Edit(operation, start, end, self.text[start:end], text[start:end])]

        starts, ends = [edit.start for edit in proposals], [edit.end for edit in proposals]
        replaced = set() if operation == SHUFFLE else set(zip(starts, ends, strict=True))
        sentences = []
        for old in self.sentences:
            # Text inserted at a sentence's edge stays outside it.
            start = old.start + shifts[bisect_right(ends, old.start)]
            end = old.end + shifts[bisect_left(starts, old.end)]
            if start < end and (old.start, old.end) not in replaced:
                sentences.append(Sentence(start, end, text[start:end], old.group, old.is_movable))
        return replace(
            self,
            text=text,
            sentences=tuple(sentences),
            gaps=tuple(gap + shifts[bisect_right(ends, gap)] for gap in self.gaps),
            edits=(*self.edits, *edits),
        )


def _joined(sentences: Sequence[str], separator: str) -> str:
    """On one line, each sentence but the last gets the stop and the space that it needs."""
    if _BREAK.search(separator):
        return separator.join(sentences)
    leading = map(closed, sentences[:-1])
    spaced = (each if each.endswith(_NEEDS_NO_SPACE) else each + separator for each in leading)
    return "".join(spaced) + sentences[-1]
