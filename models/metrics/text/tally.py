"""One system's scores row by row, in a form that adds up over any choice of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from models.metrics.text.bleu import bleu, bleu_counts
from models.metrics.text.cider import Cider
from models.metrics.text.diversity import distinct, novelty
from models.metrics.text.keeping import Share
from models.metrics.text.ngrams import plain_words
from models.metrics.text.rouge import rouge_l, rouge_n
from models.metrics.uncertainty import resampled_sums

if TYPE_CHECKING:
    from models.metrics.bertscore import BertScorer


class Golds:
    """Each row's references, of which it has at least one. `cider` may have weights from others."""

    def __init__(self, texts: Sequence[Sequence[str]], cider: Cider | None = None) -> None:
        self.texts, self.cider = texts, cider or Cider(texts)
        self.words = [[plain_words(text) for text in row] for row in texts]

    def bertscores(
        self, systems: Sequence[Sequence[str]], scorer: "BertScorer"
    ) -> list[list[float]]:
        """Each system's best for each row. One call scores them all, as they share many texts."""
        rows = [row for texts in systems for row in zip(texts, self.texts, strict=True)]
        pairs = [(text, gold) for text, golds in rows for gold in golds]
        scores = iter(scorer.score([text for text, _ in pairs], [gold for _, gold in pairs]))
        return [[max(islice(scores, len(golds))) for golds in self.texts] for _ in systems]


@dataclass(frozen=True, kw_only=True)
class RowScores:
    #: `bleu_counts`, (rows, 10), by the ending of the scores' names. Empty without golds.
    bleu_counts: dict[str, np.ndarray]
    #: The other scores, each as a `Share` for every row: (rows, 2).
    shares: dict[str, np.ndarray]
    words: list[list[str]]

    def scores(self, rows: np.ndarray, golds: np.ndarray) -> dict[str, np.ndarray]:
        """Each score on `rows`, followed by its value in each bootstrap draw: (1 + draws,)."""
        parts = self.bleu_counts | self.shares
        matrix = np.hstack([part[rows] for part in parts.values()])
        sums = np.vstack([matrix.sum(axis=0), resampled_sums(matrix, golds[rows])])
        edges = np.cumsum([part.shape[1] for part in parts.values()])
        summed = dict(zip(parts, np.hsplit(sums, edges[:-1]), strict=True))
        scores = {
            f"bleu{n}{ending}": bleu(summed[ending], order=n)
            for ending in self.bleu_counts
            for n in (1, 2, 4)
        }
        return scores | {name: _quotients(name, summed[name]) for name in self.shares}

    def by_row(self, name: str) -> np.ndarray:
        """Each row's score; NaN where it has none."""
        return _quotients(name, self.shares[name])

    def distinct(self, rows: np.ndarray) -> dict[str, float]:
        """Apart from `scores`, because a resample repeats rows and so lowers Distinct."""
        return {f"distinct{n}": 100 * distinct((self.words[i] for i in rows), n) for n in (1, 2)}


def tally(
    predictions: Sequence[str],
    golds: Golds | None,
    *,
    sample_words: Sequence[list[str]] | None = None,
    bertscores: Sequence[float] | None = None,
    kept: Sequence[Mapping[str, Share]] = (),
) -> RowScores:
    """`kept` is what each prediction keeps of its hypothesis."""
    words = [plain_words(text) for text in predictions]
    counts = {}
    means: dict[str, Sequence[float]] = {}
    if golds:
        pairs = list(zip(predictions, golds.texts, strict=True))
        lowered = [(ours.lower(), [gold.lower() for gold in row]) for ours, row in pairs]
        for ending, texts in (("", pairs), ("_uncased", lowered)):
            counts[ending] = np.array([bleu_counts(*pair) for pair in texts])
        in_words = list(zip(words, golds.words, strict=True))
        means = {
            "rouge1": [max(rouge_n(ours, gold, 1) for gold in row) for ours, row in in_words],
            "rouge2": [max(rouge_n(ours, gold, 2) for gold in row) for ours, row in in_words],
            "rouge_l": [max(rouge_l(ours, gold) for gold in row) for ours, row in in_words],
            "cider": [golds.cider.score(*pair) for pair in pairs],
            "exact_match": [ours.strip() in map(str.strip, row) for ours, row in pairs],
        }
    if bertscores is not None:
        means["bertscore"] = bertscores
    if sample_words is not None:
        with_samples = list(zip(words, sample_words, strict=True))
        means |= {f"novelty{n}": [novelty(*pair, n) for pair in with_samples] for n in (1, 2)}
    means["words"] = [len(text.split()) for text in predictions]
    shares = {name: _as_shares(np.array(values, dtype=float)) for name, values in means.items()}
    for name in kept[0] if kept else ():
        shares[name] = np.array([row[name] for row in kept], dtype=float)
    return RowScores(bleu_counts=counts, shares=shares, words=words)


def _quotients(name: str, shares: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return (1 if name == "words" else 100) * (shares[:, 0] / shares[:, 1])


def _as_shares(values: np.ndarray) -> np.ndarray:
    """A row whose value is NaN doesn't count."""
    return np.column_stack([np.nan_to_num(values), ~np.isnan(values)])
