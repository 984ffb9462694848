"""CIDEr-D (Vedantam et al., 2015) on whitespace tokens, as COCO's scorer computes it."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from models.metrics.text.ngrams import Ngrams, ngrams

_ORDERS = (1, 2, 3, 4)
_LENGTH_DEVIATION = 6.0


class Cider:
    """Scores rows from 0 to 10. An n-gram weighs more the fewer rows' references hold it."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        rows_with: Ngrams = Counter()
        for row in references:
            golds = [reference.split() for reference in row]
            rows_with.update({gram for gold in golds for n in _ORDERS for gram in ngrams(gold, n)})
        self._unseen = math.log(len(references))
        self._rarity = {gram: self._unseen - math.log(rows) for gram, rows in rows_with.items()}

    def score(self, prediction: str, references: Sequence[str]) -> float:
        return fmean([self._against(prediction.split(), gold.split()) for gold in references])

    def _against(self, predicted: list[str], gold: list[str]) -> float:
        similarity = sum(self._cosine(ngrams(predicted, n), ngrams(gold, n)) for n in _ORDERS)
        penalty = math.exp(-((len(predicted) - len(gold)) ** 2) / (2 * _LENGTH_DEVIATION**2))
        return 10 * penalty * similarity / len(_ORDERS)

    def _cosine(self, predicted: Ngrams, gold: Ngrams) -> float:
        """Clipped, so that saying an n-gram more often than the gold does gains nothing."""
        product = math.fsum(
            min(predicted[gram], gold[gram]) * gold[gram] * self._rarity[gram] ** 2
            for gram in predicted.keys() & gold.keys()
        )
        return product / (self._norm(predicted) * self._norm(gold)) if product else 0.0

    def _norm(self, grams: Ngrams) -> float:
        rarity, unseen = self._rarity.get, self._unseen
        return math.hypot(*[count * rarity(gram, unseen) for gram, count in grams.items()])
