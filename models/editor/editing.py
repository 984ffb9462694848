"""From a model's scores to a prediction, which is the hypothesis with parts deleted."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from models.editor import mending
from models.editor.choosing import choose, odds_against
from models.editor.passage import Passage
from models.editor.rules import Rules
from models.editor.settings import CAUTION
from models.editor.trimming import runs_to_drop
from models.refined import Refined
from perturb.text.edits import Edit


class PassageScores(NamedTuple):
    #: For each unit, the probability that it is needed, optional and needless.
    units: list[Sequence[float]]
    #: For each word of each unit, the log-odds that it should go if its unit stays.
    words: list[Sequence[float]]
    #: For each word of each unit, the probability of lower, title and upper case.
    capitals: list[Sequence[Sequence[float]]]

    def sparing(self, units: set[int]) -> "PassageScores":
        """With these units certain to stay as they are."""
        spared = PassageScores([*self.units], [*self.words], [*self.capitals])
        for n in units:
            count = len(self.words[n])
            spared.units[n], spared.words[n] = (1.0, 0.0, 0.0), [-math.inf] * count
            spared.capitals[n] = [(1.0, 0.0, 0.0)] * count
        return spared


def edit(passage: Passage, scores: PassageScores, caution: float, share: float | None) -> Refined:
    odds = odds_against(passage, scores.units)
    units = sorted(choose(passage, Rules(passage, scores.units), odds, caution, share))

    def why_dropped(n: int) -> str:
        _, optional, needless = scores.units[n]
        if passage.originals[n] < n:
            return "repeat"
        if odds[n] <= caution and share is None:  # The model would have kept it.
            return "orphan"
        return "needless" if needless > optional else "optional"

    kinds = [why_dropped(n) for n in range(len(odds))]
    edits, kept = list(_drop_units(passage, units, kinds)), {}
    margin = caution - CAUTION  # By default, words go if that is likelier than not.
    for n in units:
        runs = runs_to_drop(passage, n, [each - margin for each in scores.words[n]])
        edits += [_drop_words(passage, n, run) for run in runs]
        kept[n] = sorted(set(range(len(passage.words[n]))).difference(*runs))
    edits += _drop_stop(passage, kept, scores.words)
    edits += [
        *mending.capitals(passage, kept, scores.capitals),
        *mending.list_numbers(passage, kept),
    ]
    return _applied(passage.text, edits)


def _edit(kind: str, text: str, start: int, end: int, after: str = "") -> Edit:
    return Edit(kind, start, end, text[start:end], after)


def _drop_units(passage: Passage, kept: list[int], kinds: list[str]) -> Iterator[Edit]:
    """Each takes the space on one side with it. The widest break between kept units stays."""
    text, units, breaks = passage.text, passage.units, passage.line_breaks
    first, gap = units[kept[0]], passage.gaps[kept[0]]
    indent = 0 if first.is_prose else len(gap) - len(gap.rstrip(" \t"))  # It is part of the code.
    for n in range(kept[0]):
        start = units[n].lead if n else int(passage.is_bracketed)
        yield _edit(kinds[n], text, start, units[n + 1].lead - indent * (n + 1 == kept[0]))
    for before, after in pairwise(kept):
        opener = max(range(before + 1, after + 1), key=lambda n: (breaks[n] > 0, n))
        for n in range(before + 1, opener):
            yield _edit(kinds[n], text, units[n - 1].end, units[n].end)
        if breaks[opener] == 1 and max(breaks[before + 1 : opener], default=0) == 2:
            line_end = "\r\n" if "\r" in passage.gaps[opener] else "\n"
            yield _edit("spacing", text, units[opener - 1].end, units[opener - 1].end, line_end)
        elif opener > before + 1 and not passage.gaps[opener]:
            yield _edit("spacing", text, units[opener].lead, units[opener].lead, " ")
        for n in range(opener, after):
            yield _edit(kinds[n], text, units[n].lead, units[n + 1].lead)
    for n in range(kept[-1] + 1, len(units)):
        yield _edit(
            kinds[n],
            text,
            units[n - 1].end,
            units[n].end if n + 1 < len(units) else len(text) - passage.is_bracketed,
        )


def _drop_words(passage: Passage, n: int, run: range) -> Edit:
    """With the space before them, unless they open their sentence or follow a mark."""
    text, words = passage.text, passage.words[n]
    start, end = words[run.start][0], words[run.stop - 1][1]
    following = words[run.stop][0] if run.stop < len(words) else end
    before = words[run.start - 1] if run.start else None
    follows_mark = before and before[1] == start and text[before[0]] in '*_~([“‘"'
    if before and not follows_mark and (following > end or not text[end : end + 1].isalnum()):
        return _edit("words", text, before[1], end)
    return _edit("words", text, start, following)


def _drop_stop(
    passage: Passage, kept: dict[int, list[int]], odds: Sequence[Sequence[float]]
) -> list[Edit]:
    """A stop that only parted the last kept sentence from what has gone."""
    last = max(kept)
    is_separator = last + 1 < len(passage.units) and passage.folded[last][-1] == "."
    if is_separator and passage.units[last].is_prose and odds[last][-1] > 0 and passage.sizes[last]:
        return [_edit("stop", passage.text, *passage.words[last][-1])]
    return []


def _applied(text: str, edits: list[Edit]) -> Refined:
    """The edits' offsets are into `text`; those of the changes, into what the one before left."""
    parts, changes, position, shift = [], [], 0, 0
    for each in sorted(edits, key=lambda each: (each.start, each.end)):
        if each.before != each.after:
            changes.append(replace(each, start=each.start + shift, end=each.end + shift))
            parts += [text[position : each.start], each.after]
            position, shift = each.end, shift + each.growth
    return Refined("".join(parts) + text[position:], "refined" if changes else "unchanged", changes)
