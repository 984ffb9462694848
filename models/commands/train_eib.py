"""`models train eib`."""

from pathlib import Path
from typing import Annotated

import typer

from models.commands import training
from models.commands.training import files, tuning


def eib(
    data: Annotated[list[str], files("A built corpus, or a table of pairs.")],
    out: training.Out = Path("eib-model"),
    validation: Annotated[list[str] | None, files("Validate on these instead.")] = None,
    exclude: Annotated[
        list[str] | None, files("Leave out rows whose gold or sample is in this table.")
    ] = None,
    preset: training.Preset = "paper",
    max_minutes: training.MaxMinutes = None,
    max_steps: training.MaxSteps = None,
    seed: training.Seed = 0,
    encoding: training.Encoding = "utf-8",
    sheet: training.Sheet = None,
    backbone: Annotated[str | None, tuning("A causal language model: a name or a folder.")] = None,
    epochs: training.Epochs = None,
    batch_size: training.BatchSize = None,
    learning_rate: training.LearningRate = None,
    patience: training.Patience = None,
    no_preservation: Annotated[
        bool, typer.Option("--no-preservation", help="Ablation: no V-information term.")
    ] = False,
    no_bottleneck: Annotated[
        bool, typer.Option("--no-bottleneck", help="Ablation: the generator alone.")
    ] = False,
) -> None:
    """Train EIB, which rewrites a poor explanation into a short, sufficient one."""
    training.run_training(
        "eib",
        data,
        out,
        preset=preset,
        validation=validation or (),
        exclude=exclude or (),
        encoding=encoding,
        sheet=sheet,
        max_minutes=max_minutes,
        max_steps=max_steps,
        seed=seed,
        backbone=backbone,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        patience=patience,
        preservation_weight=0.0 if no_preservation else None,
        bottleneck=not no_bottleneck,
    )
