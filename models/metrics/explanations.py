"""Scores of predicted explanations against gold ones, beside baselines."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from corpora.errors import DataError
from models.metrics.text.baselines import baseline_predictions
from models.metrics.text.cider import Cider
from models.metrics.text.tally import RowScores, tally
from models.metrics.uncertainty import gold_numbers, interval, sign_test

if TYPE_CHECKING:
    from models.metrics.bertscore import BertScorer

Report = dict[str, Any]

#: The scores on which one row can be better than another.
SIGN_TESTED = ("rouge1", "rouge2", "rouge_l", "cider", "bertscore", "exact_match")
#: The group of rows with no corpus, or no operation.
NO_GROUP = "(none)"


def score_explanations(
    predictions: Sequence[str],
    references: Sequence[str],
    *,
    samples: Sequence[str] | None = None,
    hypotheses: Sequence[str] | None = None,
    corpora: Sequence[str] | None = None,
    operations: Sequence[Sequence[str]] | None = None,
    against: Sequence[str] | None = None,
    bertscorer: "BertScorer | None" = None,
) -> Report:
    """What `models evaluate explanations --json` prints. Every sequence has an item for each row.

    `against` is another system's predictions. Rows with a blank reference are counted, and left
    out of every score. There is no BERTScore without a `bertscorer`.
    """
    given = (predictions, references, samples, hypotheses, corpora, operations, against)
    if len(lengths := {len(column) for column in given if column is not None}) > 1:
        raise DataError(f"The columns to score have different lengths: {sorted(lengths)}.")
    kept = [row for row, reference in enumerate(references) if reference.strip()]
    if not kept:
        raise DataError("No row has a reference to score against.")

    systems = {"prediction": predictions, **baseline_predictions(hypotheses, samples)}
    if against is not None:
        systems["against"] = against
    systems = {name: [texts[row] for row in kept] for name, texts in systems.items()}
    gold_texts = [references[row] for row in kept]
    kept_samples = None if samples is None else [samples[row] for row in kept]
    tallies = _tallies(systems, gold_texts, kept_samples, bertscorer)
    golds = gold_numbers(gold_texts)

    def by_group(labels: Iterable[Iterable[str]]) -> dict[str, Report]:
        return {name: _summary(tallies, rows, golds) for name, rows in _groups(labels).items()}

    return {
        **_summary(tallies, np.arange(len(kept)), golds),
        "rows_without_reference": len(references) - len(kept),
        "comparisons": {
            name: _comparison(tallies["prediction"], tallies[name], golds)
            for name in ("against", "copy", "first_sentence")
            if name in tallies
        },
        "by_corpus": {} if corpora is None else by_group([corpora[row]] for row in kept),
        "by_operation": {} if operations is None else by_group(operations[row] for row in kept),
        "bertscore_settings": bertscorer.settings() if bertscorer else None,
    }


def _tallies(
    systems: Mapping[str, Sequence[str]],
    references: Sequence[str],
    samples: Sequence[str] | None,
    bertscorer: "BertScorer | None",
) -> dict[str, RowScores]:
    bertscores = {}
    if bertscorer:
        # One call for all systems, which share the references and many of their texts.
        texts = [text for predictions in systems.values() for text in predictions]
        scores = bertscorer.score(texts, [*references] * len(systems))
        bertscores = dict(
            zip(systems, np.reshape(scores, (len(systems), -1)).tolist(), strict=True)
        )
    cider = Cider(references)
    return {
        name: tally(
            texts, references, cider=cider, samples=samples, bertscores=bertscores.get(name)
        )
        for name, texts in systems.items()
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
    summary = {"rows": len(rows), "golds": len(set(golds[rows])), **systems.pop("prediction")}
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
        if name in SIGN_TESTED:
            comparison[name] |= sign_test(ours.by_row[name] - theirs.by_row[name], golds)
    return comparison


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
