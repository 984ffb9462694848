"""Choosing among candidates with a trained filter."""

import math
from collections.abc import Iterable
from pathlib import Path

import torch

from corpora.errors import DataError
from corpora.samples import read_samples
from corpora.tables.cells import cell_text
from corpora.tables.given import given_texts, is_frame, is_several
from corpora.tables.source import Frame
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
    def scores(self, sample: str, candidates: Iterable[str]) -> list[float]:
        """Higher is better, among one sample's candidates. An empty one gets minus infinity."""
        [sample] = given_texts([sample], "sample")
        candidates = given_texts(candidates, "candidates")
        # Sorted, so that not even rounding depends on the candidates' order.
        texts = sorted({text for text in candidates if text.strip()})
        found = self._model.score(self._model.features(sample, texts)).tolist() if texts else []
        by_text = dict(zip(texts, found, strict=True))
        return [by_text.get(text, -math.inf) for text in candidates]

    def best(
        self, samples: Iterable[str] | Frame, candidates: Iterable[Iterable[str]] | None = None
    ) -> list[str]:
        """Each sample's best candidate, or "" if it has none.

        A DataFrame or a Dataset, with the columns that `models explain` reads, gives both.
        """
        if is_frame(samples):
            rows = read_samples(samples)
            samples = [sample.text for sample in rows.samples]
            candidates = rows.candidates if candidates is None else candidates
        if candidates is None:
            raise DataError("Give `candidates`, or a table with a column of that name.")
        cells = list(candidates)
        chosen = []
        for row, sample in enumerate(given_texts(samples, "samples", count=len(cells))):
            is_missing = not (is_several(cells[row]) or cell_text(cells[row]))
            texts = [] if is_missing else given_texts(cells[row], f"candidates[{row}]")
            written = [text for text in texts if text.strip()]
            scores = self.scores(sample, written)
            chosen.append(written[scores.index(max(scores))] if written else "")
        return chosen
