"""CIDEr-D (Vedantam et al., 2015) on whitespace tokens, as COCO's scorer computes it."""

import math
from collections import Counter
from collections.abc import Sequence

from models.metrics.text.ngrams import Ngrams, ngrams

_ORDERS = (1, 2, 3, 4)
_LENGTH_DEVIATION = 6.0


class Cider:
    """Scores rows from 0 to 10. An n-gram weighs more the fewer of `references` hold it."""

    def __init__(self, references: Sequence[str]) -> None:
        rows_with: Ngrams = Counter()
        for reference in references:
            tokens = reference.split()
            for n in _ORDERS:
                rows_with.update(ngrams(tokens, n).keys())
        self._unseen = math.log(len(references))
        self._rarity = {gram: self._unseen - math.log(rows) for gram, rows in rows_with.items()}

    def score(self, prediction: str, reference: str) -> float:
        predicted, gold = prediction.split(), reference.split()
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
