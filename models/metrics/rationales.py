"""Scores of rationales under the names of ERASER's scorer, beside baselines that need no model."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from corpora.eraser.rows import Document, RationaleRow, TokenSpan
from corpora.errors import DataError
from corpora.tables.source import HowToRead, Place, as_source
from mixexpl.errors import SettingsError
from models.metrics.eraser.baselines import baseline_selections, pi_that_keeps
from models.metrics.eraser.predictions import Prediction, Rationale, match_predictions
from models.metrics.eraser.ranking import ranking_scores
from models.metrics.eraser.spans import IOU_THRESHOLDS, Selection, span_scores, sparsity, token_mask

_SCORES = (
    "classification_scores",
    "token_prf",
    "rationale_prf",
    "iou_scores",
    "token_soft_metrics",
    "sentence_soft_metrics",
    "sparsity",
)


class _Answer(NamedTuple):
    document: Document
    gold: Sequence[TokenSpan]
    #: None where the predictions leave the document out.
    rationale: Rationale | None


def score_rationales(
    rows: Sequence[RationaleRow],
    predictions: str | Path | Iterable[Mapping[str, Any]] | None,
    *,
    pi: float | None = None,
    iou_thresholds: Sequence[float] = IOU_THRESHOLDS,
    **how: Unpack[HowToRead],
) -> dict[str, Any]:
    """Score a file or mappings in ERASER's prediction format. A score that lacks its field is None.

    The baselines keep ⌈pi · n⌉ of a document's n sentences; by default, as much as the predictions.
    """
    check_pi(pi)
    if not rows:
        raise DataError("There are no rows to score.")
    golds = [(document, row.gold[document.id]) for row in rows for document in row.documents]
    report: dict[str, Any] = dict.fromkeys(_SCORES) | {
        "rows": len(rows),
        "documents": len(golds),
        "documents_without_gold": sum(not spans for _, spans in golds),
        "documents_without_prediction": len(golds),
        "gold_sparsity": sparsity(golds),
    }
    if predictions is not None:
        given = as_source(predictions, **how) if isinstance(predictions, Place) else predictions
        matched = match_predictions(given, rows)
        report |= _prediction_scores(rows, matched, iou_thresholds)
    if pi is None and report["sparsity"]:
        pi = pi_that_keeps(report["sparsity"]["sentences"], [document for document, _ in golds])
    baselines = {
        name: span_scores(selections, iou_thresholds)
        for name, selections in baseline_selections(rows, pi)
    }
    return report | {"pi": pi, "baselines": baselines}


def check_pi(pi: float | None) -> None:
    if pi is not None and not 0 < pi <= 1:
        raise SettingsError(f"--pi is a share, above 0 and at most 1, such as 0.2; not {pi:g}.")


def _prediction_scores(
    rows: Sequence[RationaleRow], predictions: list[Prediction], iou_thresholds: Sequence[float]
) -> dict[str, Any]:
    answers = []
    for row, prediction in zip(rows, predictions, strict=True):
        by_id = {rationale.docid: rationale for rationale in prediction.rationales}
        answers += [_Answer(each, row.gold[each.id], by_id.get(each.id)) for each in row.documents]
    given = [(document, gold, rationale) for document, gold, rationale in answers if rationale]
    scores: dict[str, Any] = {"documents_without_prediction": len(answers) - len(given)}
    if any(rationale.hard_rationale_predictions is not None for _, _, rationale in given):
        selections = [
            Selection(document=document, gold=gold, kept=rationale.spans if rationale else ())
            for document, gold, rationale in answers
        ]
        scores |= span_scores(selections, iou_thresholds)
    if tokens := [
        (token_mask(document, gold), rationale.soft_rationale_predictions)
        for document, gold, rationale in given
        if rationale.soft_rationale_predictions is not None
    ]:
        scores["token_soft_metrics"] = ranking_scores(tokens)
    if sentences := [
        (_sentence_mask(document, gold), rationale.soft_sentence_predictions)
        for document, gold, rationale in given
        if rationale.soft_sentence_predictions is not None
    ]:
        scores["sentence_soft_metrics"] = ranking_scores(sentences)
    if predictions[0].classification is not None:
        from models.metrics.eraser.classification import classification_scores  # A slow import.

        labels = [row.label for row in rows]
        scores["classification_scores"] = classification_scores(labels, predictions)
    return scores


def _sentence_mask(document: Document, gold: Sequence[TokenSpan]) -> list[bool]:
    mask = token_mask(document, gold)
    return [1 in mask[start:end] for start, end in document.sentence_spans]
