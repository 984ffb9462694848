"""`models extract`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mixexpl.errors import SettingsError
from mixexpl.terminal import printable, reporting, resumable
from models.commands.training import Encoding, Sheet
from models.errors import ModelError


def extract(
    model: Annotated[Path, typer.Argument(help="The folder of a trained Sparse-IB model.")],
    data: Annotated[
        str | None,
        typer.Argument(help="A table with `text` and perhaps `query`, an ERASER set, or demo."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The table with three more columns, or ERASER's format."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of an ERASER set: train, val or test.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A page with the rationales marked.")
    ] = None,
    pi: Annotated[
        float | None, typer.Option(help="The share of a text to keep.", show_default="as trained")
    ] = None,
    text: Annotated[str | None, typer.Option(help="One text, instead of DATA.")] = None,
    query: Annotated[str, typer.Option(help="The question or claim about that text.")] = "",
    text_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's name for `text`.")
    ] = None,
    query_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's name for `query`.")
    ] = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the outputs.")] = False,
) -> None:
    """Predict labels with a trained Sparse-IB model, and show the text that each rests on."""
    from models.common.memory import keep_freed_memory

    keep_freed_memory()
    with reporting(ModelError):
        if data and out and text is None and not query:
            from models.sparse_ib.files import extract_file

            with resumable():
                labels = extract_file(
                    model,
                    data,
                    out,
                    split=split,
                    html=html,
                    pi=pi,
                    text_column=text_column,
                    query_column=query_column,
                    encoding=encoding,
                    sheet=sheet,
                    overwrite=overwrite,
                    progress=True,
                )
            assert isinstance(labels, Counter)
            counts = ", ".join(f"{n:,} {label or 'blank'}" for label, n in labels.most_common())
            print(printable(f"Wrote {labels.total():,} rows to {out}: {counts}."))
        elif text and text.strip() and not (data or out or html or split):
            from models.sparse_ib.extractor import Extractor

            result = Extractor(model, pi=pi)(text, query)
            print(printable(f"{result.label} ({max(result.probabilities.values()):.0%})"))
            for part in result.rationale:
                print(printable(f"  {part.start}-{part.end}  {part.text}"))
        else:
            raise SettingsError("Give DATA and --out, or one text with --text.")
