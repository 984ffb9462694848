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
from perturb.promises import words_left
from perturb.text.edits import SHUFFLE, Edit, Span, noise_spans
from perturb.text.markup import Bounds
from perturb.text.sentences import ends_with_stop, has_line_break

_SPACE = re.compile(r"\s*")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A gold sentence as it now stands."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Draft:
    item: Item
    donors: Donors
    text: str
    #: The gold sentences that are left. Sentences that operations wrote are not among them.
    sentences: tuple[Sentence, ...]
    #: Where a sentence may be added: after each gold one, and after whatever was added there.
    gaps: tuple[int, ...]
    edits: tuple[Edit, ...] = ()

    @classmethod
    def of(cls, item: Item, bounds: Sequence[Bounds], donors: Donors) -> Self:
        sentences = tuple(Sentence(start, end, item.text[start:end]) for start, end in bounds)
        gaps = tuple(end for _, end in bounds)
        return cls(item=item, donors=donors, text=item.text, sentences=sentences, gaps=gaps)

    @cached_property
    def spans(self) -> list[Span]:
        return noise_spans(self.edits)

    @cached_property
    def words_left(self) -> int:
        return words_left(self.item.text, self.edits)

    def is_untouched(self, start: int, end: int) -> bool:
        """Whether an edit here would keep clear of what earlier operations wrote."""
        return not any(span.meets(start, end) for span in self.spans)

    def space_at(self, offset: int) -> str:
        return _SPACE.match(self.text, offset)[0]  # type: ignore[index]

    def needs_stop_at(self, offset: int) -> bool:
        """Whether more text follows on the same line."""
        space = self.space_at(offset)
        return offset + len(space) < len(self.text) and not has_line_break(space)

    def add_sentences(self, sentences: Sequence[str], *, at: int) -> Edit:
        """An edit that puts sentences at offset 0 or at one of `gaps`, in the text's spacing."""
        inner = [gap for gap in self.gaps[:-1] if gap <= at] or self.gaps[:-1]
        space = self.space_at(inner[-1]) if inner else " "
        own_lines = has_line_break(space)
        added = space.join(
            [sentence if own_lines else closed(sentence) for sentence in sentences[:-1]]
            + [sentences[-1]]
        )
        if at == 0:
            return Edit.insert(at=0, text=(added if own_lines else closed(added)) + space)
        lead = self.text[max(0, at - 5) : at]
        stop = "" if own_lines else closed(lead).removeprefix(lead)
        return Edit.insert(
            at=at, text=stop + space + (closed(added) if self.needs_stop_at(at) else added)
        )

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
                sentences.append(Sentence(start, end, text[start:end]))
        return replace(
            self,
            text=text,
            sentences=tuple(sentences),
            gaps=tuple(gap + shifts[bisect_right(ends, gap)] for gap in self.gaps),
            edits=(*self.edits, *edits),
        )


def closed(sentence: str) -> str:
    """A sentence that another can follow on the same line."""
    return (
        sentence if ends_with_stop(sentence) or sentence.endswith(tuple(":;,")) else sentence + "."
    )
