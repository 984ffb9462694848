"""`models train supervised`."""

from pathlib import Path
from typing import Annotated

from models.commands import training
from models.commands.training import files, tuning


def supervised(
    data: Annotated[
        list[str], files("A table with a sample and its `explanation`, a chat log, or a corpus.")
    ],
    out: training.Out = Path("supervised-model"),
    validation: Annotated[list[str] | None, files("Validate on these instead.")] = None,
    exclude: training.Exclude = None,
    preset: training.Preset = "default",
    max_minutes: training.MaxMinutes = None,
    max_steps: training.MaxSteps = None,
    micro_batch_size: training.MicroBatchSize = None,
    seed: training.Seed = 0,
    encoding: training.Encoding = "utf-8",
    sheet: training.Sheet = None,
    backbone: Annotated[str | None, tuning("A causal language model: a name or a folder.")] = None,
    epochs: training.Epochs = None,
    batch_size: training.BatchSize = None,
    learning_rate: training.LearningRate = None,
    patience: training.Patience = None,
) -> None:
    """Train the Supervised baseline, which writes an explanation from the sample alone."""
    training.run_training(
        "supervised",
        data,
        out,
        preset=preset,
        validation=validation or (),
        exclude=exclude or (),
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
