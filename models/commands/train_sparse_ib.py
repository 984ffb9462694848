"""`models train sparse-ib`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from models.commands import training
from models.commands.training import tuning
from models.sparse_ib.settings import KIND, VARIANTS


def _column(name: str) -> Any:
    return typer.Option(metavar="NAME", help=f"The table's name for `{name}`.")


def sparse_ib(
    data: Annotated[
        list[str],
        typer.Option(
            metavar="PATH_OR_NAME",
            help="An ERASER set (a name, folder or archive), demo, or a table of `text`, `label` "
            "and perhaps `query`. May be repeated for tables.",
        ),
    ],
    out: training.Out = Path("sparse-ib-model"),
    pi: Annotated[
        float | None,
        typer.Option(help="The share of a text to keep.", show_default="the paper's, else 0.2"),
    ] = None,
    variant: Annotated[str, typer.Option(help=f"One of {', '.join(VARIANTS)}.")] = VARIANTS[0],
    rationale_share: Annotated[
        float, typer.Option(help="The share of rows whose gold rationale teaches the explainer.")
    ] = 0.0,
    granularity: Annotated[
        str | None,
        typer.Option(
            help="sentence or word.", show_default="word if most texts are one sentence long"
        ),
    ] = None,
    preset: training.Preset = "default",
    validation: Annotated[list[str] | None, training.files("A table to validate on.")] = None,
    max_minutes: training.MaxMinutes = None,
    max_steps: training.MaxSteps = None,
    micro_batch_size: training.MicroBatchSize = None,
    seed: training.Seed = 0,
    text_column: Annotated[str | None, _column("text")] = None,
    label_column: Annotated[str | None, _column("label")] = None,
    query_column: Annotated[str | None, _column("query")] = None,
    encoding: training.Encoding = "utf-8",
    sheet: training.Sheet = None,
    backbone: Annotated[str | None, tuning("An encoder: a name or a folder.")] = None,
    fine_tune: Annotated[bool | None, tuning("Train two encoders, as the paper does.")] = None,
    sparsity_weight: Annotated[float | None, tuning("β for the KL, or λ for a norm.")] = None,
    epochs: training.Epochs = None,
    batch_size: training.BatchSize = None,
    learning_rate: training.LearningRate = None,
    patience: training.Patience = None,
) -> None:
    """Train Sparse-IB, which picks the sentences that justify a prediction."""
    training.run_training(
        KIND,
        data,
        out,
        pi=pi,
        variant=variant,
        rationale_share=rationale_share,
        granularity=granularity,
        preset=preset,
        validation=validation,
        max_minutes=max_minutes,
        max_steps=max_steps,
        micro_batch_size=micro_batch_size,
        seed=seed,
        text_column=text_column,
        label_column=label_column,
        query_column=query_column,
        encoding=encoding,
        sheet=sheet,
        backbone=backbone,
        fine_tunes=fine_tune,
        sparsity_weight=sparsity_weight,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        patience=patience,
    )
