"""How often people accept a filter's choice, beside choices that need no model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from corpora.errors import DataError
from corpora.published.acceptability import NAME, Judged, judgement_files, read_judgements, read_nll
from corpora.tables.source import HowToRead, Places, as_sources
from mixexpl.terminal import progress_bars
from models.metrics.uncertainty import interval, resampled_sums, sign_test


def score_filter(
    model: str | Path | None,
    data: Places = NAME,
    *,
    progress: bool = False,
    **how: Unpack[HowToRead],
) -> dict[str, Any]:
    """For each test file, each chooser's figures. Without a `model`, the baselines alone."""
    files = {}
    for source in judgement_files(as_sources(data, **how), "test"):
        if not (items := read_judgements(source)):
            raise DataError(f"{source} has no rows.")
        name = source.name if source.path.stem in files else source.path.stem
        files[name] = items, read_nll(source)
    if model is not None:
        from models.filter.ranking import Filter

        trained = Filter(model)
    report = {}
    for name, (items, losses) in files.items():
        scores: dict[str, Sequence[Sequence[float]]] = {}
        if model is not None:
            with progress_bars(show=progress) as bars:
                tracked = bars.track(items, description=name)
                scores["filter"] = [trained.scores(i.sample.text, i.candidates) for i in tracked]
        scores["random"] = [[0] * len(item.candidates) for item in items]
        scores["shortest"] = [[-len(text) for text in item.candidates] for item in items]
        if losses:
            scores["nll"] = [[-loss for loss in row] for row in losses]
        scores["best possible"] = [item.accepted for item in items]
        report[name] = {"items": len(items), "choosers": _figures(items, scores)}
    return report


def _figures(items: list[Judged], scores: dict[str, Sequence[Sequence[float]]]) -> dict[str, Any]:
    hits = {name: np.array([*map(_unanimous, items, rows)]) for name, rows in scores.items()}
    rows = np.arange(len(items))
    figures: dict[str, dict[str, Any]] = {}
    for name, values in hits.items():
        figures[name] = {
            "accepted_by_all": 100 * float(values.mean()),
            "interval": interval(100 * resampled_sums(values, rows) / len(items)),
        }
        if "filter" in hits and name in ("shortest", "nll"):
            figures[name]["filter_against"] = sign_test(hits["filter"] - values, rows)
    return figures


def _unanimous(item: Judged, scores: Sequence[float]) -> float:
    """The chance that everyone accepted the top candidate, if ties are broken at random."""
    written = [n for n, text in enumerate(item.candidates) if text] or [0]
    top = max(scores[n] for n in written)
    return float(np.mean([item.accepted[n] == 1 for n in written if scores[n] == top]))
