"""`mixexpl export`."""

from pathlib import Path
from typing import Annotated

import typer

from mixexpl.storage.manifest import DEFAULT_FOLDER
from mixexpl.terminal import printable, reporting, results, say, split_commas


def export(
    to: Annotated[
        str, typer.Option(metavar="LAYOUT", help="eib-csv, jsonl, preference or prompt-completion.")
    ],
    out: Annotated[
        str,
        typer.Option(
            metavar="PATH",
            help="A folder gets a file for each split. A name with an extension gets one file, "
            "whose rows name their split.",
        ),
    ],
    folder: Annotated[Path, typer.Argument(help="A built corpus.")] = DEFAULT_FOLDER,
    split: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these splits.")
    ] = None,
    chat: Annotated[
        bool, typer.Option("--chat", help="Write TRL's layouts as messages, for chat models.")
    ] = False,
    verbatim: Annotated[
        bool,
        typer.Option("--verbatim", help="In CSV, put no apostrophe before text like a formula."),
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
) -> None:
    """Write a corpus in the layout that another tool reads."""
    from mixexpl import exporting

    with reporting():
        exported = exporting.export(
            folder,
            to=to,
            out=out,
            splits=split_commas(split),
            chat=chat,
            verbatim=verbatim,
            overwrite=overwrite,
        )
        for path, counts in exported.files.items():
            held = ", ".join(f"{rows:,} {name}" for name, rows in counts.items())
            results.print(printable(f"Wrote {path}: {held} pairs."), soft_wrap=True)
        for note in exported.notes:
            say(note)
