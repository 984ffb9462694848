"""A hypothesis as words to keep or drop."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

from perturb.text.units import split

#: A run of letters and digits, or any other sign, with the space before it.
WORD = re.compile(r"\s*(\w+|\S)")

# What it costs, in nats, to go from keeping to dropping or back. It keeps phrases whole.
SWITCH_COST = 2.0
#: Added to the first sentence's log-odds. A prompted model gives its reason first, while in the
#: training pairs a stray sentence often comes first.
OPENING = 3.0


def folded_words(text: str) -> list[str]:
    return [word.casefold() for word in WORD.findall(text)]


def sentence_numbers(text: str) -> list[int]:
    """For each word, the number of its sentence."""
    ends = [unit.end for unit in split(text)]
    return [bisect_right(ends, word.start(1)) for word in WORD.finditer(text)]


def kept_text(hypothesis: str, keep: Sequence[bool]) -> str:
    words = zip(WORD.finditer(hypothesis), keep, strict=True)
    return "".join(word[0] for word, kept in words if kept).strip()


def choose(odds: Sequence[Sequence[float]], sentences: Sequence[int], caution: float) -> list[bool]:
    """Which words to keep, given for each the log-odds of its sentence, and of itself within it.

    The likeliest sentence is kept in any case.
    """
    wholes = [
        whole + (OPENING if n == 0 else 0) for (whole, _), n in zip(odds, sentences, strict=True)
    ]
    bar = min(-caution, max(wholes))
    keep: list[bool] = []
    for _, group in groupby(range(len(odds)), sentences.__getitem__):
        places = list(group)
        path = [False] * len(places)
        if wholes[places[0]] >= bar:
            path = best_path([odds[place][1] + max(0.0, caution) for place in places])
            path[-1] = any(path)  # What is left of a sentence keeps its stop.
        keep += path
    return keep if any(keep) else [whole >= bar for whole in wholes]


def best_path(log_odds: list[float]) -> list[bool]:
    """The likeliest labels when each switch has a cost, by Viterbi."""
    # `lead` is how far the best path that keeps this word is ahead of the best that drops it.
    leads, lead = [], 0.0
    for odds in log_odds:
        lead = max(-SWITCH_COST, min(SWITCH_COST, lead)) + odds
        leads.append(lead)
    path: list[bool] = []
    for lead in reversed(leads):
        pull = 0.0 if not path else SWITCH_COST if path[-1] else -SWITCH_COST
        path.append(lead + pull > 0)
    return path[::-1]
