"""What the `models train` commands share."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from mixexpl.terminal import printable, reporting, say
from models.errors import ModelError


def files(help: str) -> Any:
    return typer.Option(metavar="PATH", help=f"{help} May be repeated.")


def tuning(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Changing the preset", show_default=False)


Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the model goes.")]
Preset = Annotated[str, typer.Option(help="default, or paper for the paper's settings.")]
MaxMinutes = Annotated[
    float | None, typer.Option(help="A time budget, to which the schedule is fitted.")
]
MaxSteps = Annotated[
    int | None, typer.Option(help="A budget of steps, to which the schedule is fitted.")
]
Seed = Annotated[int, typer.Option(help="Seeds the new weights and the order of rows.")]
Encoding = Annotated[str, typer.Option(help="The encoding of text files.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
Epochs = Annotated[int | None, tuning("The most passes over the rows.")]
BatchSize = Annotated[int | None, tuning("Rows a step.")]
MicroBatchSize = Annotated[
    int | None,
    typer.Option(
        help="Rows read at once. Fewer take less memory, and a run may resume with another number.",
        show_default="by the device",
    ),
]
Exclude = Annotated[
    list[str] | None, files("Leave out rows whose gold or sample is in this corpus or table.")
]
LearningRate = Annotated[
    float | None, tuning("For the backbone, or for the heads if it is frozen.")
]
Patience = Annotated[int | None, tuning("Validations without a gain before stopping.")]


def run_training(kind: str, data: Any, out: Path, **options: Any) -> None:
    from models import train
    from models.common.memory import keep_freed_memory
    from models.training.processes import is_first, number

    keep_freed_memory()
    # Under torchrun each process would warn, wrongly, that it needn't look for unused weights.
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    with reporting(ModelError):
        try:
            outcome = train(kind, data, out, progress=is_first(), **options)
        except KeyboardInterrupt:
            if is_first():
                say("Stopped. The same command resumes from the last checkpoint.")
            raise
        except Exception:
            if not is_first():
                say(f"In process {number()}:")
            raise
        if is_first():
            print(
                f"{outcome.step:,} steps; {outcome.ended}. The model of step {outcome.best_step:,} "
                f"(validation loss {outcome.best_loss:.4g}) is in {printable(str(out))}."
            )
            if outcome.warning:
                say(f"Warning: {outcome.warning}")
