"""Scores of predicted explanations, with gold ones or without, beside baselines."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from corpora.errors import DataError
from corpora.tables.given import given_texts, is_several
from corpora.units import LabelledUnit
from models.metrics.text.baselines import SAME_LENGTH, baseline_predictions
from models.metrics.text.keeping import Original
from models.metrics.text.ngrams import plain_words
from models.metrics.text.tally import Golds, RowScores, tally
from models.metrics.uncertainty import gold_numbers, interval, sign_test

if TYPE_CHECKING:
    from models.metrics.bertscore import BertScorer

Report = dict[str, Any]
Cell = TypeVar("Cell")

#: The scores on which one row can be better than another.
SIGN_TESTED = (
    *("rouge1", "rouge2", "rouge_l", "cider", "bertscore", "exact_match"),
    *("answer_kept", "whole_reason"),
)
_COMPARED = ("against", "copy", "first_sentence", *SAME_LENGTH)
#: The group of rows with no corpus, or no operation.
NO_GROUP = "(none)"


def score_explanations(
    predictions: Sequence[str],
    references: Sequence[str | Sequence[str]] | None = None,
    *,
    samples: Sequence[str] | None = None,
    hypotheses: Sequence[str] | None = None,
    task_outputs: Sequence[str] | None = None,
    units: Sequence[Sequence[LabelledUnit | Mapping[str, Any]]] | None = None,
    corpora: Sequence[str] | None = None,
    operations: Sequence[Sequence[str]] | None = None,
    against: Sequence[str] | None = None,
    bertscorer: "BertScorer | None" = None,
) -> Report:
    """What `models evaluate explanations --json` prints. Every sequence has an item for each row.

    A row may have a list of references. If any row has one, those that don't are counted, and left
    out of every score. `against` is another system's predictions. BERTScore needs a `bertscorer`.
    """
    given = (references, samples, hypotheses, task_outputs, units, corpora, operations, against)
    if len(lengths := {len(each) for each in (predictions, *given) if each is not None}) > 1:
        raise DataError(f"The columns to score have different lengths: {sorted(lengths)}.")
    if not (total := len(predictions)):
        raise DataError("There are no rows to score.")
    if units is not None and hypotheses is None:
        raise DataError("`units` are stretches of `hypotheses`, so give those too.")
    listed = [] if references is None else [_listed(cell) for cell in references]
    with_gold = [row for row, texts in enumerate(listed) if texts]

    def scored(column: Iterable[Cell]) -> list[Cell]:
        cells = list(column)
        return [cells[row] for row in with_gold] if with_gold else cells

    originals = None if hypotheses is None else scored(_originals(hypotheses, task_outputs, units))
    predictions = scored(given_texts(predictions, "predictions"))
    samples = None if samples is None else scored(given_texts(samples, "samples"))
    systems = {"prediction": predictions, **baseline_predictions(predictions, originals, samples)}
    if against is not None:
        systems["against"] = scored(given_texts(against, "against"))
    gold_texts = scored(listed) if with_gold else []
    bertscorer = bertscorer if gold_texts else None
    tallies = _tallies(systems, gold_texts, originals, samples, bertscorer)
    alike = [" ".join(sorted(texts)) for texts in gold_texts] or systems.get("copy", predictions)
    golds = gold_numbers(alike)

    def by_group(labels: Iterable[Iterable[str]]) -> dict[str, Report]:
        return {name: _summary(tallies, rows, golds) for name, rows in _groups(labels).items()}

    return {
        **_summary(tallies, np.arange(len(predictions)), golds),
        "rows_without_reference": total - len(with_gold),
        "comparisons": {
            name: _comparison(tallies["prediction"], tallies[name], golds)
            for name in _COMPARED
            if name in tallies
        },
        "by_corpus": {}
        if corpora is None
        else by_group([name] for name in scored(given_texts(corpora, "corpora"))),
        "by_operation": {} if operations is None else by_group(scored(operations)),
        "bertscore_settings": bertscorer.settings() if bertscorer else None,
    }


def _listed(cell: object) -> list[str]:
    """A row's references that aren't blank."""
    texts = given_texts(cell if is_several(cell) else [cell], "references")
    return [text for text in texts if text.strip()]


def _originals(
    hypotheses: Sequence[str],
    task_outputs: Sequence[str] | None,
    units: Sequence[Sequence[LabelledUnit | Mapping[str, Any]]] | None,
) -> list[Original]:
    hypotheses = given_texts(hypotheses, "hypotheses")
    outputs = given_texts(task_outputs, "task_outputs", count=len(hypotheses))
    if units is None:
        return list(map(Original, hypotheses, outputs))
    labelled = (
        [LabelledUnit.checked(unit, f"units[{row}]") for unit in cell]
        for row, cell in enumerate(units)
    )
    return list(map(Original, hypotheses, outputs, labelled))


def _tallies(
    systems: Mapping[str, Sequence[str]],
    references: Sequence[Sequence[str]],
    originals: Sequence[Original] | None,
    samples: Sequence[str] | None,
    bertscorer: "BertScorer | None",
) -> dict[str, RowScores]:
    golds = Golds(references) if references else None
    bertscores = {}
    if golds and bertscorer:
        # The texts of the baselines of the same length could double the slowest step.
        read = {name: texts for name, texts in systems.items() if name not in SAME_LENGTH}
        bertscores = dict.fromkeys(SAME_LENGTH, [math.nan] * len(references))
        bertscores |= zip(read, golds.bertscores([*read.values()], bertscorer), strict=True)
    sample_words = None if samples is None else [plain_words(sample) for sample in samples]
    kept = list(map(Original.shares, originals or (), zip(*systems.values(), strict=True)))
    return {
        name: tally(
            texts,
            golds,
            sample_words=sample_words,
            bertscores=bertscores.get(name),
            kept=[row[number] for row in kept],
        )
        for number, (name, texts) in enumerate(systems.items())
    }


def _groups(labels: Iterable[Iterable[str]]) -> dict[str, np.ndarray]:
    """The rows that have each label."""
    groups = defaultdict(list)
    for row, names in enumerate(labels):
        for name in set(filter(None, names)) or [NO_GROUP]:
            groups[name].append(row)
    return {name: np.array(groups[name]) for name in sorted(groups)}


def _summary(tallies: Mapping[str, RowScores], rows: np.ndarray, golds: np.ndarray) -> Report:
    systems = {name: _system_scores(each, rows, golds) for name, each in tallies.items()}
    different = len(set(golds[rows])) if tallies["prediction"].bleu_counts else 0
    summary = {"rows": len(rows), "golds": different, **systems.pop("prediction")}
    if "against" in systems:
        summary["against"] = systems.pop("against")
    return {**summary, "baselines": systems}


def _system_scores(system: RowScores, rows: np.ndarray, golds: np.ndarray) -> Report:
    scores = system.scores(rows, golds)
    values = {name: draws[0] for name, draws in scores.items()} | system.distinct(rows)
    return {
        **{name: _number(value) for name, value in values.items()},
        "intervals": {name: interval(draws[1:]) for name, draws in scores.items()},
    }


def _comparison(ours: RowScores, theirs: RowScores, golds: np.ndarray) -> Report:
    rows = np.arange(len(golds))
    their_scores = theirs.scores(rows, golds)
    comparison: Report = {}
    for name, draws in ours.scores(rows, golds).items():
        gains = draws - their_scores[name]
        comparison[name] = {"difference": _number(gains[0]), "interval": interval(gains[1:])}
        if name in SIGN_TESTED and not math.isnan(gains[0]):
            differences = ours.by_row(name) - theirs.by_row(name)
            counted = ~np.isnan(differences)
            comparison[name] |= sign_test(differences[counted], golds[counted])
    return comparison


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
