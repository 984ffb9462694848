"""A report on rationales as tables for the terminal."""

from collections.abc import Iterator

from rich.table import Table
from rich.text import Text

from models.metrics.text.display import Report, figure_text, score_table

_BASELINES = {
    "random": "random",
    "first_sentences": "first sentences",
    "last_sentences": "last sentences",
    "word_overlap": "word overlap",
    "whole_document": "whole document",
}
_MODEL_SCORES = {
    "Task F1, macro": ("classification_scores", "prf", "macro avg", "f1-score"),
    "Task F1, weighted": ("classification_scores", "prf", "weighted avg", "f1-score"),
    "Accuracy": ("classification_scores", "accuracy"),
    "AUPRC, tokens": ("token_soft_metrics", "auprc"),
    "AUPRC, sentences": ("sentence_soft_metrics", "auprc"),
    "Comprehensiveness": ("classification_scores", "comprehensiveness"),
    "Comprehensiveness AOPC": ("classification_scores", "comprehensiveness_aopc"),
    "Sufficiency (lower is better)": ("classification_scores", "sufficiency"),
    "Sufficiency AOPC (lower is better)": ("classification_scores", "sufficiency_aopc"),
}


def report_parts(report: Report) -> Iterator[Table | Text]:
    yield _beside_baselines(report)
    figures = {label: _at(report, path) for label, path in _MODEL_SCORES.items()}
    if any(figure is not None for figure in figures.values()):
        table = score_table("Task, ranking and faithfulness", "prediction")
        for label, figure in figures.items():
            table.add_row(label, _percent(figure))
        yield table
    yield from map(Text, _notes(report))


def _beside_baselines(report: Report) -> Table:
    systems = {"prediction": report} if report["token_prf"] else {}
    systems |= {_BASELINES[name]: scores for name, scores in report["baselines"].items()}
    table = score_table(f"{report['rows']:,} rows; scores are x 100", *systems)
    columns = [_span_figures(scores) for scores in systems.values()]
    for label in columns[0]:
        table.add_row(label, *(_percent(column[label]) for column in columns))
    return table


def _span_figures(scores: Report) -> dict[str, float]:
    tokens = scores["token_prf"]["instance_macro"]
    return {
        "Token F1": tokens["f1"],
        "  precision": tokens["p"],
        "  recall": tokens["r"],
        **{f"IOU F1 at {iou['threshold']}": iou["macro"]["f1"] for iou in scores["iou_scores"]},
        "Tokens kept": scores["sparsity"]["tokens"],
        "Sentences kept": scores["sparsity"]["sentences"],
    }


def _at(report: Report, path: tuple[str, ...]) -> float | None:
    value = report[path[0]]
    return value if value is None or len(path) == 1 else _at(value, path[1:])


def _percent(share: float | None) -> str:
    return figure_text(None if share is None else 100 * share)


def _notes(report: Report) -> Iterator[str]:
    yield f"The gold rationales cover {report['gold_sparsity']['tokens']:.1%} of a document."
    if report["pi"] is None:
        yield "The predictions have no hard rationales. Give --pi for the other baselines."
    else:
        yield f"The sentence baselines are at --pi {report['pi']:g}, rounded up in each document."
    if count := report["documents_without_gold"]:
        yield f"{count:,} of {report['documents']:,} documents have no gold rationale."
    if 0 < (count := report["documents_without_prediction"]) < report["documents"]:
        yield f"{count:,} document(s) have no prediction: they keep nothing, and AUPRC skips them."
