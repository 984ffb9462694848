"""`mixexpl verify`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mixexpl.storage.manifest import DEFAULT_FOLDER
from mixexpl.terminal import printable, reporting

SHOWN = 100


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A built corpus.")] = DEFAULT_FOLDER,
    as_json: Annotated[bool, typer.Option("--json", help="Print every problem, as JSON.")] = False,
) -> None:
    """Check a corpus's checksums, edits and splits. Exits with 1 if anything is wrong."""
    from mixexpl import verifying

    with reporting():
        report = verifying.verify(folder)
        if as_json:
            print(json.dumps({"ok": report.ok, **asdict(report)}))
        elif report.ok:
            print(f"OK: {report.rows:,} rows keep every promise, and the checksums match.")
        else:
            for problem in report.problems[:SHOWN]:
                print(printable(f"{problem.where}: {problem.check}: {problem.message}"))
            rest = f" The first {SHOWN} are above; --json lists all." * (
                len(report.problems) > SHOWN
            )
            print(f"FAILED. Problems in {report.rows:,} rows: {len(report.problems):,}.{rest}")
        if not report.ok:
            raise typer.Exit(1)
