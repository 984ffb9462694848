"""Predictions in ERASER's format, checked against the rows that they answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from corpora.eraser.rows import Document, RationaleRow, TokenSpan
from corpora.errors import DataError
from corpora.records import Record
from corpora.tables import read_table
from corpora.tables.source import Source

Probabilities: TypeAlias = dict[str, Annotated[float, Field(ge=0, le=1)]]

#: Enough for probabilities that were rounded to two places.
_SUM_TOLERANCE = 0.05
_DOCUMENT_FIELDS = (
    "hard_rationale_predictions",
    "soft_rationale_predictions",
    "soft_sentence_predictions",
)
_FAITHFULNESS_FIELDS = (
    "comprehensiveness_classification_scores",
    "sufficiency_classification_scores",
)
_ROW_FIELDS = (
    "classification",
    "classification_scores",
    *_FAITHFULNESS_FIELDS,
    "thresholded_scores",
)


class TokenRange(Record):
    start_token: int
    end_token: int


class Rationale(Record):
    docid: str
    hard_rationale_predictions: list[TokenRange] | None = None
    soft_rationale_predictions: list[float] | None = None
    soft_sentence_predictions: list[float] | None = None

    @property
    def spans(self) -> list[TokenSpan]:
        ranges = self.hard_rationale_predictions or ()
        return sorted(TokenSpan(each.start_token, each.end_token) for each in ranges)


class Thresholded(Record):
    threshold: float
    comprehensiveness_classification_scores: Probabilities
    sufficiency_classification_scores: Probabilities


class Prediction(Record):
    annotation_id: str
    rationales: list[Rationale] = Field(default_factory=list)
    classification: str | None = None
    classification_scores: Probabilities | None = None
    comprehensiveness_classification_scores: Probabilities | None = None
    sufficiency_classification_scores: Probabilities | None = None
    thresholded_scores: Annotated[list[Thresholded], Field(min_length=1)] | None = None

    @property
    def thresholds(self) -> list[float]:
        return sorted(step.threshold for step in self.thresholded_scores or ())


def match_predictions(
    source: Source | Iterable[Mapping[str, Any]],
    rows: Sequence[RationaleRow],
) -> list[Prediction]:
    """One prediction for each row, in the rows' order, from a file or from mappings."""
    if isinstance(source, Source):
        name, records = str(source), _read(source)
    else:
        name = "The list of predictions"
        records = ((f"Prediction {number}", record) for number, record in enumerate(source, 1))
    by_id = {row.id: row for row in rows}
    labels = {row.label for row in rows}
    found: dict[str, tuple[str, Prediction]] = {}
    for where, record in records:
        prediction = Prediction.checked(record, where)
        row_id = prediction.annotation_id
        if row_id not in by_id:
            raise DataError(f"{where}: this split has no row {row_id!r}. Check --data and --split.")
        if row_id in found:
            raise DataError(f"{where}: row {row_id!r} was already predicted ({found[row_id][0]}).")
        _check_rationales(prediction, by_id[row_id], where)
        _check_label(prediction, labels, where)
        _check_probabilities(prediction, where)
        found[row_id] = where, prediction
    if missing := [row_id for row_id in by_id if row_id not in found]:
        raise DataError(
            f"{name} has no prediction for {len(missing):,} of {len(rows):,} rows, "
            f"such as {missing[0]!r}."
        )
    _check_alike(list(found.values()), name)
    return [found[row.id][1] for row in rows]


def _read(source: Source) -> Iterator[tuple[str, Mapping[str, Any]]]:
    table = read_table(source, expect=Prediction.model_fields)
    table.require("annotation_id")
    names = {field: table.find(field) for field in Prediction.model_fields}
    columns = {field: table.values(name) for field, name in names.items() if name is not None}
    for row in range(len(table)):
        record = {field: cells[row] for field, cells in columns.items() if cells[row] is not None}
        yield table.where(row), record


def _check_rationales(prediction: Prediction, row: RationaleRow, where: str) -> None:
    documents = {document.id: document for document in row.documents}
    seen = set()
    for rationale in prediction.rationales:
        docid = rationale.docid
        if docid not in documents:
            raise DataError(
                f"{where}: row {row.id!r} has no document {docid!r}; "
                f"it has {', '.join(map(repr, documents))}."
            )
        if docid in seen:
            raise DataError(f"{where}: document {docid!r} is in rationales twice.")
        seen.add(docid)
        _check_fit(rationale, documents[docid], f"{where}, document {docid!r}")


def _check_fit(rationale: Rationale, document: Document, where: str) -> None:
    spans, tokens = rationale.spans, document.token_count
    for start, end in spans:
        if not 0 <= start <= end <= tokens:
            raise DataError(
                f"{where}: the span from {start} to {end} is out of range. "
                f"It needs 0 <= start_token <= end_token <= {tokens}."
            )
    for one, other in pairwise(span for span in spans if span.start < span.end):
        if other.start < one.end:
            raise DataError(
                f"{where}: the spans from {one.start} to {one.end} and from {other.start} to "
                f"{other.end} overlap. Merge them."
            )
    for field, count, unit in [
        ("soft_rationale_predictions", tokens, "tokens"),
        ("soft_sentence_predictions", len(document.sentences), "sentences"),
    ]:
        if (scores := getattr(rationale, field)) is not None and len(scores) != count:
            raise DataError(f"{where}: {field} has {len(scores):,} scores for {count:,} {unit}.")


def _check_label(prediction: Prediction, labels: set[str], where: str) -> None:
    # A small split may lack one of the task's labels. The probabilities then tell it from a typo.
    scored = set(prediction.classification_scores or ())
    known = scored if scored >= labels else labels
    if prediction.classification is not None and prediction.classification not in known:
        raise DataError(
            f"{where}: there is no label {prediction.classification!r}; "
            f"choose from {', '.join(map(repr, sorted(known)))}."
        )


def _check_probabilities(prediction: Prediction, where: str) -> None:
    given = [
        (field, scores)
        for holder in (prediction, *(prediction.thresholded_scores or ()))
        for field in _FAITHFULNESS_FIELDS
        if (scores := getattr(holder, field)) is not None
    ]
    if (full := prediction.classification_scores) is None:
        if given:
            raise DataError(f"{where}: {given[0][0]} needs classification_scores beside it.")
        return
    if prediction.classification not in full:
        raise DataError(f"{where}: classification must be a label of classification_scores.")
    for field, scores in [("classification_scores", full), *given]:
        if scores.keys() != full.keys():
            raise DataError(f"{where}: {field} has other labels than classification_scores.")
        if abs((total := sum(scores.values())) - 1) > _SUM_TOLERANCE:
            raise DataError(f"{where}: {field} sums to {total:.3g}. Give probabilities.")
    if len(set(prediction.thresholds)) < len(prediction.thresholds):
        raise DataError(f"{where}: thresholded_scores has a threshold twice.")


def _check_alike(predictions: list[tuple[str, Prediction]], name: str) -> None:
    """An optional field is in every row or in none, or a score would cover only some."""
    rationales = [
        (f"{where}, document {rationale.docid!r}", rationale)
        for where, prediction in predictions
        for rationale in prediction.rationales
    ]
    present = [_in_all(predictions, field) for field in _ROW_FIELDS]
    present += [_in_all(rationales, field) for field in _DOCUMENT_FIELDS]
    if not any(present):
        raise DataError(
            f"{name} has nothing to score. It needs classification, or rationales with one of "
            f"{', '.join(_DOCUMENT_FIELDS)}."
        )
    thresholds = predictions[0][1].thresholds
    for where, prediction in predictions:
        if prediction.thresholds != thresholds:
            raise DataError(
                f"{where}: the thresholds are {prediction.thresholds}, but the first row's "
                f"are {thresholds}."
            )


def _in_all(records: Sequence[tuple[str, Record]], field: str) -> bool:
    lacking = [where for where, record in records if getattr(record, field) is None]
    if 0 < len(lacking) < len(records):
        raise DataError(f"{lacking[0]}: {field} is missing. Give it everywhere or nowhere.")
    return bool(records) and not lacking
