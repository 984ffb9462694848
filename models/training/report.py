"""What a run leaves for people to read: the metrics log, the loss plot and the model card."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mixexpl.storage.files import atomic
from models.common.checkpoint import writing
from models.training.run import WORK, Progress

CARD = "README.md"
METRICS = "metrics.jsonl"
PLOT = "losses.png"
_NOT_LOSSES = ("split", "step", "epoch", "seconds", "learning_rate")


@contextmanager
def _replacing(folder: Path, name: str) -> Iterator[Path]:
    with writing(folder / name), atomic(folder / name, scratch=folder / WORK) as temporary:
        yield temporary


def write_log(folder: Path, progress: Progress) -> None:
    with _replacing(folder, METRICS) as temporary:
        temporary.write_text("".join(json.dumps(line) + "\n" for line in progress.log))


def write_plot(folder: Path, progress: Progress) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:  # As on a GPU image that has only what training needs.
        return

    names = [*{name: 0 for line in progress.log for name in line if name not in _NOT_LOSSES}]
    figure = Figure(figsize=(3.2 * len(names), 3), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        for split, style in (("train", "-"), ("validation", "o-")):
            lines = [line for line in progress.log if line["split"] == split and name in line]
            axes.plot([x["step"] for x in lines], [x[name] for x in lines], style, label=split)
        axes.set(title=name, xlabel="step")
    figure.axes[0].legend()
    with _replacing(folder, PLOT) as temporary:
        figure.savefig(temporary, format="png", dpi=110)


def write_card(folder: Path, about: str, plan: dict[str, Any], progress: Progress) -> None:
    best = progress.best_validation()
    warning = f"**Warning:** {progress.warning}\n\n" if progress.warning else ""
    losses = "\n".join(f"| {n} | {v:.4g} |" for n, v in best.items() if n not in _NOT_LOSSES)
    plot = f"![Losses]({PLOT})\n\n" if (folder / PLOT).is_file() else ""
    with _replacing(folder, CARD) as temporary:
        temporary.write_text(
            f"""---
library_name: mixexpl
---

{about}

{warning}## Training

{progress.step:,} steps in {progress.seconds / 60:.1f} minutes; {progress.ended}. These are the
weights of step {progress.best_step:,}, which had the lowest validation loss.

| On validation | Mean of a row |
|---|---|
{losses}

{plot}```json
{json.dumps(plan, indent=2)}
```
""",
            "utf-8",
        )
