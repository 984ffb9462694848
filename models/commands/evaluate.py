"""`models evaluate`."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from corpora.tables.source import Source
from mixexpl.errors import SettingsError
from mixexpl.terminal import progress_bars, reporting, results, say
from models.errors import ModelError
from models.metrics.text.encoder import DEFAULT_MODEL

evaluate = typer.Typer(help="Score a model's output.", no_args_is_help=True)


@evaluate.command()
def explanations(
    file: Annotated[
        Path, typer.Argument(help="A table with `prediction`, such as refine's output.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    against: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Another system's predictions for the same rows."),
    ] = None,
    bertscore: Annotated[bool, typer.Option(help="Compute BERTScore, the slow part.")] = True,
    bertscore_model: Annotated[
        str, typer.Option(metavar="NAME", help="An encoder on the Hub or in a folder.")
    ] = DEFAULT_MODEL,
    bertscore_layer: Annotated[
        int | None,
        typer.Option(min=1, help="Its layer.", show_default="17 for RoBERTa-large, else the last"),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of text files.")] = "utf-8",
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
) -> None:
    """Score explanations, with gold ones or without, beside baselines that need no model."""
    from corpora.pairs import read_pairs
    from corpora.units import read_units
    from models.metrics.explanations import score_explanations
    from models.metrics.text.display import report_parts
    from models.metrics.text.predictions import matching_predictions, require_predictions

    with reporting(ModelError):
        pairs = read_pairs(source := Source(str(file), encoding, sheet))
        predictions, units = require_predictions(pairs), read_units(pairs)
        references = pairs.references or [[gold] for gold in pairs.explanation or ()]
        bertscore = bertscore and any(gold.strip() for golds in references for gold in golds)
        theirs = None
        if against is not None:
            theirs = matching_predictions(read_pairs(source.at(against)), pairs)

        with progress_bars(show=bertscore) as bars:
            scorer = None
            if bertscore:
                say(f"Loading {bertscore_model} for BERTScore; --no-bertscore skips it.")
                from models.metrics.bertscore import BertScorer

                task = bars.add_task("BERTScore", total=None)
                scorer = BertScorer(
                    bertscore_model,
                    layer=bertscore_layer,
                    progress=lambda done, total: bars.update(task, completed=done, total=total),
                )
            report = score_explanations(
                predictions,
                references or None,
                samples=pairs.samples(),
                hypotheses=pairs.hypothesis,
                task_outputs=pairs.task_output,
                units=units,
                corpora=pairs.corpus,
                operations=pairs.operations,
                against=theirs,
                bertscorer=scorer,
            )
        report["statuses"] = dict(Counter(pairs.status or ()).most_common())
        if as_json:
            print(json.dumps(report, indent=2))
        else:
            for part in report_parts(report):
                results.print(part)


@evaluate.command()
def rationales(
    data: Annotated[
        str,
        typer.Option(
            metavar="PATH_OR_NAME",
            help="An ERASER folder or archive, or movies, fever, multirc, boolq, "
            "evidence_inference, cose or esnli.",
        ),
    ],
    split: Annotated[str, typer.Option(metavar="NAME", help="train, val or test.")],
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Predictions in ERASER's format, one for each row."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    pi: Annotated[
        float | None,
        typer.Option(
            help="The share of sentences that the baselines keep.",
            show_default="as much as the predictions",
        ),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the predictions.")] = "utf-8",
) -> None:
    """Score rationales as ERASER does, beside baselines that need no model."""
    from corpora.eraser import read_eraser
    from corpora.tables.cells import split_named
    from models.metrics.eraser.display import report_parts
    from models.metrics.rationales import check_pi, score_rationales

    with reporting():
        check_pi(pi)
        if split_named(split) is None:
            raise SettingsError(f"There is no split {split!r}; choose train, val or test.")
        if predictions is None and pi is None:
            raise SettingsError("Give --predictions FILE, or --pi for the baselines alone.")
        report = score_rationales(read_eraser(data, split), predictions, pi=pi, encoding=encoding)
        if as_json:
            print(json.dumps(report, indent=2))
        else:
            for part in report_parts(report):
                results.print(part)
