"""One system's scores row by row, in a form that adds up over any choice of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.metrics.text.bleu import bleu, bleu_counts
from models.metrics.text.cider import Cider
from models.metrics.text.diversity import distinct, novelty
from models.metrics.text.ngrams import plain_words
from models.metrics.text.rouge import rouge_l, rouge_n
from models.metrics.uncertainty import resampled_sums


@dataclass(frozen=True, kw_only=True)
class RowScores:
    #: `bleu_counts` of the text as it is, and in lower case. Both: (rows, 10).
    cased: np.ndarray
    uncased: np.ndarray
    #: The scores that are a mean over rows. Each: (rows,), NaN where a row has none.
    by_row: dict[str, np.ndarray]
    words: list[list[str]]

    def scores(self, rows: np.ndarray, golds: np.ndarray) -> dict[str, np.ndarray]:
        """Each score on `rows`, followed by its value in each bootstrap draw: (1 + draws,)."""
        means = np.column_stack([values[rows] for values in self.by_row.values()])
        parts = [self.cased[rows], self.uncased[rows], np.nan_to_num(means), ~np.isnan(means)]
        matrix = np.hstack(parts)
        sums = np.vstack([matrix.sum(axis=0), resampled_sums(matrix, golds[rows])])
        edges = np.cumsum([part.shape[1] for part in parts[:-1]])
        cased, uncased, totals, counts = np.hsplit(sums, edges)
        with np.errstate(invalid="ignore"):
            averages = dict(zip(self.by_row, (totals / counts).T, strict=True))
        return {
            **{f"bleu{n}": bleu(cased, order=n) for n in (1, 2, 4)},
            **{f"bleu{n}_uncased": bleu(uncased, order=n) for n in (1, 2, 4)},
            **averages,
        }

    def distinct(self, rows: np.ndarray) -> dict[str, float]:
        """Apart from `scores`, because a resample repeats rows and so lowers Distinct."""
        return {f"distinct{n}": 100 * distinct((self.words[i] for i in rows), n) for n in (1, 2)}


def tally(
    predictions: Sequence[str],
    references: Sequence[str],
    *,
    cider: Cider,
    samples: Sequence[str] | None,
    bertscores: Sequence[float] | None,
) -> RowScores:
    pairs = list(zip(predictions, references, strict=True))
    words = [plain_words(text) for text in predictions]
    word_pairs = list(zip(words, map(plain_words, references), strict=True))
    shares: dict[str, Sequence[float]] = {
        "rouge1": [rouge_n(*pair, 1) for pair in word_pairs],
        "rouge2": [rouge_n(*pair, 2) for pair in word_pairs],
        "rouge_l": [rouge_l(*pair) for pair in word_pairs],
        "cider": [cider.score(*pair) for pair in pairs],
        "exact_match": [ours.strip() == gold.strip() for ours, gold in pairs],
    }
    if bertscores is not None:
        shares["bertscore"] = bertscores
    if samples is not None:
        with_samples = list(zip(words, map(plain_words, samples), strict=True))
        shares |= {f"novelty{n}": [novelty(*pair, n) for pair in with_samples] for n in (1, 2)}
    by_row = {name: 100 * np.array(values, dtype=float) for name, values in shares.items()}
    by_row["words"] = np.array([len(text.split()) for text in predictions], dtype=float)
    return RowScores(
        cased=np.array([bleu_counts(*pair) for pair in pairs]),
        uncased=np.array([bleu_counts(ours.lower(), gold.lower()) for ours, gold in pairs]),
        by_row=by_row,
        words=words,
    )
