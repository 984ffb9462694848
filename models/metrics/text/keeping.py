"""What a prediction keeps of its hypothesis. None of it needs a gold."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from models.metrics.text.alignment import surviving
from models.metrics.text.answer import final_answer
from perturb.text.units import Unit, split

if TYPE_CHECKING:
    from corpora.units import LabelledUnit

#: A row's part and whole. A score is the sum of its parts over the sum of its wholes.
Share = tuple[float, float]

#: What `length` counts.
COUNTED_WORD = re.compile(r"\w+")
#: A needed unit that keeps a smaller share of its words is lost.
_ENOUGH = 0.7
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_LINE_START = re.compile(r"^\W*+(?:(?:Step )?\d++[.):](?!\d))?", re.MULTILINE)
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_BRACKETS = (("{", "}"), ("\\(", "\\)"), ("\\[", "\\]"))
_TOGGLES = ("**", "$$", "```")
_BLOCKS = ("code", "formula", "table")


class Original:
    """A hypothesis, read once for all the systems that are held against it."""

    def __init__(
        self, text: str, task_output: str = "", labelled: "Sequence[LabelledUnit] | None" = None
    ) -> None:
        self.text, self.units = text, split(text)
        self._labelled = labelled
        self._numbers = _numbers(text)
        self._answer = final_answer(text, task_output)

    def shares(self, predictions: Sequence[str]) -> list[dict[str, Share]]:
        """The scores of each system's prediction."""
        found = list(COUNTED_WORD.finditer(self.text))
        words, starts = [word[0].lower() for word in found], [word.start() for word in found]

        @cache  # Systems often agree.
        def shares_of(prediction: str) -> dict[str, Share]:
            said = [word.lower() for word in COUNTED_WORD.findall(prediction)]
            return self._shares(prediction, _Survivors(starts, surviving(words, said)))

        return [shares_of(prediction) for prediction in predictions]

    def _shares(self, prediction: str, survivors: "_Survivors") -> dict[str, Share]:
        shares = {
            "length": survivors.within(0, len(self.text)),
            "numbers_kept": (len(self._numbers & _numbers(prediction)), len(self._numbers)),
            "answer_kept": (self._answer.is_in(prediction), 1) if self._answer else (0, 0),
            "blocks_intact": self._blocks_intact(prediction, survivors),
            "broken": (_is_broken(self.text, prediction), 1),
        }
        return shares if self._labelled is None else shares | _by_label(self._labelled, survivors)

    def _blocks_intact(self, prediction: str, survivors: "_Survivors") -> Share:
        """No block is new or altered, and none lives on as mere words."""
        if not (before := _blocks(self.text, self.units)):
            return 0, 0
        after = {text for text, _ in _blocks(prediction, split(prediction))}
        gone = (survivors.within(u.start, u.end) for text, u in before if text not in after)
        is_intact = after <= {text for text, _ in before}
        return is_intact and not any(2 * kept > had for kept, had in gone), 1


class _Survivors:
    def __init__(self, starts: list[int], survives: list[bool]) -> None:
        self._starts, self._before = starts, list(accumulate(survives, initial=0))

    def within(self, start: int, end: int) -> tuple[int, int]:
        """How many of the words that start in a stretch survive, and how many there are."""
        first, stop = bisect_left(self._starts, start), bisect_left(self._starts, end)
        return self._before[stop] - self._before[first], stop - first


def _by_label(units: "Sequence[LabelledUnit]", survivors: _Survivors) -> dict[str, Share]:
    kept: Counter[str] = Counter()
    had: Counter[str] = Counter()
    is_whole = True
    for unit in units:
        part, whole = survivors.within(unit.start, unit.end)
        kept[unit.label] += part
        had[unit.label] += whole
        is_whole &= unit.label != "needed" or part >= _ENOUGH * whole
    return {
        **({"length": (kept.total(), had.total())} if units else {}),
        "needed_kept": (kept["needed"], had["needed"]),
        "needless_dropped": (had["needless"] - kept["needless"], had["needless"]),
        "whole_reason": (is_whole, 1) if units else (0, 0),
    }


def _blocks(text: str, units: Sequence[Unit]) -> list[tuple[str, Unit]]:
    return [(text[unit.start : unit.end], unit) for unit in units if unit.kind in _BLOCKS]


def _numbers(text: str) -> set[str]:
    """Those of a list's items or steps aside, which a refiner may renumber."""
    return set(_NUMBER.findall(_LINE_START.sub("", text)))


def _is_broken(hypothesis: str, prediction: str) -> bool:
    return (
        not _unclosed(prediction) <= _unclosed(hypothesis)
        or not _numbers(prediction) <= set(_NUMBER.findall(hypothesis))
        or not all(code in hypothesis for code in _FENCED.findall(prediction))
    )


def _unclosed(text: str) -> set[str]:
    uneven = {opening for opening, end in _BRACKETS if text.count(opening) != text.count(end)}
    return uneven | {mark for mark in _TOGGLES if text.count(mark) % 2}
