"""`models train filter` and `models evaluate filter`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from mixexpl.terminal import printable, reporting, results
from models.commands import training
from models.commands.training import files, tuning
from models.errors import ModelError

_PUBLISHED = "acceptability"


def filter_(
    data: Annotated[
        list[str] | None,
        files(f"A table or folder of judgements; by default {_PUBLISHED}, the published ones."),
    ] = None,
    out: training.Out = Path("filter-model"),
    preset: Annotated[str, typer.Option(hidden=True)] = "default",
    max_minutes: training.MaxMinutes = None,
    max_steps: training.MaxSteps = None,
    micro_batch_size: training.MicroBatchSize = None,
    seed: training.Seed = 0,
    encoding: training.Encoding = "utf-8",
    sheet: training.Sheet = None,
    backbone: Annotated[str | None, tuning("A causal language model: a name or a folder.")] = None,
    epochs: training.Epochs = None,
    batch_size: training.BatchSize = None,
    learning_rate: Annotated[float | None, tuning("For the linear score.")] = None,
    patience: training.Patience = None,
) -> None:
    """Train a filter, which chooses the candidate explanation that people would accept."""
    training.run_training(
        "filter",
        data or _PUBLISHED,
        out,
        preset=preset,
        encoding=encoding,
        sheet=sheet,
        max_minutes=max_minutes,
        max_steps=max_steps,
        micro_batch_size=micro_batch_size,
        seed=seed,
        backbone=backbone,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        patience=patience,
    )


def evaluate_filter(
    model: Annotated[
        Path | None, typer.Argument(help="A trained filter. Without one, the baselines alone.")
    ] = None,
    data: Annotated[
        list[str] | None,
        files(f"A table or folder of judgements; by default the test sets of {_PUBLISHED}."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    encoding: training.Encoding = "utf-8",
    sheet: training.Sheet = None,
) -> None:
    """Score a filter's choices against people's, beside baselines that need no model."""
    from models.common.memory import keep_freed_memory
    from models.filter.scoring import score_filter

    keep_freed_memory()
    with reporting(ModelError):
        report = score_filter(
            model, data or _PUBLISHED, encoding=encoding, sheet=sheet, progress=True
        )
        if as_json:
            print(json.dumps(report, indent=2))
        else:
            for name, scored in report.items():
                results.print(printable(f"{name}: {scored['items']:,} items"))
                results.print(_table(scored["choosers"]))


def _table(choosers: dict[str, Any]) -> Table:
    table = Table("Choice", "Accepted by all, %", "95% interval")
    for name, figures in choosers.items():
        low, high = figures["interval"]
        table.add_row(name, f"{figures['accepted_by_all']:.1f}", f"{low:.1f} to {high:.1f}")
    return table
