"""From the model's probabilities to the units that stay."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from models.editor.passage import Passage
from models.editor.rules import Rules

#: What dropping a word gains, if it is optional and if it is needless, where a needed one costs 1.
_OPTIONAL_GAIN, _NEEDLESS_GAIN = 0.2, 3.5
#: Where few words are expected to be needed, any unit may be the whole reason. The cost doubles at
#: this many, and rises no further below the second number.
_SHORT_REASON_WORDS, _LEAST_WORDS = 24, 10


def odds_against(passage: Passage, chances: Sequence[Sequence[float]]) -> list[float]:
    """For each unit, the log of what dropping it is expected to gain over what that would cost."""
    reason = sum(size * row[0] for size, row in zip(passage.sizes, chances, strict=True))
    stakes = 1 + (_SHORT_REASON_WORDS / max(reason, _LEAST_WORDS)) ** 2
    return [
        math.log(_OPTIONAL_GAIN * optional + _NEEDLESS_GAIN * needless + 1e-9)
        - math.log(stakes * needed + 1e-9)
        for needed, optional, needless in chances
    ]


def choose(
    passage: Passage, rules: Rules, odds: Sequence[float], caution: float, share: float | None
) -> set[int]:
    """The units to keep. With a `share`, more go until at most that share of the words is left."""
    ranked = sorted(
        (n for n, against in enumerate(odds) if against <= caution), key=odds.__getitem__
    )

    def is_too_long(count: int) -> bool:
        kept = rules.completed(set(ranked[:count]))
        return sum(passage.sizes[n] for n in kept) > (share or 1) * sum(passage.sizes)

    if share is not None:
        ranked = ranked[: bisect_left(range(1, len(ranked) + 1), True, key=is_too_long)]
    return rules.completed(set(ranked))
