"""Krippendorff's alpha for ordered ratings (Krippendorff, 2011)."""

import numpy as np


def ordinal_alpha(scores: np.ndarray) -> float | None:
    """`scores`: (units, raters), NaN where missing.

    None if no unit was rated twice, or if all the ratings of those that were are the same.
    """
    paired = scores[(~np.isnan(scores)).sum(1) > 1]
    values = np.unique(paired[~np.isnan(paired)])
    if len(values) < 2:
        return None
    counts = (paired[:, :, None] == values).sum(1)
    totals = counts.sum(0)
    # Two values are as far apart as their mean ranks. So a value's pairs with itself count nothing.
    ranks = totals.cumsum() - totals / 2
    distances = (ranks[:, None] - ranks) ** 2
    observed = counts.T @ (counts / (counts.sum(1, keepdims=True) - 1))
    expected = np.outer(totals, totals) / (totals.sum() - 1)
    return float(1 - (observed * distances).sum() / (expected * distances).sum())
