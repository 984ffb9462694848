"""`models study`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mixexpl.terminal import printable, reporting, results, say
from models.commands.training import Encoding, Sheet
from models.errors import ModelError

PLOT = "agreement.png"

study = typer.Typer(help="Have people rate explanations, blind.", no_args_is_help=True)


@study.command()
def sheet(
    systems: Annotated[
        list[str],
        typer.Argument(
            metavar="SYSTEM...",
            help="Two or more, each FILE, FILE:COLUMN, or either after NAME=. "
            "The column is `prediction` unless named.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")] = Path("study"),
    raters: Annotated[int, typer.Option(help="Each gets a workbook with all the items.")] = 3,
    items: Annotated[int, typer.Option(help="The most samples to rate, drawn at random.")] = 100,
    preference: Annotated[
        bool, typer.Option("--preference", help="Ask which of two is better, not for five axes.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Seeds the choice of items and their order.")] = 0,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
) -> None:
    """Write a blind, shuffled Excel workbook for each rater, and the key to them."""
    from models.study import make_sheets

    with reporting():
        made = make_sheets(
            systems,
            out,
            raters=raters,
            items=items,
            preference=preference,
            seed=seed,
            encoding=encoding,
            sheet=sheet,
        )
        for note in made.notes:
            say(note)
        print(
            printable(
                f"Wrote {len(made.files):,} workbook(s) to {made.files[0].parent}, each with "
                f"{made.rows_each:,} rows on {made.items:,} items. Keep {made.key} from the raters."
            )
        )


@study.command()
def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The study's folder, with its key.")
    ],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Filled sheets, or folders of them.", show_default="DIR/sheets"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    bertscore: Annotated[bool, typer.Option(help="Compute BERTScore, the slow part.")] = True,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
) -> None:
    """Give means, agreement and sign tests, and plot the automatic metrics against the ratings."""
    from models.study import plot_agreement, read_ratings, summarize
    from models.study.display import report_parts

    with reporting(ModelError):
        ratings = read_ratings(folder, files or (), encoding=encoding, sheet=sheet)
        scorer = None
        if bertscore and any(item.reference for item in ratings.key.items):
            say("Computing BERTScore; --no-bertscore skips it.")
            from models.metrics.bertscore import BertScorer

            scorer = BertScorer()
        summary = summarize(ratings, bertscorer=scorer)
        if as_json:
            print(json.dumps(summary, indent=2))
        else:
            for part in report_parts(summary):
                results.print(part)
        plot_agreement(summary, folder / PLOT)
        say(f"Drew {folder / PLOT}.")
