"""Bootstrap intervals and the sign test. Rows that share a gold count as one observation."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

DRAWS = 1_000


def gold_numbers(references: Sequence[str]) -> np.ndarray:
    """A number for each row, the same for rows with the same gold, whatever the rows' order."""
    golds = [" ".join(reference.split()) for reference in references]
    numbers = {gold: number for number, gold in enumerate(sorted(set(golds)))}
    return np.array([numbers[gold] for gold in golds])


def sum_by_gold(values: np.ndarray, golds: np.ndarray) -> np.ndarray:
    """Shapes: (rows, …) and (rows,) to (different golds, …)."""
    different, index = np.unique(golds, return_inverse=True)
    sums = np.zeros((len(different), *values.shape[1:]))
    np.add.at(sums, index, values)
    return sums


def resampled_sums(values: np.ndarray, golds: np.ndarray) -> np.ndarray:
    """Column sums over golds drawn with replacement. Shapes: (rows, k) to (DRAWS, k).

    The draws depend on `golds` alone, so those of two systems are paired.
    """
    sums = sum_by_gold(values, golds)
    blocks = np.array_split(_times_drawn(len(sums)), 20)
    return np.vstack([block @ sums for block in blocks])


@lru_cache(maxsize=1)  # Every system of a group asks in turn.
def _times_drawn(golds: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    draws = (np.bincount(rng.integers(golds, size=golds), minlength=golds) for _ in range(DRAWS))
    return np.array([counts.astype(np.uint8) for counts in draws])


def interval(draws: np.ndarray) -> list[float] | None:
    """The middle 95% of the draws in which a score is defined."""
    defined = draws[~np.isnan(draws)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if defined.size else None


def sign_test(differences: np.ndarray, golds: np.ndarray) -> dict[str, float]:
    """Two-sided and exact, on the sum of each gold's differences. Ties are left out."""
    from scipy.special import bdtr  # `scipy.stats` takes a second to import.

    signs = np.sign(sum_by_gold(differences, golds).round(9))
    wins, losses = int((signs > 0).sum()), int((signs < 0).sum())
    p_value = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    return {"wins": wins, "losses": losses, "ties": len(signs) - wins - losses, "p_value": p_value}
