"""Systems with no model, which a refiner must beat to be worth its cost."""

from collections.abc import Sequence, Set
from random import Random

import numpy as np

from models.metrics.text.keeping import COUNTED_WORD, Original
from perturb.text.identity import digest
from perturb.text.units import Unit, split

#: These keep as many words as the predictions have.
SAME_LENGTH = ("first_units", "random_units", "longest_units")


def baseline_predictions(
    predictions: Sequence[str], originals: Sequence[Original] | None, samples: Sequence[str] | None
) -> dict[str, Sequence[str]]:
    """The output of each baseline that the columns allow, by name."""
    systems: dict[str, Sequence[str]] = {}
    if originals is not None:
        systems["copy"] = [original.text for original in originals]
        systems["copy_without_repeats"] = [without_repeats(text) for text in systems["copy"]]
        systems["first_sentence"] = [first_sentence(text) for text in systems["copy"]]
    if samples is not None:
        systems["repeat_sample"] = samples
    if originals is not None:
        systems |= zip(SAME_LENGTH, at_same_length(originals, predictions), strict=True)
    return systems


def without_repeats(text: str) -> str:
    """The text with each sentence only the first time, whatever its case, spacing and quotes."""
    units = split(text)
    firsts: dict[str | int, int] = {}
    for number, unit in enumerate(units):
        sentence = " ".join(text[unit.start : unit.end].lower().split()).strip('"“” ')
        firsts.setdefault(sentence if unit.kind == "sentence" else number, number)
    return _only(text, units, set(firsts.values()))


def first_sentence(text: str) -> str:
    """The first sentence, with a capital."""
    text = next((text[unit.lead : unit.end] for unit in split(text)), "")
    return text[:1].upper() + text[1:]


def at_same_length(originals: Sequence[Original], predictions: Sequence[str]) -> list[list[str]]:
    """The outputs of `SAME_LENGTH`: each row's first units, random ones, and its longest ones."""
    wanted = [len(COUNTED_WORD.findall(text)) for text in predictions]
    sizes = [
        np.array([len(COUNTED_WORD.findall(each.text, u.lead, u.end)) for u in each.units], int)
        for each in originals
    ]
    firsts = [list(range(len(row))) for row in sizes]
    shuffled = [
        Random(digest([each.text])).sample(order, len(order))
        for each, order in zip(originals, firsts, strict=True)
    ]
    longest = [np.argsort(-row, kind="stable").tolist() for row in sizes]
    systems = []
    for orders in (firsts, shuffled, longest):
        counts = _how_many([row[order] for row, order in zip(sizes, orders, strict=True)], wanted)
        rows = zip(originals, orders, counts, strict=True)
        systems.append([_only(each.text, each.units, {*order[:n]}) for each, order, n in rows])
    return systems


def _how_many(sizes: Sequence[np.ndarray], wanted: Sequence[int]) -> list[int]:
    """How many of its units each row takes, in order, to come near the words that it should have.

    A row takes at least one unless it wants none. Units don't divide, so all rows' wishes are
    scaled by the one factor that brings the total nearest.
    """
    factors = []  # For each unit, the factor from which on it is taken.
    for row, words in zip(sizes, wanted, strict=True):
        middles = np.cumsum(row) - row / 2
        middles[:1] = 0
        factors.append(middles / words if words else np.full(len(row), np.inf))
    steps, step_of = np.unique(np.concatenate([[0.0], *factors]), return_inverse=True)
    totals = np.bincount(step_of, np.concatenate([[0], *sizes])).cumsum()
    misses = abs(totals - sum(wanted))[np.isfinite(steps)]
    factor = steps[np.flatnonzero(misses == misses.min())[-1]]
    return [int((row <= factor).sum()) for row in factors]


def _only(text: str, units: Sequence[Unit], kept: Set[int]) -> str:
    """Some of the units, with the text's own line breaks, indents and list marks."""
    if len(kept) == len(units):
        return text
    pieces: list[str] = []
    breaks, marks, end = "", "", 0
    for number, unit in enumerate(units):
        gap, end = text[end : unit.start], unit.end
        line_start = max(gap.rfind("\n"), gap.rfind("\r")) + 1
        # Where a line loses its first sentence, the next one takes its place.
        if line_start or not number or (pieces and not breaks):
            marks = gap[line_start:]
        breaks = max(breaks, gap[:line_start], key=lambda each: len(each.splitlines()))
        if number in kept:
            pieces.append((breaks if pieces else "") + marks + text[unit.start : unit.end])
            breaks = ""
    return "".join(pieces)
