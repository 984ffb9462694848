"""How well soft scores rank the gold tokens or sentences of each document first.

The areas are scikit-learn's, from one sort. Its functions cost far more on thousands of short
documents, since each call checks its input.
"""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np


def ranking_scores(
    documents: Iterable[tuple[Sequence[int], Sequence[float]]],
) -> dict[str, float | None]:
    """Means over documents, each given as (1 for a gold unit and else 0, the units' scores)."""
    areas: dict[str, list[float]] = {"auprc": [], "average_precision": [], "roc_auc_score": []}
    for gold, scores in documents:
        if scores:
            for name, area in _areas(np.asarray(gold, dtype=int), np.asarray(scores)).items():
                areas[name].append(area)
    return {name: fmean(values) if values else None for name, values in areas.items()}


def _areas(gold: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    if not gold.any():
        # scikit-learn's curve is then the line from (0, 1) to (1, 0), which ERASER averages in.
        return {"auprc": 0.5}
    order = np.argsort(-scores)
    ranked = scores[order]
    taken = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True)) + 1  # Ties enter together.
    hits = np.cumsum(gold[order])[taken - 1]
    precision = np.append(1.0, hits / taken)
    recall = np.append(0.0, hits / hits[-1])
    areas = {"auprc": _trapezoids(recall, precision)}
    if not gold.all():
        misses = np.append(0, taken - hits)
        areas["average_precision"] = float(np.diff(recall) @ precision[1:])
        areas["roc_auc_score"] = _trapezoids(misses / misses[-1], recall)
    return areas


def _trapezoids(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.diff(x) @ (y[1:] + y[:-1]) / 2)
