"""`models train eib`."""

from pathlib import Path
from typing import Annotated

import typer

from models.commands import training
from models.commands.training import files, tuning


def eib(
    data: Annotated[list[str], files("A built corpus, a table of pairs, or a table with `units`.")],
    out: training.Out = Path("eib-model"),
    validation: Annotated[list[str] | None, files("Validate on these instead.")] = None,
    exclude: training.Exclude = None,
    preset: Annotated[
        str, typer.Option(help="default for the editor, or paper for the paper's generator.")
    ] = "default",
    max_minutes: training.MaxMinutes = None,
    max_steps: training.MaxSteps = None,
    seed: training.Seed = 0,
    encoding: training.Encoding = "utf-8",
    sheet: training.Sheet = None,
    backbone: Annotated[
        str | None, tuning("An encoder, or for the generator a causal model.")
    ] = None,
    epochs: training.Epochs = None,
    batch_size: training.BatchSize = None,
    micro_batch_size: training.MicroBatchSize = None,
    learning_rate: training.LearningRate = None,
    patience: training.Patience = None,
    adapter_only: Annotated[
        bool,
        typer.Option("--adapter-only", help="A small folder, whose backbone is fetched by name."),
    ] = False,
    no_preservation: Annotated[
        bool, typer.Option("--no-preservation", help="The generator, with no V-information term.")
    ] = False,
    no_bottleneck: Annotated[
        bool, typer.Option("--no-bottleneck", help="The generator, with no bottleneck.")
    ] = False,
) -> None:
    """Train a refiner, which makes a poor explanation a short, sufficient one."""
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
        micro_batch_size=micro_batch_size,
        adapter_only=adapter_only or None,
        learning_rate=learning_rate,
        patience=patience,
        preservation_weight=0.0 if no_preservation else None,
        bottleneck=not no_bottleneck,
    )
