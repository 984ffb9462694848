"""Choosing among candidates with a trained filter."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch

from models.common import checkpoint
from models.filter.model import FilterModel
from models.filter.settings import KIND, FilterSettings


class Filter:
    """A trained filter. A sample is one text, such as "Why does ice float? The answer is …"."""

    def __init__(self, folder: str | Path) -> None:
        settings, config, tokenizer = checkpoint.read_description(
            Path(folder), KIND, FilterSettings
        )
        self._model = FilterModel(settings, config, tokenizer, pretrained=False)
        checkpoint.read_weights(Path(folder), self._model)
        self._model.eval()

    @torch.no_grad()
    def scores(self, sample: str, candidates: Sequence[str]) -> list[float]:
        """Higher is better, among one sample's candidates. An empty one gets minus infinity."""
        # Sorted, so that not even rounding depends on the candidates' order.
        texts = sorted({text for text in candidates if text.strip()})
        found = self._model.score(self._model.features(sample, texts)).tolist() if texts else []
        by_text = dict(zip(texts, found, strict=True))
        return [by_text.get(text, -math.inf) for text in candidates]

    def best(self, samples: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[str]:
        """Each sample's best candidate, or "" if it has none."""
        chosen = []
        for sample, texts in zip(samples, candidates, strict=True):
            written = [text for text in texts if text.strip()]
            scores = self.scores(sample, written)
            chosen.append(written[scores.index(max(scores))] if written else "")
        return chosen
