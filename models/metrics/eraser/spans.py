"""Kept spans against gold ones, as ERASER's scorer counts them, and how much they keep."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from corpora.eraser.rows import Document, TokenSpan

IOU_THRESHOLDS = (0.1, 0.5)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What was kept of one document of one row: the unit that macro scores average over."""

    document: Document
    gold: Sequence[TokenSpan]
    #: No two of them overlap.
    kept: Sequence[TokenSpan]


@dataclass(frozen=True)
class _Counts:
    hits: int
    kept: int
    gold: int

    @property
    def precision(self) -> float:
        return self.hits / self.kept if self.kept else 0.0

    @property
    def recall(self) -> float:
        return self.hits / self.gold if self.gold else 0.0


def span_scores(
    selections: Sequence[Selection], iou_thresholds: Sequence[float] = IOU_THRESHOLDS
) -> dict[str, Any]:
    ious = [_best_ious(selection) for selection in selections]
    iou_scores = []
    for threshold in iou_thresholds:
        counts = [
            _Counts(sum(iou >= threshold for iou in best), len(best), len(selection.gold))
            for best, selection in zip(ious, selections, strict=True)
        ]
        precision = _mean(each.precision for each in counts if each.kept)
        recall = _mean(each.recall for each in counts if each.gold)
        iou_scores.append(
            {"threshold": threshold, "micro": _micro(counts), "macro": _prf(precision, recall)}
        )
    return {
        "token_prf": _instance_scores([_token_counts(selection) for selection in selections]),
        "rationale_prf": _instance_scores([_exact_counts(selection) for selection in selections]),
        "iou_scores": iou_scores,
        "sparsity": sparsity([(selection.document, selection.kept) for selection in selections]),
    }


def sparsity(marked: Sequence[tuple[Document, Sequence[TokenSpan]]]) -> dict[str, float]:
    """The mean share of a document that its spans cover. Half a sentence counts as a half."""
    tokens, sentences = [], []
    for document, spans in marked:
        if document.sentences:
            mask = token_mask(document, spans)
            tokens.append(mask.count(1) / len(mask))
            shares = (mask.count(1, a, b) / (b - a) for a, b in document.sentence_spans)
            sentences.append(sum(shares) / len(document.sentences))
    return {"tokens": _mean(tokens), "sentences": _mean(sentences)}


def token_mask(document: Document, spans: Iterable[TokenSpan]) -> bytearray:
    """1 for each token in a span, else 0."""
    mask = bytearray(document.token_count)
    for start, end in spans:
        mask[start:end] = b"\1" * (end - start)
    return mask


def _token_counts(selection: Selection) -> _Counts:
    gold = token_mask(selection.document, selection.gold)
    hits = sum(gold.count(1, start, end) for start, end in selection.kept)
    return _Counts(hits, sum(end - start for start, end in selection.kept), gold.count(1))


def _exact_counts(selection: Selection) -> _Counts:
    kept = set(selection.kept)
    return _Counts(len(kept.intersection(selection.gold)), len(kept), len(selection.gold))


def _best_ious(selection: Selection) -> list[float]:
    """For each kept span, its greatest intersection over union with a gold one."""
    best = dict.fromkeys(selection.kept, 0.0)
    kept = sorted(span for span in best if span.start < span.end)
    ends = [span.end for span in kept]
    for gold in selection.gold:
        for index in range(bisect_right(ends, gold.start), len(kept)):
            span = kept[index]
            if span.start >= gold.end:
                break
            shared = min(span.end, gold.end) - max(span.start, gold.start)
            union = max(span.end, gold.end) - min(span.start, gold.start)
            best[span] = max(best[span], shared / union)
    return list(best.values())


def _instance_scores(counts: list[_Counts]) -> dict[str, dict[str, float]]:
    scores = [_prf(each.precision, each.recall) for each in counts if each.kept or each.gold]
    macro = {key: _mean(score[key] for score in scores) for key in ("p", "r", "f1")}
    return {"instance_micro": _micro(counts), "instance_macro": macro}


def _micro(counts: list[_Counts]) -> dict[str, float]:
    total = _Counts(
        sum(each.hits for each in counts),
        sum(each.kept for each in counts),
        sum(each.gold for each in counts),
    )
    return _prf(total.precision, total.recall)


def _prf(precision: float, recall: float) -> dict[str, float]:
    f1 = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
    return {"p": precision, "r": recall, "f1": f1}


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [0.0])
