"""Which stretches of a pair's texts to mark. Knows nothing of colours, terminals or pages."""

import re
from bisect import insort
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby

from mixexpl.inspecting.pair import Pair
from perturb.text.edits import SHUFFLE, Edit, Span, replay
from perturb.text.units import split
from perturb.text.words import WORD

#: What a word diff has in place of operations.
ADDED = "+"
REMOVED = "-"

#: Characters shown on each side of an edit when stepping through them.
STEP_CONTEXT = 160

# Past this many words, difflib may ignore very common ones, or it would take seconds.
_EXACT_DIFF_WORDS = 1_500


@dataclass(frozen=True)
class Marked:
    """Text inside a mark, with the marks that lie within it."""

    operation: str
    pieces: "list[Piece]"


Piece = str | Marked
#: Texts by their label, in the order to show them.
Passages = dict[str, list[Piece]]


def passages(pair: Pair) -> Passages:
    """A pair's texts, marked by its edits or changes, or else by a word diff of the last two."""
    texts = pair.texts
    marks: dict[str, list[Span]] = {}
    if pair.edits:
        marks["Gold"] = _replaced(texts["Gold"], pair.edits)
        marks["Hypothesis"] = [*_moved(pair.edits), *pair.noise_spans]
    elif pair.changes is not None:
        old, new = "Hypothesis", "Prediction"
        marks[old], marks[new] = _changed(texts[old], texts[new], pair.changes)
    elif len(texts) > 1:
        *_, old, new = texts
        marks[old], marks[new] = word_diff(texts[old], texts[new])
    return {
        label: nest(text, marks.get(label, [])) for label, text in (pair.sample | texts).items()
    }


def step_passages(pair: Pair, step: int) -> Passages:
    """The text around one edit, before and after it. The first edit is step 1."""
    edit = pair.steps[step - 1]
    text = replay(pair.texts["Hypothesis" if pair.changes else "Gold"], pair.steps[: step - 1])
    left, right = text[: edit.start], text[edit.end :]
    if len(left) > STEP_CONTEXT:
        left = "… " + left[-STEP_CONTEXT:].split(" ", 1)[-1]
    if len(right) > STEP_CONTEXT:
        right = right[:STEP_CONTEXT].rsplit(" ", 1)[0] + " …"
    return {
        label: nest(left + middle + right, [Span(edit.operation, len(left), len(left + middle))])
        for label, middle in (("Before", edit.before), ("After", edit.after))
    }


def edit_runs(pair: Pair) -> list[tuple[str, list[Edit]]]:
    """The edits in order, with neighbours of one operation taken together."""
    return [(name, list(run)) for name, run in groupby(pair.steps, lambda edit: edit.operation)]


def word_diff(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The words that only `old` has, and those that only `new` has."""
    changes = _changes(old, new)
    return (
        [removed for removed, _ in changes if removed.start < removed.end],
        [added for _, added in changes if added.start < added.end],
    )


def merged_diff(old: str, new: str) -> list[Piece]:
    """`new`, with the words that it lacks put back, and marked, where `old` had them."""
    pieces: list[Piece] = []
    done = 0
    for removed, added in _changes(old, new):
        lost, gained = old[removed.start : removed.end], new[added.start : added.end]
        pieces.append(new[done : added.start])
        if lost and gained:
            pieces += [Marked(REMOVED, [lost]), Marked(ADDED, [gained])]
        elif gained:
            pieces.append(Marked(ADDED, [gained]))
        elif added.start:
            pieces += [" " * old[removed.start - 1].isspace(), Marked(REMOVED, [lost])]
        else:
            pieces += [Marked(REMOVED, [lost]), " "]
        done = added.end
    return [*pieces, new[done:]]


def _changes(old: str, new: str) -> list[tuple[Span, Span]]:
    olds, news = list(WORD.finditer(old)), list(WORD.finditer(new))
    matcher = SequenceMatcher(
        a=[word[0] for word in olds],
        b=[word[0] for word in news],
        autojunk=len(news) > _EXACT_DIFF_WORDS,
    )
    return [
        (_covering(REMOVED, olds, a, b), _covering(ADDED, news, c, d))
        for kind, a, b, c, d in matcher.get_opcodes()
        if kind != "equal"
    ]


def _covering(sign: str, words: list[re.Match[str]], first: int, stop: int) -> Span:
    end = words[stop - 1].end() if stop else 0
    return Span(sign, words[first].start() if first < stop else end, end)


def nest(text: str, marks: list[Span]) -> list[Piece]:
    """Cut a text at its marks. A mark that crosses the end of another is split there."""
    return _pieces(text, 0, len(text), [_without_spaces(text, mark) for mark in marks])


def _pieces(text: str, start: int, end: int, marks: list[Span]) -> list[Piece]:
    pieces: list[Piece] = []
    waiting = sorted(marks, key=_outermost_first)
    while waiting:
        outer = waiting.pop(0)
        inner = []
        while waiting and waiting[0].start < outer.end:
            mark = waiting.pop(0)
            inner.append(replace(mark, end=min(mark.end, outer.end)))
            if mark.end > outer.end:
                insort(waiting, replace(mark, start=outer.end), key=_outermost_first)
        within = _pieces(text, outer.start, outer.end, inner)
        pieces += [text[start : outer.start], Marked(outer.operation, within)]
        start = outer.end
    return [piece for piece in (*pieces, text[start:end]) if piece]


def _outermost_first(mark: Span) -> tuple[int, bool, int]:
    """A mark with no width lies before, not inside, a mark that starts where it is."""
    return mark.start, mark.start < mark.end, -mark.end


def _without_spaces(text: str, mark: Span) -> Span:
    """Leave the separator that an insertion brings outside its mark."""
    inside = text[mark.start : mark.end]
    if not inside.strip():
        return mark
    start = mark.start + len(inside) - len(inside.lstrip())
    return Span(mark.operation, start, start + len(inside.strip()))


def _changed(old: str, new: str, changes: list[Edit]) -> tuple[list[Span], list[Span]]:
    """What a refiner took from `old`, and what it wrote in `new`. Mere space gets no mark."""
    taken_by: list[str | None] = [None] * len(old)
    # For each character of the text so far, its place in `old`, or the change that wrote it.
    origins: list[int | str] = list(range(len(old)))
    for change in changes:
        for origin in origins[change.start : change.end]:
            if isinstance(origin, int):
                taken_by[origin] = change.operation
        origins[change.start : change.end] = [change.operation] * len(change.after)
    taken = _runs(old, taken_by)
    written = _runs(new, [origin if isinstance(origin, str) else None for origin in origins])
    if None not in taken_by and len(changes) == 1 and written:  # One mark over all says little.
        removed, added = word_diff(old, new)
        return taken + removed, written + added
    return taken, written


def _runs(text: str, kinds: list[str | None]) -> list[Span]:
    spans, end = [], 0
    for kind, run in groupby(kinds):
        start, end = end, end + len(list(run))
        if kind is not None and text[start:end].strip():
            spans.append(Span(kind, start, end))
    return spans


def _moved(edits: list[Edit]) -> list[Span]:
    """Where the shuffled stretches, which have no noise span, end up in the hypothesis."""
    marks: list[Span] = []
    for edit in edits:
        marks = [_carried(mark, edit) for mark in marks]
        if edit.operation == SHUFFLE:
            marks.append(Span(edit.operation, edit.start, edit.start + len(edit.after)))
    return marks


def _carried(mark: Span, edit: Edit) -> Span:
    if edit.end <= mark.start:
        return Span(mark.operation, mark.start + edit.growth, mark.end + edit.growth)
    if edit.start >= mark.end:
        return mark
    return Span(mark.operation, min(mark.start, edit.start), max(mark.end, edit.end) + edit.growth)


def _replaced(gold: str, edits: list[Edit]) -> list[Span]:
    """The stretches of the gold that edits changed or deleted."""
    marks = []
    # For each character of the text so far, its place in the gold, or None if an edit wrote it.
    origins: list[int | None] = list(range(len(gold)))
    for edit in edits:
        old = origins[edit.start : edit.end]
        new: list[int | None] = [None] * len(edit.after)
        if edit.operation == SHUFFLE:
            for unit in split(edit.after):
                if (at := edit.before.find(edit.after[unit.start : unit.end])) >= 0:
                    new[unit.start : unit.end] = old[at : at + unit.end - unit.start]
        elif places := [place for place in old if place is not None]:
            start, end = min(places), max(places) + 1
            if gold[start:end].strip() in edit.before:
                marks.append(Span(edit.operation, start, end))
        origins[edit.start : edit.end] = new
    return marks
