"""`mixexpl perturb`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from mixexpl.terminal import printable, reporting, say, split_commas


def perturb(
    texts: Annotated[
        list[str], typer.Argument(metavar="TEXT...", help="They lend one another sentences.")
    ],
    operations: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B", help="Try each of these once, instead of drawing from a recipe."
        ),
    ] = None,
    recipe: Annotated[str, typer.Option(help="paper, rules, llm or a TOML file.")] = "rules",
    seed: Annotated[int, typer.Option(help="Another seed gives other edits.")] = 0,
    as_json: Annotated[
        bool, typer.Option("--json", help="A line for each text, with its edits and skips.")
    ] = False,
) -> None:
    """Damage the texts on the command line."""
    from mixexpl.recipe import load_recipe
    from perturb import Perturber, PerturbError
    from perturb.english import parsing

    parsing.keep_torch_out()
    with reporting(PerturbError):
        loaded = load_recipe(recipe)
        named = [loaded.operation(name) for name in dict.fromkeys(split_commas(operations))]
        for result in Perturber(named or loaded.mix(), seed=seed).many(texts):
            if as_json:
                edits = [asdict(edit) for edit in result.edits]
                print(json.dumps({"text": result.text, "edits": edits, "skipped": result.skipped}))
                continue
            print(printable(result.text), flush=True)
            for edit in result.edits:
                say(f"  {edit.operation}: {edit.before!r} → {edit.after!r}")
            for name, reason in result.skipped.items():
                say(f"  {name} doesn't apply: {reason}")
