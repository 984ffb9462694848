"""The task's scores, and how the predicted label depends on the rationale."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.special import entr, rel_entr
from sklearn.metrics import accuracy_score, classification_report

from models.metrics.eraser.predictions import Prediction, Probabilities


def classification_scores(
    labels: Sequence[str], predictions: Sequence[Prediction]
) -> dict[str, Any]:
    predicted = [prediction.classification for prediction in predictions]
    scores = {
        "accuracy": float(accuracy_score(labels, predicted)),
        "prf": classification_report(labels, predicted, output_dict=True, zero_division=0),
        "aopc_thresholds": predictions[0].thresholds or None,
    }
    for name in ("comprehensiveness", "sufficiency"):
        field = f"{name}_classification_scores"
        drop = entropy = kl = points = None
        if getattr(predictions[0], field) is not None:
            changed = [getattr(prediction, field) for prediction in predictions]
            drop = fmean(map(_drop, predictions, changed))
            entropy, kl = _divergences(predictions, changed)
        if predictions[0].thresholded_scores:
            points = np.mean([_curve(each, field) for each in predictions], axis=0).tolist()
        scores |= {
            name: drop,
            f"{name}_entropy": entropy,
            f"{name}_kl": kl,
            f"{name}_aopc": fmean(points) if points else None,
            f"{name}_aopc_points": points,
        }
    return scores


def _drop(prediction: Prediction, changed: Probabilities) -> float:
    """How far the predicted label's probability falls when the input is changed."""
    assert prediction.classification is not None and prediction.classification_scores
    label = prediction.classification
    return prediction.classification_scores[label] - changed[label]


def _curve(prediction: Prediction, field: str) -> list[float]:
    steps = sorted(prediction.thresholded_scores or (), key=lambda step: step.threshold)
    return [_drop(prediction, getattr(step, field)) for step in steps]


def _divergences(
    predictions: Sequence[Prediction], changed: Sequence[Probabilities]
) -> tuple[float, float | None]:
    """The mean fall in entropy, and the mean KL(changed, original) unless it is infinite."""
    falls, divergences = [], []
    for prediction, scores in zip(predictions, changed, strict=True):
        assert prediction.classification_scores
        pairs = np.array([(p, scores[key]) for key, p in prediction.classification_scores.items()])
        before, after = (pairs / pairs.sum(axis=0)).T
        falls.append(entr(before).sum() - entr(after).sum())
        divergences.append(rel_entr(after, before).sum())
    kl = fmean(divergences)
    return fmean(falls), kl if math.isfinite(kl) else None
