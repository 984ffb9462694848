"""From the model's probabilities to the units that stay."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from models.editor.passage import Passage
from models.editor.rules import Rules

# To lose a needed unit breaks the reason however short it is, and to drop a needless one spares
# the reader a stop. So each counts as its own words and this many more.
_LOSS_WORDS, _GAIN_WORDS = 6, 4
#: What dropping a word gains, if it is optional and if it is needless, where a needed one costs 1.
_OPTIONAL_GAIN, _NEEDLESS_GAIN = 0.35, 3.5
#: In a text shorter than this there is little to gain, and any unit may be the whole reason. The
#: cost doubles at this length, and rises no further below the second.
_SHORT_TEXT_WORDS, _LEAST_WORDS = 45, 15


def odds_against(passage: Passage, chances: Sequence[Sequence[float]]) -> list[float]:
    """For each unit, the log of what dropping it is expected to gain over what that would cost."""
    stakes = 1 + (_SHORT_TEXT_WORDS / max(sum(passage.sizes), _LEAST_WORDS)) ** 2
    odds = []
    for size, (needed, optional, needless) in zip(passage.sizes, chances, strict=True):
        gain = (_OPTIONAL_GAIN * optional + _NEEDLESS_GAIN * needless) * (size + _GAIN_WORDS)
        cost = stakes * needed * (size + _LOSS_WORDS)
        odds.append(math.log((gain + 1e-9) / (cost + 1e-9)))
    return odds


def choose(
    passage: Passage, chances: Sequence[Sequence[float]], caution: float, share: float | None
) -> set[int]:
    """The units to keep. With a `share`, more go until at most that share of the words is left."""
    rules, odds = Rules(passage, chances), odds_against(passage, chances)
    ranked = sorted(
        (n for n, against in enumerate(odds) if against <= caution), key=odds.__getitem__
    )

    def is_too_long(count: int) -> bool:
        kept = rules.completed(set(ranked[:count]))
        return sum(passage.sizes[n] for n in kept) > (share or 1) * sum(passage.sizes)

    if share is not None:
        ranked = ranked[: bisect_left(range(1, len(ranked) + 1), True, key=is_too_long)]
    return rules.completed(set(ranked))
