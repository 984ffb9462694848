"""The samples here are model-written."""

import json
import math
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from sklearn import metrics
from typer.testing import CliRunner

from corpora.eraser import read_eraser
from corpora.eraser.rows import Document, RationaleRow, TokenSpan
from corpora.errors import DataError
from models.commands import app
from models.metrics.eraser.baselines import sentences_to_keep
from models.metrics.eraser.ranking import ranking_scores
from models.metrics.rationales import score_rationales

CASES = Path(__file__).parent / "eraser_scoring"
FILE = CASES / "predictions.jsonl"
ROWS = read_eraser(CASES, "test")
HARD = "hard_rationale_predictions"


@pytest.fixture
def predictions():
    return [json.loads(line) for line in FILE.read_text().splitlines()]


def flat(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, part in parts for at, leaf in flat(part, (*path, key)).items()}


def ranges(*spans):
    return [{"start_token": start, "end_token": end} for start, end in spans]


def one_row(text, *gold, query=""):
    sentences = tuple(tuple(line.split()) for line in text.splitlines())
    documents = (Document(id="d", sentences=sentences),)
    spans = tuple(TokenSpan(*span) for span in gold)
    return [RationaleRow(id="r", query=query, label="yes", documents=documents, gold={"d": spans})]


def keeping(*spans):
    return [{"annotation_id": "r", "rationales": [{"docid": "d", HARD: ranges(*spans)}]}]


def token_f1(scores):
    return scores["token_prf"]["instance_macro"]["f1"]


def evaluate(*arguments):
    call = ["evaluate", "rationales", "--data", CASES, "--split", "test", *arguments]
    return CliRunner().invoke(app, list(map(str, call)))


def test_every_figure_is_that_of_erasers_scorer():
    expected = json.loads((CASES / "expected_scores.json").read_text())
    report = score_rationales(ROWS, FILE, iou_thresholds=(0.1, 0.5, 0.9))
    ours = flat({key: report[key] for key in expected})
    assert ours == pytest.approx(flat(expected), rel=0, abs=1e-9)


def test_the_order_of_predictions_is_free(predictions):
    assert score_rationales(ROWS, predictions[::-1]) == score_rationales(ROWS, FILE)


@pytest.mark.parametrize("seed", range(10))
def test_areas_with_ties_are_scikit_learns(seed):
    rng = Random(seed)
    gold = [0, 1, *rng.choices([0, 1], k=seed)]
    scores = [rng.randint(-1, 2) / 2 for _ in gold]
    precision, recall, _ = metrics.precision_recall_curve(gold, scores)
    assert ranking_scores([(gold, scores)]) == pytest.approx(
        {
            "auprc": metrics.auc(recall, precision),
            "average_precision": metrics.average_precision_score(gold, scores),
            "roc_auc_score": metrics.roc_auc_score(gold, scores),
        }
    )


def test_absent_fields_give_null_scores(predictions):
    report = score_rationales(one_row("a b", (0, 1)), keeping((0, 1)))
    assert token_f1(report) == 1
    assert report["classification_scores"] is report["token_soft_metrics"] is None

    labels = [{key: p[key] for key in ("annotation_id", "classification")} for p in predictions]
    report = score_rationales(ROWS, labels)
    task = report["classification_scores"]
    assert task["accuracy"] == 0.75
    assert task["sufficiency"] is task["sufficiency_aopc"] is task["aopc_thresholds"] is None
    assert report["token_prf"] is report["sparsity"] is report["pi"] is None
    assert list(report["baselines"]) == ["whole_document"]


def test_keeping_nothing_scores_zero_and_an_empty_document_is_no_error():
    assert token_f1(score_rationales(one_row("a b", (0, 1)), keeping())) == 0
    assert token_f1(score_rationales(one_row(""), keeping())) == 0


def test_an_empty_gold_span_counts_as_missed_for_iou_only():
    report = score_rationales(one_row("a b c", (0, 2), (1, 1)), keeping((0, 2)))
    assert (token_f1(report), report["iou_scores"][0]["macro"]["r"]) == (1, 0.5)


def test_a_document_left_out_keeps_nothing_and_is_counted(predictions):
    predictions[0]["rationales"][0][HARD] = []
    expected = score_rationales(ROWS, predictions)["token_prf"]
    predictions[0]["rationales"] = []
    report = score_rationales(ROWS, predictions)
    assert (report["token_prf"], report["documents_without_prediction"]) == (expected, 1)


def test_an_infinite_divergence_is_null(predictions):
    predictions[0]["classification_scores"] = {"no": 1, "unsure": 0, "yes": 0}
    report = score_rationales(ROWS, predictions)
    assert report["classification_scores"]["sufficiency_kl"] is None
    json.dumps(report, allow_nan=False)


def test_a_label_that_a_small_split_lacks_is_wrong_not_an_error(predictions):
    report = score_rationales([replace(ROWS[0], label="yes")], predictions[:1])
    assert report["classification_scores"]["accuracy"] == 0


def test_sparsity_counts_parts_of_sentences():
    report = score_rationales(one_row("a b\nc d e f g h"), keeping((0, 1)))
    assert report["sparsity"] == {"tokens": 1 / 8, "sentences": 1 / 4}


def test_each_baseline_keeps_its_sentences():
    rows = one_row("a b\nICE floats\nc d\ne f", (2, 4), (6, 7), query="Ice?")
    baselines = score_rationales(rows, None, pi=0.25)["baselines"]
    assert 0 < token_f1(baselines.pop("random")) < 0.8
    assert {name: token_f1(scores) for name, scores in baselines.items()} == pytest.approx(
        {"first_sentences": 0, "last_sentences": 0.4, "word_overlap": 0.8, "whole_document": 6 / 11}
    )


@pytest.mark.parametrize("pi", [0.2, 0.25, 0.4])
def test_baselines_keep_as_much_as_a_model_that_rounds_up(predictions, pi):
    for row, prediction in zip(ROWS, predictions, strict=True):
        for document, rationale in zip(row.documents, prediction["rationales"], strict=True):
            count = math.ceil(pi * len(document.sentences))
            rationale[HARD] = ranges(*document.sentence_spans[:count])
    report = score_rationales(ROWS, predictions)
    assert report["baselines"]["first_sentences"]["token_prf"] == report["token_prf"]


def test_floating_point_adds_no_sentence():
    assert (sentences_to_keep(0.28, 25), sentences_to_keep(0.28, 26)) == (7, 8)


def first(**changes):
    return lambda predictions: predictions[0].update(changes)


def its_rationale(**changes):
    return lambda predictions: predictions[0]["rationales"][0].update(changes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: p.pop(0), "no prediction for 1 of 12 rows, such as '01_exact'"),
        (lambda p: p.append(p[0]), "Prediction 13: row '01_exact' was already"),
        (lambda p: p[0]["rationales"].extend(p[0]["rationales"]), "in rationales twice"),
        (lambda p: p[1]["thresholded_scores"].pop(), "Prediction 2: the thresholds are"),
        (lambda p: p[0]["thresholded_scores"][0].update(threshold=0.1), "a threshold twice"),
        (first(annotation_id="other"), "no row 'other'"),
        (first(classification="NO"), "no label 'NO'; choose from 'no', 'unsure', 'yes'"),
        (first(classification=None), "classification must be a label"),
        (first(classification_scores=None), "needs classification_scores"),
        (first(classification_scores={"no": 3.5}), "less than or equal to 1"),
        (first(classification_scores={"no": 0.2}), "sums to 0.2"),
        (first(sufficiency_classification_scores={"no": 1}), "has other labels"),
        (first(sufficiency_classification_scores=None), "everywhere or nowhere"),
        (its_rationale(docid="soup"), "has no document 'soup'; it has 'ferry'"),
        (its_rationale(**{HARD: ranges((0, 29))}), "out of range"),
        (its_rationale(**{HARD: ranges((-1, 2))}), "out of range"),
        (its_rationale(**{HARD: ranges((3, 2))}), "out of range"),
        (its_rationale(**{HARD: ranges((0, 1.5))}), r"\[0\].end_token: .* integer"),
        (its_rationale(**{HARD: ranges((4, 6), (0, 5))}), "overlap"),
        (its_rationale(**{HARD: None}), "everywhere or nowhere"),
        (its_rationale(soft_rationale_predictions=[0.5]), "1 scores for 28 tokens"),
        (its_rationale(soft_sentence_predictions=[0.5]), "1 scores for 4 sentences"),
        (its_rationale(soft_sentence_predictions=[math.nan] * 4), "finite"),
    ],
)
def test_bad_predictions_are_refused_with_their_cause(predictions, change, message):
    change(predictions)
    with pytest.raises(DataError, match=message):
        score_rationales(ROWS, predictions)


def test_misnamed_fields_are_not_scored_as_null():
    with pytest.raises(DataError, match="nothing to score"):
        score_rationales(ROWS, [{"annotation_id": row.id, "label": "no"} for row in ROWS])


def test_the_command_prints_the_report():
    report = json.loads(evaluate("--predictions", FILE, "--json").stdout)
    assert report == score_rationales(ROWS, FILE)
    assert [iou["threshold"] for iou in report["iou_scores"]] == [0.1, 0.5]
    shown = evaluate("--predictions", FILE).stdout
    assert all(part in shown for part in ("59.42", "75.91", "random", "overlap", "AOPC"))
    assert "prediction" not in evaluate("--pi", 0.5).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Give --predictions"),
        (["--pi", 20], 2, "--pi is a share"),
        (["--pi", 0.2, "--split", "tset"], 2, "choose train, val or test"),
        (["--pi", 0.2, "--data", "[bold]\x1b[2J"], 1, "[bold]\\x1b[2J doesn't exist"),
        (["--predictions", CASES / "test.jsonl", "--split", "val"], 1, "val.jsonl doesn't exist"),
        (["--predictions", CASES / "expected_scores.json"], 1, "no column 'annotation_id'"),
    ],
)
def test_a_failure_is_one_message(arguments, status, message):
    done = evaluate(*arguments)
    assert (done.exit_code, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("name", "pi", "expected"),
    [
        ("movies", 0.4, {"last_sentences": (45.0, 60.1), "whole_document": (45.3, 60.4)}),
        ("fever", 0.2, {"first_sentences": (43.4, 46.8), "word_overlap": (57.6, 63.6)}),
    ],
)
def test_baselines_on_real_test_sets(data_dir, name, pi, expected):
    rows = read_eraser(data_dir / f"eraser/{name}.tar.gz", "test")
    baselines = score_rationales(rows, None, pi=pi)["baselines"]
    for baseline, figures in expected.items():
        scores = baselines[baseline]
        measured = 100 * token_f1(scores), 100 * scores["iou_scores"][0]["macro"]["f1"]
        assert measured == pytest.approx(figures, abs=0.06)
