"""Scoring several systems on the same rows."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.pairs import Pairs
from mixexpl.storage.files import atomic
from mixexpl.terminal import say
from models.metrics.explanations import Report, score_explanations


class KeptBertScores:
    """A `BertScorer` that scores no pair twice, in this run or the next."""

    def __init__(self, path: Path) -> None:
        self._path = path
        kept = json.loads(path.read_bytes()) if path.exists() else []
        self._scores = {(prediction, reference): score for prediction, reference, score in kept}

    def score(self, predictions: Sequence[str], references: Sequence[str]) -> list[float]:
        pairs = list(zip(predictions, references, strict=True))
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._scores]:
            from models.metrics.bertscore import BertScorer

            say(f"BERTScore for {len(new):,} pairs")
            self._scores.update(zip(new, BertScorer().score(*zip(*new, strict=True)), strict=True))
            with atomic(self._path) as temporary:
                temporary.write_text(json.dumps([[*p, s] for p, s in self._scores.items()]))
        return [self._scores[pair] for pair in pairs]

    def settings(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Contest:
    rows: Pairs
    #: Each system's explanation of each row.
    systems: Mapping[str, Sequence[str]]
    bertscores: KeptBertScores | None

    def __post_init__(self) -> None:
        if self.bertscores:  # In one call, which embeds each reference once.
            texts = [text for system in self.systems.values() for text in system]
            self.bertscores.score(texts, self.rows.explanation * len(self.systems))

    def scores(self, system: str, against: str | None = None) -> Report:
        return score_explanations(
            self.systems[system],
            self.rows.explanation,
            samples=self.rows.samples(),
            against=self.systems[against] if against else None,
            bertscorer=self.bertscores,
        )
