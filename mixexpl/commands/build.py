"""`mixexpl build`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from corpora.rows import SPLITS
from mixexpl.errors import SettingsError
from mixexpl.storage.manifest import DEFAULT_FOLDER, Manifest
from mixexpl.terminal import printable, reporting, results, resumable, split_commas

EXAMPLES = 3


def _source(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Sources", **settings)


def _own(help: str) -> Any:
    return typer.Option(help=help, metavar="NAME", rich_help_panel="Reading your files")


def build(
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to build.")] = DEFAULT_FOLDER,
    demo: Annotated[bool, _source("--demo", help="Use the small bundled sample.")] = False,
    data_dir: Annotated[
        Path | None, _source(metavar="DIR", help="Local copies of the corpora (MIXEXPL_DATA_DIR).")
    ] = None,
    corpora: Annotated[
        list[str] | None, _source("--corpus", metavar="NAME...", help="Only these of the six.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        _source(
            "--input",
            metavar="FILE...",
            help="Your own tables, folders or globs, or Hub data sets.",
        ),
    ] = None,
    limit: Annotated[
        int | None,
        _source(help="Source rows of each corpus and split. The six default to 1,500 / 200 / 200."),
    ] = None,
    everything: Annotated[bool, _source("--all", help="Use every source row.")] = False,
    explanation_column: Annotated[str | None, _own("The gold text's column.")] = None,
    input_column: Annotated[str | None, _own("The question's or claim's column.")] = None,
    output_column: Annotated[str | None, _own("The answer's or label's column.")] = None,
    split_column: Annotated[str | None, _own("The column of train, validation or test.")] = None,
    id_column: Annotated[str | None, _own("The column of your own ids.")] = None,
    encoding: Annotated[str, _own("The encoding of text files.")] = "utf-8",
    sheet: Annotated[str | None, _own("The sheet of a workbook.")] = None,
    recipe: Annotated[str, typer.Option(help="paper, rules, llm or a TOML file.")] = "paper",
    operations: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Narrow the recipe to these.")
    ] = None,
    variants: Annotated[int, typer.Option(help="Pairs to make from each source row.")] = 1,
    seed: Annotated[int, typer.Option(help="Another seed gives other edits.")] = 0,
    workers: Annotated[int | None, typer.Option(help="Processes; one a core by default.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster's workers.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a build that is in the folder.")
    ] = False,
) -> None:
    """Build a corpus of gold and damaged explanations. Run it again to resume."""
    from corpora.user_source import Columns
    from mixexpl.building import pipeline as building
    from mixexpl.inspecting.plain import print_examples
    from perturb import PerturbError
    from perturb.english import parsing

    parsing.keep_torch_out()
    with reporting(PerturbError):
        if everything and limit is not None:
            raise SettingsError("Give --limit or --all, not both.")
        names, files = _with_further_values(split_commas(corpora), inputs or [], more or [])
        with resumable("Stopped. Finished shards are kept, and the same command resumes."):
            manifest = building.build(
                out,
                demo=demo,
                data_dir=data_dir,
                corpora=names,
                inputs=files,
                columns=Columns(
                    explanation=explanation_column,
                    task_input=input_column,
                    task_output=output_column,
                    split=split_column,
                    id=id_column,
                ),
                encoding=encoding,
                sheet=sheet,
                recipe=recipe,
                operations=split_commas(operations),
                limit="all" if everything else limit,
                variants=variants,
                seed=seed,
                workers=workers,
                scheduler=scheduler,
                overwrite=overwrite,
                progress=True,
            )
        results.print(_summary(manifest))
        print_examples(out, EXAMPLES)
        where = "" if out == DEFAULT_FOLDER else f" {shlex.quote(str(out))}"
        print(
            printable(f"{manifest.rows:,} pairs are in {out}. Browse them: mixexpl inspect{where}")
        )


def _with_further_values(
    names: list[str], files: list[str], more: list[str]
) -> tuple[list[str], list[str]]:
    """In `--corpus a b` and `--input a b`, the parser sees `b` as an argument. Hand it back."""
    from corpora.published.catalog import CORPORA

    if more and not (names or files):
        raise SettingsError(f"Unexpected argument {more[0]!r}. Name it with --input or --out.")
    further = [value for value in more if names and (value in CORPORA or not files)]
    return names + further, files + [value for value in more if value not in further]


def _summary(manifest: Manifest) -> Table:
    table = Table("corpus", box=box.SIMPLE_HEAD, pad_edge=False)
    for split in SPLITS:
        table.add_column(split, justify="right")
    table.add_column("source rows left out")
    for name, tally in manifest.corpora.items():
        reasons = [f"{count:,} {reason}" for reason, count in tally.skipped.most_common()]
        if tally.missing_variants:
            reasons.append(f"{tally.missing_variants:,} variants with no operation")
        counts = (f"{manifest.count(name, split):,}" for split in SPLITS)
        table.add_row(printable(name), *counts, "\n".join(reasons))
    return table
