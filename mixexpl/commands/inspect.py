"""`mixexpl inspect`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from corpora.tables.source import Source
from mixexpl.errors import SettingsError
from mixexpl.storage.files import refuse_existing
from mixexpl.storage.manifest import DEFAULT_FOLDER
from mixexpl.terminal import reporting, results, say, split_commas

PAGE_PAIRS = 2_000

_FILTERS = "Filters"
_OUTPUT = "Instead of the browser"
_TABLES = "Table files"


def inspect(
    path: Annotated[
        Path, typer.Argument(help="A corpus folder, finished or not, or a table file of pairs.")
    ] = DEFAULT_FOLDER,
    corpus: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Only these corpora.", rich_help_panel=_FILTERS),
    ] = None,
    split: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Only these splits.", rich_help_panel=_FILTERS),
    ] = None,
    operation: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Only pairs with any of these operations, or kinds of a refiner's change.",
            rich_help_panel=_FILTERS,
        ),
    ] = None,
    search: Annotated[
        str, typer.Option(help="Only pairs with this text, in any case.", rich_help_panel=_FILTERS)
    ] = "",
    plain: Annotated[
        bool, typer.Option("--plain", help="Print the pairs.", rich_help_panel=_OUTPUT)
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, a pair a line.", rich_help_panel=_OUTPUT)
    ] = False,
    stats: Annotated[
        bool, typer.Option("--stats", help="Print the statistics.", rich_help_panel=_OUTPUT)
    ] = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one offline web page.", rich_help_panel=_OUTPUT),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help=f"Print the first N pairs. A page samples past N (default {PAGE_PAIRS:,}).",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the page.", rich_help_panel=_OUTPUT)
    ] = False,
    encoding: Annotated[
        str | None, typer.Option(help="If it isn't UTF-8: cp1252, say.", rich_help_panel=_TABLES)
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(help="The sheet of a workbook.", rich_help_panel=_TABLES)
    ] = None,
) -> None:
    """Browse pairs with each edit marked. Through a pipe, print them."""
    from mixexpl.inspecting.filters import PairFilter
    from mixexpl.inspecting.plain import print_pairs, print_statistics
    from mixexpl.inspecting.sources import open_pairs

    with reporting():
        if stats and limit:
            raise SettingsError("--stats counts every pair, so it takes no --limit.")
        if html:
            _check_page(html, overwrite=overwrite, also_prints=plain or as_json or stats)
        wanted = PairFilter(
            corpus=tuple(split_commas(corpus)),
            split=tuple(split_commas(split)),
            operation=tuple(split_commas(operation)),
            search=search,
        )
        pairs = open_pairs(Source(str(path), encoding or "utf-8", sheet))
        pairs.check(wanted)
        if pairs.unfinished:
            say(f"The build in {path} is unfinished: it has {pairs.total:,} pairs so far.")

        if html:
            from mixexpl.inspecting.page import write_page

            shown, matching = write_page(pairs, wanted, html, limit=limit or PAGE_PAIRS)
            if shown < matching:
                say(f"Wrote {html} with a sample of {shown:,} of {matching:,} pairs (see --limit).")
            else:
                say(f"Wrote {html} with {shown:,} pair{'s' * (shown != 1)}.")
        elif stats:
            print_statistics(pairs, wanted, as_json=as_json)
        elif plain or as_json or limit or not _has_screen():
            print_pairs(pairs, wanted, limit=limit, as_json=as_json)
        else:
            from mixexpl.inspecting.browser import Browser

            browser = Browser(pairs, wanted)
            browser.run()
            raise typer.Exit(browser.return_code or 0)


def _has_screen() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and not results.is_dumb_terminal


def _check_page(path: Path, *, overwrite: bool, also_prints: bool) -> None:
    if also_prints:
        raise SettingsError("--html doesn't go with --plain, --json or --stats.")
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise SettingsError(f"--html needs a file name that ends in .html, not {path}.")
    refuse_existing(path, overwrite=overwrite)
