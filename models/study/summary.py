"""What the ratings say: means, agreement among raters, and sign tests. The item is the unit."""

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from models.metrics.uncertainty import gold_numbers, interval, resampled_sums, sign_test
from models.study.agreement import metric_agreement
from models.study.alpha import ordinal_alpha
from models.study.ratings import Ratings

if TYPE_CHECKING:
    from models.metrics.bertscore import BertScorer

Report = dict[str, Any]


def summarize(ratings: Ratings, *, bertscorer: "BertScorer | None" = None) -> Report:
    """What `models study report --json` prints. There is no BERTScore without a `bertscorer`."""
    key, is_rated = ratings.key, ~np.isnan(ratings.scores)
    # Items with one sample aren't independent, so they are drawn and counted together.
    samples = gold_numbers([item.sample for item in key.items])
    return {
        "kind": "preference" if key.preference else "axes",
        "items": len(key.items),
        "raters": {
            name: {"rated": int(is_rated[..., n].sum()), "asked": is_rated[..., n].size}
            for n, name in enumerate(key.raters)
        },
        **(_preferences if key.preference else _axes)(ratings, samples),
        "metrics": metric_agreement(ratings, samples, bertscorer),
        "notes": ratings.notes,
    }


def _axes(ratings: Ratings, samples: np.ndarray) -> Report:
    key = ratings.key
    # Every system has one question for each item, and the questions are in the items' order.
    scores = {
        system: ratings.scores[:, [system in question.systems for question in key.questions]]
        for system in key.systems
    }

    def by_axis(measure: Any, values: np.ndarray) -> Report:
        return {axis.name: measure(each) for axis, each in zip(key.axes, values, strict=True)}

    def level(values: np.ndarray) -> Report:
        return {**_mean(values, samples), "alpha": ordinal_alpha(values)}

    def gain(values: np.ndarray) -> Report:
        return {**_mean(values, samples), **_signs(values, samples)}

    return {
        "alpha": by_axis(ordinal_alpha, ratings.scores),
        "systems": {system: by_axis(level, values) for system, values in scores.items()},
        "comparisons": [
            {"first": first, "second": second, **by_axis(gain, scores[first] - scores[second])}
            for first, second in combinations(key.systems, 2)
        ],
    }


def _preferences(ratings: Ratings, samples: np.ndarray) -> Report:
    key, comparisons = ratings.key, []
    for first, second in combinations(key.systems, 2):
        asked = [n for n, q in enumerate(key.questions) if q.systems == [first, second]]
        votes, groups = ratings.scores[0, asked], samples[[key.questions[n].item for n in asked]]
        shares = {
            name: _mean(np.where(np.isnan(votes), np.nan, 100 * (votes == score)), groups)
            for name, score in (("first_better", 3), ("tie", 2), ("second_better", 1))
        }
        comparisons.append(
            {
                "first": first,
                "second": second,
                "same_text": len(key.items) - len(asked),
                **shares,
                **_signs(votes - 2, groups),
                "alpha": ordinal_alpha(votes),
            }
        )
    return {"comparisons": comparisons}


def _by_item(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean over raters, and the group, of each rated item. `values`: (items, raters)."""
    is_rated = ~np.isnan(values).all(1)
    return np.nanmean(values[is_rated], axis=1), groups[is_rated]


def _mean(values: np.ndarray, groups: np.ndarray) -> Report:
    means, groups = _by_item(values, groups)
    ends = None
    if len(set(groups)) > 1:
        sums, counts = resampled_sums(np.column_stack([means, np.ones_like(means)]), groups).T
        ends = interval(sums / counts)
    mean = float(means.mean()) if means.size else None
    return {"mean": mean, "interval": ends, "items": len(means)}


def _signs(differences: np.ndarray, groups: np.ndarray) -> Report:
    return sign_test(*_by_item(differences, groups))
