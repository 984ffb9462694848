"""`models refine`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mixexpl.errors import SettingsError
from mixexpl.terminal import printable, reporting, say
from models.baselines.settings import LANGUAGE_MODEL, SUPERVISED
from models.errors import ModelError


def refine(
    model: Annotated[
        Path, typer.Argument(help="The folder of an EIB or Supervised model, or `bottlesum`.")
    ],
    file: Annotated[
        str | None, typer.Argument(help="A table with `hypothesis`, `task_input`, `task_output`.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The same rows, with `prediction` and `status`."),
    ] = None,
    hypothesis: Annotated[
        str | None, typer.Option(help="One explanation, instead of FILE.")
    ] = None,
    task_input: Annotated[str, typer.Option(help="The question or claim that it explains.")] = "",
    task_output: Annotated[str, typer.Option(help="The answer or label that it explains.")] = "",
    caution: Annotated[
        float | None,
        typer.Option(
            help="For EIB. Higher drops fewer words, lower drops more; try -1 to 3.",
        ),
    ] = None,
    language_model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="For BottleSum: a causal model on the Hub or in a folder.",
            show_default=LANGUAGE_MODEL,
        ),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of a text file.")] = "utf-8",
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace --out.")] = False,
) -> None:
    """Rewrite explanations with a trained EIB model, or run one of its baselines."""
    with reporting(ModelError):
        from models.common.memory import keep_freed_memory
        from models.refining import load_refiner, refine_table, refiner_kind

        if refiner_kind(model) == SUPERVISED:
            needed, has_example = "--task-input", bool(task_input)
        else:
            needed, has_example = "--hypothesis", hypothesis is not None
        from_file = file and out and not (hypothesis or task_input or task_output)
        if not from_file and (file or out or not has_example):
            raise SettingsError(f"Give FILE and --out, or one example with {needed}.")
        keep_freed_memory()
        if file and out:
            statuses = refine_table(
                model,
                file,
                out,
                caution=caution,
                language_model=language_model,
                encoding=encoding,
                sheet=sheet,
                overwrite=overwrite,
                progress=True,
            )
            counts = ", ".join(f"{n:,} {status}" for status, n in Counter(statuses).most_common())
            print(printable(f"Wrote {len(statuses):,} rows to {out}: {counts or 'none'}."))
        else:
            refiner = load_refiner(model, caution=caution, language_model=language_model)
            [result] = refiner.many([hypothesis or ""], [task_input], [task_output])
            print(printable(result.prediction))
            if result.status != "refined":
                say(f"Status: {result.status}.")
