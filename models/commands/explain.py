"""`models explain`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from mixexpl.terminal import printable, reporting, resumable
from models.commands.training import Encoding, Sheet
from models.errors import ModelError
from models.explain.settings import FILTERED_CANDIDATES, Prompting


def _prompts(
    help: str, default: object = None, *, metavar: str | None = None, panel: str = "Prompting"
) -> Any:
    shown = False if default is None else str(default)
    return typer.Option(help=help, show_default=shown, metavar=metavar, rich_help_panel=panel)


def _endpoint(help: str, default: object = None, *, metavar: str | None = None) -> Any:
    return _prompts(help, default, metavar=metavar, panel="Endpoint")


def explain(
    file: Annotated[
        str,
        typer.Argument(
            help="A table with question and answer, with premise, hypothesis and label, or with "
            "task_input and task_output; or a name such as ecqa:test or esnli:validation."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The rows, with each step's text.")],
    prompter: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="A causal or chat model, which writes candidates."),
    ] = None,
    filter: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A trained filter, which chooses one.")
    ] = None,
    refiner: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="default for the bundled model, a folder, a Hub id, or bottlesum."
        ),
    ] = None,
    template: Annotated[
        list[str] | None,
        _prompts(
            "because, why, or your own text with fields such as {question}. May be repeated.",
            "because and why",
        ),
    ] = None,
    candidates: Annotated[
        int | None,
        _prompts(
            "For each row. The first of each template is greedy, and the rest are sampled.",
            f"1, or {FILTERED_CANDIDATES} with --filter",
        ),
    ] = None,
    examples: Annotated[
        str | None, _prompts("Explained samples to show the model first.", metavar="FILE")
    ] = None,
    shots: Annotated[int | None, _prompts("How many of them.", Prompting.shots)] = None,
    max_tokens: Annotated[
        int | None, _prompts("The longest candidate.", Prompting.max_tokens)
    ] = None,
    seed: Annotated[int | None, _prompts("Seeds the sampling.", Prompting.seed)] = None,
    chat: Annotated[
        bool | None,
        _prompts("Ask in a message, or have the model continue the text.", "chat, if it can"),
    ] = None,
    endpoint: Annotated[
        str | None, _endpoint("An OpenAI-compatible server that runs --prompter.", metavar="URL")
    ] = None,
    key_variable: Annotated[
        str | None,
        _endpoint("The environment variable with its key.", Prompting.key_variable, metavar="NAME"),
    ] = None,
    concurrency: Annotated[
        int | None, _endpoint("The most requests at once.", Prompting.concurrency)
    ] = None,
    retries: Annotated[int | None, _endpoint("For each request.", Prompting.retries)] = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace --out.")] = False,
) -> None:
    """Explain answers: prompt a model, filter its candidates, refine the best. Resumable."""
    from models.common.memory import keep_freed_memory
    from models.explain.pipeline import explain_table

    keep_freed_memory()
    with reporting(ModelError):
        with resumable():
            added = explain_table(
                file,
                out,
                prompter=prompter,
                filter=filter,
                refiner=refiner,
                encoding=encoding,
                sheet=sheet,
                overwrite=overwrite,
                progress=True,
                templates=template or None,
                candidates=candidates,
                examples=examples,
                shots=shots,
                max_tokens=max_tokens,
                seed=seed,
                chat=chat,
                endpoint=endpoint,
                key_variable=key_variable,
                concurrency=concurrency,
                retries=retries,
            )
        hypotheses = added["hypothesis"]
        statuses = added.get("status") or ["explained" if t else "empty" for t in hypotheses]
        counts = ", ".join(f"{n:,} {status}" for status, n in Counter(statuses).most_common())
        print(printable(f"Wrote {len(hypotheses):,} rows to {out}: {counts or 'none'}."))
