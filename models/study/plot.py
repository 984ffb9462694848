"""The votes in each quarter of each automatic metric, as stacked bars."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mixexpl.storage.files import atomic
from models.study.agreement import METRICS
from models.study.axes import AXES

_COLOURS = ("#d9822b", "#d5d9de", "#2f6db5")


def plot_agreement(report: Mapping[str, Any], path: str | Path) -> None:
    """Draw a report from `summarize`. The file's extension picks the format, such as `.png`."""
    path, metrics = Path(path), report["metrics"]
    if report["kind"] == "preference":
        titles = {"preference": "Preference"}
        votes, unit = ("second is better", "tie", "first is better"), ", first less second"
    else:
        titles = {axis.name: axis.title for axis in AXES}
        votes, unit = ("1 (worst)", "2", "3 (best)"), ""
    size = (2.7 * len(metrics) + 0.6, 2.0 * len(titles) + 0.9)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(titles), len(metrics), sharey=True, squeeze=False)
    for panels, (axis, title) in zip(grid, titles.items(), strict=True):
        panels[0].set_ylabel(f"{title}\n% of votes")
        for panel, (metric, by_axis) in zip(panels, metrics.items(), strict=True):
            _draw(panel, by_axis[axis])
            panel.set_xlabel(METRICS[metric] + unit, fontsize=9)
    patches = [Patch(color=c, label=label) for c, label in zip(_COLOURS, votes, strict=True)]
    figure.legend(handles=patches, loc="outside upper center", ncols=3, frameon=False)
    with atomic(path) as temporary:
        figure.savefig(temporary, format=path.suffix[1:] or "png", dpi=110)


def _draw(panel: Any, agreement: Mapping[str, Any]) -> None:
    bins, rho = agreement["bins"], agreement["spearman"]
    counts = np.array([each["votes"] for each in bins]).reshape(-1, 3)
    shares = 100 * counts / counts.sum(1, keepdims=True)
    for share, top, colour in zip(shares.T, shares.cumsum(1).T, _COLOURS, strict=True):
        panel.bar(range(len(bins)), share, bottom=top - share, color=colour)
    ranges = [f"{each['low']:.1f} to\n{each['high']:.1f}" for each in bins]
    panel.set_xticks(range(len(bins)), ranges, fontsize=7.5)
    panel.set_ylim(0, 100)
    panel.set_title("ρ undefined" if rho is None else f"ρ = {rho:.2f}", fontsize=9)
    panel.spines[["top", "right"]].set_visible(False)
