"""`models refine`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from mixexpl.errors import SettingsError
from mixexpl.terminal import printable, reporting, resumable, say
from models.baselines.settings import LANGUAGE_MODEL, SUPERVISED
from models.commands.training import Encoding, Sheet
from models.editor.settings import CAUTION
from models.errors import ModelError


def refine(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL] FILE",
            help="MODEL is a trained model's folder or Hub id, or `bottlesum`; without one, the "
            "bundled editor. FILE is a table with `hypothesis`, or a chat log.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The same rows, with `prediction`, `status`, `changes`."),
    ] = None,
    hypothesis: Annotated[
        str | None, typer.Option(help="One explanation, instead of FILE.")
    ] = None,
    task_input: Annotated[str, typer.Option(help="The question or claim that it explains.")] = "",
    task_output: Annotated[str, typer.Option(help="The answer or label that it explains.")] = "",
    keep: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Go on until at most this share of the words is left."),
    ] = None,
    caution: Annotated[
        float | None,
        typer.Option(help="Higher drops less, lower drops more.", show_default=str(CAUTION)),
    ] = None,
    language_model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="For BottleSum: a causal model on the Hub or in a folder.",
            show_default=LANGUAGE_MODEL,
        ),
    ] = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace --out.")] = False,
) -> None:
    """Shorten explanations, by deleting what they don't need. Resumable."""
    with reporting(ModelError):
        from models.common.checkpoint import WEIGHTS
        from models.common.memory import keep_freed_memory
        from models.refiner_names import DEFAULT, find_refiner
        from models.refining import load_refiner, refine_table

        names, has_example = names or [], hypothesis is not None or task_input or task_output
        file = names.pop() if names and not has_example else None
        model = names.pop() if names else DEFAULT
        if names or bool(file) != bool(out):
            raise SettingsError("Give FILE and --out, or one example with --hypothesis.")
        if file and Path(file, WEIGHTS).is_file():
            raise SettingsError(f"{file} is a model. Name the FILE to refine after it.")
        options: dict[str, Any] = {
            "caution": caution,
            "keep": keep,
            "language_model": language_model,
        }
        keep_freed_memory()
        if file and out:
            options |= {"encoding": encoding, "sheet": sheet, "overwrite": overwrite}
            with resumable():
                statuses = refine_table(model, file, out, progress=True, **options)
            counts = ", ".join(f"{n:,} {status}" for status, n in Counter(statuses).most_common())
            print(printable(f"Wrote {len(statuses):,} rows to {out}: {counts or 'none'}."))
            return
        is_supervised = find_refiner(model)[0] == SUPERVISED
        if not task_input if is_supervised else hypothesis is None:
            needed = "--task-input" if is_supervised else "--hypothesis"
            raise SettingsError(f"Give FILE and --out, or one example with {needed}.")
        [result] = load_refiner(model, **options).many(
            [hypothesis or ""], [task_input], [task_output]
        )
        print(printable(result.prediction))
        if result.status != "refined":
            say(f"Status: {result.status}.")
