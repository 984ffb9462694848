"""The selector of a format-1 folder as a source of scores for the editor's rules."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from pathlib import Path

from models.editor.editing import PassageScores
from models.editor.passage import Passage
from models.editor.settings import CAUTION
from models.eib.pairs import sample_text
from models.eib.selector import StoredSelector, WordOdds


def selector_scores(folder: Path) -> Callable[[Sequence[Passage]], list[PassageScores]]:
    selector = StoredSelector(folder)

    def score(passages: Sequence[Passage]) -> list[PassageScores]:
        samples = [sample_text(each.task_input, each.task_output) for each in passages]
        found = selector.odds([each.text for each in passages], samples)
        return list(map(_scores, passages, found))

    return score


def _scores(passage: Passage, found: list[WordOdds]) -> PassageScores:
    """It knows no optional units, and no capitals."""
    starts = [word.start for word in found]
    odds = [
        [found[bisect_right(starts, start) - 1] for start, _ in words] for words in passage.words
    ]
    needed = [(1 + math.tanh(own[0].sentence / 2)) / 2 for own in odds]
    return PassageScores(
        units=[(chance, 0.0, 1 - chance) for chance in needed],
        words=[[-word.word - CAUTION for word in own] for own in odds],
        capitals=[[(1.0, 0.0, 0.0)] * len(own) for own in odds],
    )
