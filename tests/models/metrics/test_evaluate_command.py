import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from corpora.tables import write_table
from models.commands import app

GOLDS = ["Ice is light so it floats.", "Steel is heavy so it sinks."]
REFINED = {
    "corpus": ["[bold]a\x1b[2J", "b"],
    "task_input": ["Ice?", "Steel?"],
    "task_output": ["floats", "sinks"],
    "explanation": GOLDS,
    "hypothesis": ["Ice is light. It sinks.", "Steel floats."],
    "operations": [["negate", "shuffle"], ["negate"]],
    "prediction": [GOLDS[0], "Steel floats."],
    "status": ["refined", "too-long"],
}


@pytest.fixture
def file(tmp_path):
    def file(columns, name="rows.jsonl"):
        write_table(columns, tmp_path / name)
        return str(tmp_path / name)

    return file


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", "explanations", *arguments])


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.parquet"])
def test_refined_rows_are_scored_as_they_are(file, name):
    report = json.loads(evaluate(file(REFINED, name), "--json", "--no-bertscore").stdout)
    assert (report["exact_match"], report["baselines"]["copy"]["exact_match"]) == (50, 0)
    assert {"copy", "first_sentence", "repeat_sample"} <= set(report["baselines"])
    assert list(report["by_operation"]) == ["negate", "shuffle"]
    assert report["statuses"] == {"refined": 1, "too-long": 1}
    assert "bertscore" not in report


def test_the_authors_columns_are_scored_without_preambles(file):
    hypotheses = [f"Let's explain.<|exp|>{gold}" for gold in GOLDS]
    path = file({"expl_ipt": hypotheses, "expl_opt": GOLDS, "prediction": ["", ""]})
    report = json.loads(evaluate(path, "--json", "--no-bertscore").stdout)
    assert (report["bleu4"], report["baselines"]["copy"]["bleu4"]) == (0, 100)


def test_tables_show_baselines_and_keep_text_as_text(file, tiny_encoder):
    result = evaluate(file(REFINED), "--bertscore-model", tiny_encoder)
    assert result.exit_code == 0
    for text in ("BERTScore", "Novelty-1", "repeat the sample", "[bold]a\\x1b[2J", "too-long 1"):
        assert text in result.stdout


def test_another_system_is_matched_whatever_its_order(file):
    other = file({"reference": GOLDS[::-1], "prediction": GOLDS[::-1]}, "other.csv")
    result = evaluate(file(REFINED), "--against", other, "--json", "--no-bertscore")
    report = json.loads(result.stdout)
    assert report["against"]["exact_match"] == 100
    assert report["comparisons"]["against"]["rouge_l"]["losses"] == 1


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"prediction": ["a"]}, "has 1 rows, but"),
        ({"prediction": ["a", "b"], "reference": [GOLDS[0]] * 2}, "no row left with the same"),
        ({"output": ["a", "b"]}, "no column 'prediction'"),
    ],
)
def test_another_system_must_have_the_same_rows(file, other, message):
    result = evaluate(file(REFINED), "--against", file(other, "other.csv"))
    assert result.exit_code == 1 and message in result.stderr


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"reference": ["a"]}, "no column 'prediction'"),
        ({"prediction": [], "reference": []}, "has no rows"),
        ({"prediction": ["a"], "hypothesis": ["a"], "units": ["all"]}, "must hold a list"),
    ],
)
def test_a_file_that_cannot_be_scored(file, columns, message):
    result = evaluate(file(columns, "rows.csv"))
    assert result.exit_code == 1 and message in result.stderr


def test_a_missing_model_names_the_way_out(file, tmp_path):
    result = evaluate(file(REFINED), "--bertscore-model", str(tmp_path))
    assert result.exit_code == 1 and "--no-bertscore" in result.stderr.partition("Error")[2]


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.parquet"])
def test_labelled_rows_need_no_gold(file, name):
    units = [[{"start": 0, "end": 13, "label": "needless"}], []]
    columns = REFINED | {"explanation": ["", " "], "units": units, "prediction": ["It sinks.", ""]}
    columns["task_output"] = ["light", "sinks"]
    report = json.loads(evaluate(path := file(columns, name), "--json").stdout)
    assert (report["rows"], report["golds"], report["bertscore_settings"]) == (2, 0, None)
    assert (report["needless_dropped"], report["answer_kept"]) == (100, 0)
    assert report["baselines"]["first_units"]["needless_dropped"] == 0
    shown = evaluate(path).stdout
    assert "Needless dropped" in shown and "minus longest units" in shown
    assert "BLEU-4" not in shown and "No row has a `reference`" in shown


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.parquet"])
def test_a_list_of_references_is_several(file, name):
    path = file({"prediction": GOLDS, "reference": [["No.", GOLDS[0]], GOLDS[1:]]}, name)
    report = json.loads(evaluate(path, "--json", "--no-bertscore").stdout)
    assert [report[name] for name in ("bleu4", "rouge_l", "exact_match")] == [100] * 3


def test_without_golds_another_system_is_matched_by_hypothesis(file):
    ours = file({"hypothesis": GOLDS, "prediction": ["", ""]})
    other = file({"hypothesis": GOLDS[::-1], "prediction": GOLDS[::-1]}, "other.csv")
    report = json.loads(evaluate(ours, "--against", other, "--json").stdout)
    assert (report["length"], report["against"]["length"]) == (0, 100)


def test_scoring_without_bertscore_or_without_golds_stays_light(file):
    script = f"""
import sys
from models.commands import app
app(["evaluate", "explanations", {file(REFINED)!r}, "--no-bertscore"], standalone_mode=False)
app(["evaluate", "explanations", {file({"prediction": GOLDS}, "b.csv")!r}], standalone_mode=False)
assert not {{"torch", "transformers", "spacy", "nltk", "datasets"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
