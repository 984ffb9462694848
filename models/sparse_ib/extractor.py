"""Running a trained Sparse-IB model: a label, and the rationale that it rests on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from corpora.eraser.rows import RationaleRow
from corpora.errors import DataError
from corpora.labelled import TextColumns, Texts, read_texts
from corpora.tables import source as tables
from corpora.tables.given import given_texts, is_frame
from mixexpl.errors import SettingsError
from mixexpl.terminal import progress_bars
from models.common import checkpoint
from models.common.batching import by_token_count
from models.common.inference import speed_up
from models.common.memory import clear_when_out_of_memory
from models.metrics.rationales import check_pi
from models.sparse_ib import gates
from models.sparse_ib.backbone import Backbone
from models.sparse_ib.encoding import TokenFrame, TokenizedRow, UnitTokenizer
from models.sparse_ib.model import Scored, SparseIb
from models.sparse_ib.reading import chunks
from models.sparse_ib.rows import text_row, word_spans
from models.sparse_ib.settings import KIND, Task
from perturb.runtime.device import choose_device

#: ERASER's shares of a document, for the area over the perturbation curve.
THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.5)
_BATCH_UNITS = 4096


@dataclass(frozen=True)
class Highlight:
    """A kept sentence or word: `text[start:end]`, and the explainer's probability for it."""

    start: int
    end: int
    text: str
    score: float


@dataclass(frozen=True)
class Extraction:
    #: None for a blank text.
    label: str | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    rationale: list[Highlight] = field(default_factory=list)


@dataclass(frozen=True)
class _Verdict:
    example: TokenizedRow
    #: For each unit.
    scores: list[float]
    is_kept: list[float]
    #: From the kept units, and then under each of the masks that test faithfulness.
    probabilities: list[dict[str, float]]

    @property
    def label(self) -> str:
        return max(self.probabilities[0], key=self.probabilities[0].__getitem__)


class Extractor:
    """`pi`, here or in a call, replaces the share of units that the model was trained to keep."""

    def __init__(self, folder: str | Path, *, pi: float | None = None) -> None:
        check_pi(pi)
        task, config, tokenizer = checkpoint.read_description(Path(folder), KIND, Task)
        frame = TokenFrame(tokenizer, config)
        self._task, device = task, choose_device()
        self._model = SparseIb(task, config, frame, pretrained=False)
        checkpoint.read_weights(Path(folder), self._model)
        self._model.place(device).eval()
        for part in list(self._model.modules()):
            if isinstance(part, Backbone):
                speed_up(part, device)
        self._encoder = UnitTokenizer(tokenizer, frame, task)
        self.labels: list[str] = task.labels
        self.pi: float = self._share(pi, task.pi)

    def __call__(self, text: str, query: str = "", *, pi: float | None = None) -> Extraction:
        return self.many([text], [query], pi=pi)[0]

    def many(
        self,
        texts: Iterable[str] | tables.Frame,
        queries: Iterable[str] | None = None,
        *,
        pi: float | None = None,
        progress: bool = False,
    ) -> list[Extraction]:
        """Of texts, or of a DataFrame or a Dataset with `text` and perhaps `query`."""
        if is_frame(texts):
            found = read_texts(tables.as_source(texts), columns=TextColumns())
            texts, queries = found.texts, found.queries if queries is None else queries
        texts = given_texts(texts, "texts")
        queries = given_texts(queries, "queries", count=len(texts))
        if any(text.strip() for text in texts):
            self.require_queries(queries)
        return self._extract(texts, queries, lambda row: f"Text {row + 1}", pi, progress)

    def of_table(self, texts: Texts, *, progress: bool = False) -> list[Extraction]:
        """Of some rows of a table, all of whose queries have passed `require_queries`."""
        return self._extract(texts.texts, texts.queries, texts.table.where, None, progress)

    def eraser(
        self, rows: Sequence[RationaleRow], *, pi: float | None = None, progress: bool = False
    ) -> list[dict[str, Any]]:
        """A record in ERASER's prediction format for each row."""
        self.check_split(rows)
        return self.of_split(rows, pi=pi, progress=progress)

    def of_split(
        self, rows: Sequence[RationaleRow], *, pi: float | None = None, progress: bool = False
    ) -> list[dict[str, Any]]:
        """As `eraser`, of some rows of a split that has passed `check_split`."""
        verdicts = self._judge(rows, pi, probes=True, progress=progress)
        return [_prediction(*pair) for pair in zip(rows, verdicts, strict=True)]

    def check_split(self, rows: Sequence[RationaleRow]) -> None:
        if unknown := {row.label for row in rows}.difference(self.labels):
            raise DataError(
                f"This data has the label {min(unknown)!r}, and the model knows only "
                f"{', '.join(self.labels)}. Check that it was trained for this task."
            )
        if rows:
            self.require_queries(row.query for row in rows)

    def require_queries(self, queries: Iterable[str]) -> None:
        """Some rows may lack a query that the model reads, but not all."""
        if self._task.fixed_query is None and not any(query.strip() for query in queries):
            raise DataError("This model was trained with a query for each text. Give one.")

    def _extract(
        self,
        texts: list[str],
        queries: list[str],
        where: Callable[[int], str],
        pi: float | None,
        progress: bool,
    ) -> list[Extraction]:
        if self._task.variant == "gold":
            raise SettingsError("This model predicts from gold rationales; a raw text has none.")
        rows = {
            number: text_row(where(number), text, query)
            for number, (text, query) in enumerate(zip(texts, queries, strict=True))
            if text.strip()
        }
        verdicts = self._judge(list(rows.values()), pi, probes=False, progress=progress)
        found = dict(zip(rows, verdicts, strict=True))
        return [
            _extraction(text, found[number]) if number in found else Extraction()
            for number, text in enumerate(texts)
        ]

    def _share(self, pi: float | None, otherwise: float) -> float:
        check_pi(pi)
        if pi is not None and not self._task.explains:
            raise SettingsError(f"The {self._task.variant} variant has no explainer to take --pi.")
        return otherwise if pi is None else pi

    def _judge(
        self, rows: Sequence[RationaleRow], pi: float | None, *, probes: bool, progress: bool
    ) -> list[_Verdict]:
        share = self._share(pi, self.pi)
        self._refuse_other_queries(rows)
        examples = self._encoder.examples(rows)
        verdicts: dict[int, _Verdict] = {}
        with (
            progress_bars(show=progress) as bars,
            torch.inference_mode(),
            clear_when_out_of_memory("shorter texts"),
        ):
            bar = bars.add_task("Extracting", total=len(rows))
            for chunk in chunks(examples):
                some = [examples[n] for n in chunk]
                readings = self._model.read(some)
                for batch in by_token_count(list(map(len, some)), tokens=_BATCH_UNITS):
                    scored = self._model.score(
                        [some[n] for n in batch], [readings[n] for n in batch]
                    )
                    judged = self._verdicts(scored, share, probes=probes)
                    verdicts |= {chunk[n]: each for n, each in zip(batch, judged, strict=True)}
                    bars.advance(bar, len(batch))
        return [verdicts[number] for number in range(len(rows))]

    def _verdicts(self, scored: Scored, share: float, *, probes: bool) -> Iterator[_Verdict]:
        kept = self._model.select(scored, share)
        scores = scored.logits.sigmoid() if self._task.explains else kept
        masks: list[Tensor] = [kept]
        if probes:
            is_real = scored.inputs.is_real.float()
            masks.append(is_real - kept)
            for threshold in THRESHOLDS:
                top = gates.top_mask(scores, scored.examples, threshold)
                masks += [top, is_real - top]
        predicted = torch.stack([self._model.predict(scored, mask) for mask in masks], dim=1)
        parts = (scores.tolist(), kept.tolist(), predicted.cpu().double().softmax(-1).tolist())
        for example, own_scores, own_kept, each in zip(scored.examples, *parts, strict=True):
            named = [dict(zip(self.labels, values, strict=True)) for values in each]
            yield _Verdict(example, own_scores[: len(example)], own_kept[: len(example)], named)

    def _refuse_other_queries(self, rows: Sequence[RationaleRow]) -> None:
        fixed, queries = self._task.fixed_query, {row.query.strip() for row in rows}
        if fixed is not None and (others := queries - {"", fixed.strip()}):
            had = f"only the query {fixed!r}" if fixed else "no queries"
            raise DataError(
                f"This model was trained with {had}, so it would ignore {min(others)[:80]!r}. "
                "Leave the queries out."
            )


def _extraction(text: str, verdict: _Verdict) -> Extraction:
    words, rationale = word_spans(text), []
    spans = verdict.example.documents[0].spans
    for (first, last), score, is_kept in zip(spans, verdict.scores, verdict.is_kept, strict=True):
        if is_kept:
            start, end = words[first][0], words[last - 1][1]
            rationale.append(Highlight(start, end, text[start:end], score))
    return Extraction(verdict.label, verdict.probabilities[0], rationale)


def _prediction(row: RationaleRow, verdict: _Verdict) -> dict[str, Any]:
    rationales, units = [], zip(verdict.scores, verdict.is_kept, strict=True)
    for document, own in zip(row.documents, verdict.example.documents, strict=True):
        judged = list(zip(own.spans, units, strict=False))
        soft = [round(p, 6) for span, (p, _) in judged for _ in range(*span)]
        kept = [span for span, (_, is_kept) in judged if is_kept]
        rationales.append(
            {
                "docid": document.id,
                "hard_rationale_predictions": [
                    {"start_token": start, "end_token": end} for start, end in kept
                ],
                "soft_rationale_predictions": soft,
                "soft_sentence_predictions": [
                    max(soft[start:end], default=0.0) for start, end in document.sentence_spans
                ],
            }
        )
    from_kept, from_rest, *steps = verdict.probabilities
    return {
        "annotation_id": row.id,
        "classification": verdict.label,
        "classification_scores": from_kept,
        "rationales": rationales,
        "comprehensiveness_classification_scores": from_rest,
        "sufficiency_classification_scores": from_kept,
        "thresholded_scores": [
            {
                "threshold": threshold,
                "comprehensiveness_classification_scores": rest,
                "sufficiency_classification_scores": top,
            }
            for threshold, top, rest in zip(THRESHOLDS, steps[::2], steps[1::2], strict=True)
        ],
    }
