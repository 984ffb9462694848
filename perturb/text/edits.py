"""Edits, and the arithmetic of applying and undoing them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

#: Moves text and writes none, so it leaves no noise span and later edits may fall inside it.
SHUFFLE = "shuffle"
#: The one operation that may touch what an earlier one wrote. It keeps every offset.
LOWERCASE = "lowercase"


@dataclass(frozen=True, slots=True)
class Edit:
    """Put `after` in place of `before`, which lies at code points `start` to `end`."""

    operation: str
    start: int
    end: int
    before: str
    after: str

    @classmethod
    def replace(cls, *, start: int, end: int, text: str) -> Self:
        """A proposal. The engine fills in `operation` and `before`."""
        return cls("", start, end, "", text)

    @classmethod
    def insert(cls, *, at: int, text: str) -> Self:
        return cls.replace(start=at, end=at, text=text)

    @property
    def growth(self) -> int:
        return len(self.after) - (self.end - self.start)


@dataclass(frozen=True, slots=True)
class Span:
    """A part of the damaged text that an operation put there. A deletion has no width."""

    operation: str
    start: int
    end: int

    def meets(self, start: int, end: int) -> bool:
        """Whether an edit from `start` to `end` would change, split or refill this span."""
        if self.start == self.end:
            return start <= self.start <= end
        return start < self.end and self.start < end


@dataclass(frozen=True, slots=True)
class Skip:
    """Why an operation doesn't apply."""

    reason: str


def replay(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits in order. Raises ValueError if one doesn't fit the text."""
    # The text so far is `done`, then `text[position:]`: edits from left to right copy it once.
    done: list[str] = []
    position = shift = 0
    for edit in edits:
        if edit.start - shift < position:
            text, done, position, shift = "".join(done) + text[position:], [], 0, 0
        start, end = edit.start - shift, edit.end - shift
        if not 0 <= start <= end <= len(text) or text[start:end] != edit.before:
            raise ValueError(f"{edit.operation} expects {edit.before!r} at offset {edit.start}")
        done += [text[position:start], edit.after]
        position, shift = end, shift + edit.growth
    return "".join(done) + text[position:]


def undo(text: str, edits: Sequence[Edit]) -> str:
    """Take edits back, the last one first."""
    inverses = (
        Edit(edit.operation, edit.start, edit.start + len(edit.after), edit.after, edit.before)
        for edit in reversed(edits)
    )
    return replay(text, inverses)


def noise_spans(edits: Iterable[Edit]) -> list[Span]:
    """Where the text of each edit, a shuffle aside, lies once all of them are applied."""
    spans: list[Span] = []
    for edit in edits:
        if edit.operation == SHUFFLE:
            continue
        if growth := edit.growth:
            spans = [
                Span(span.operation, span.start + growth, span.end + growth)
                if span.start >= edit.end
                else span
                for span in spans
            ]
        spans.append(Span(edit.operation, edit.start, edit.start + len(edit.after)))
    return spans
