"""How each automatic metric agrees with the ratings, as in the EIB paper's Figure 4."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.stats import rankdata

from models.metrics.text.bleu import bleu
from models.metrics.text.cider import Cider
from models.metrics.text.ngrams import plain_words
from models.metrics.text.tally import Golds, tally
from models.metrics.uncertainty import interval, resampled_sums
from models.study.key import Key
from models.study.ratings import Ratings

if TYPE_CHECKING:
    from models.metrics.bertscore import BertScorer

#: A single short text seldom has a 4-gram of its reference, so BLEU is BLEU-1.
METRICS = {
    "bleu1_uncased": "BLEU-1",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
    "bertscore": "BERTScore",
    "novelty1": "Novelty-1",
    "words": "Words",
}
_WITHOUT_REFERENCE = ("novelty1", "words")
_BINS = 4


def metric_agreement(
    ratings: Ratings, samples: np.ndarray, bertscorer: "BertScorer | None"
) -> dict[str, dict[str, Any]]:
    """For each metric and axis: Spearman's rho, and the votes in each quarter of the metric."""
    key = ratings.key
    groups = samples[[question.item for question in key.questions]]
    return {
        name: {
            axis.name: _agreement(values, scores, groups)
            for axis, scores in zip(key.axes, ratings.scores, strict=True)
        }
        for name, values in _metrics(key, bertscorer).items()
        if not np.isnan(values).all()
    }


def _metrics(key: Key, bertscorer: "BertScorer | None") -> dict[str, np.ndarray]:
    """Each question's score, or in a preference its first text's less its second's."""
    rows = [(text, key.items[q.item]) for q in key.questions for text in key.texts(q)]
    texts = [text for text, _ in rows]
    cider = Cider([item.references for item in key.items])
    golds = Golds([item.references for _, item in rows], cider)
    scored = tally(
        texts,
        golds,
        sample_words=[plain_words(item.sample) for _, item in rows],
        bertscores=golds.bertscores([texts], bertscorer)[0] if bertscorer else None,
    )
    found = {name: scored.by_row(name) for name in scored.shares}
    found["bleu1_uncased"] = bleu(scored.bleu_counts["_uncased"], order=1)
    # A reference itself would get full marks from every metric that reads it.
    is_scorable = np.array([{"", text}.isdisjoint(item.references) for text, item in rows])
    metrics = {
        name: np.where(is_scorable | (name in _WITHOUT_REFERENCE), found[name], np.nan)
        for name in METRICS
        if name in found
    }
    return {n: v[::2] - v[1::2] for n, v in metrics.items()} if key.preference else metrics


def _agreement(values: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    """`values` and `groups`: (questions,). `scores`: (questions, raters)."""
    is_known = ~np.isnan(values) & ~np.isnan(scores).all(1)
    values, scores, groups = values[is_known], scores[is_known], groups[is_known]
    if not len(values):
        return {"spearman": None, "interval": None, "rows": 0, "bins": []}
    x, y = rankdata(values), rankdata(np.nanmean(scores, axis=1))
    terms = np.column_stack([np.ones_like(x), x, y, x * x, y * y, x * y])
    n, sx, sy, sxx, syy, sxy = np.vstack([terms.sum(0), resampled_sums(terms, groups)]).T
    with np.errstate(invalid="ignore", divide="ignore"):
        rho = (n * sxy - sx * sy) / np.sqrt((n * sxx - sx**2) * (n * syy - sy**2))
    rho[~np.isfinite(rho)] = np.nan
    quarter = np.searchsorted(np.quantile(values, np.arange(1, _BINS) / _BINS), values)
    return {
        "spearman": None if np.isnan(rho[0]) else float(rho[0]),
        "interval": interval(rho[1:]) if len(set(groups)) > 1 else None,
        "rows": len(values),
        "bins": [
            {
                "low": float(values[quarter == number].min()),
                "high": float(values[quarter == number].max()),
                "votes": [int((scores[quarter == number] == score).sum()) for score in (1, 2, 3)],
            }
            for number in np.unique(quarter)
        ],
    }
