import json
import shutil

import pandas as pd
import pytest

import models
from corpora.errors import DataError
from mixexpl.errors import SettingsError
from models.errors import ModelError

CLEAN = "The bridge is made of steel. It stands on four piers."
REPEATED = f"{CLEAN} It stands on four piers."


@pytest.fixture(scope="module")
def refiner(trained):
    return models.Refiner(trained)


def test_rows_come_back_in_order_each_with_a_status(refiner):
    texts = [REPEATED, " ", f"  {CLEAN}\n", "word " * 600, "Café 😀 is open.", "x" * 10**6]
    results = refiner.many(texts, ["Is the bridge strong?"] * 6, ["Yes."] * 6)
    assert [result.prediction for result in results] == [CLEAN, *texts[1:]]
    statuses = ["refined", "empty", "unchanged", "too-long", "unchanged", "too-long"]
    assert [result.status for result in results] == statuses
    assert refiner.many(texts, ["Is the bridge strong?"] * 6, ["Yes."] * 6) == results
    assert refiner.many([]) == []


def test_caution_keeps_more(trained):
    assert models.Refiner(trained, caution=50)(REPEATED).status == "unchanged"


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_a_table_keeps_its_rows_and_columns(trained, tmp_path, suffix):
    (tmp_path / "in.csv").write_text(f"Code;Hypothesis\n007;{REPEATED}\nNA;\n")
    models.refine_table(trained, tmp_path / "in.csv", tmp_path / f"out{suffix}")
    read = {
        ".csv": lambda path: pd.read_csv(path, dtype=str, keep_default_na=False),
        ".jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
        ".parquet": pd.read_parquet,
    }
    assert read[suffix](tmp_path / f"out{suffix}").to_dict("list") == {
        "Code": ["007", "NA"],
        "Hypothesis": [REPEATED, ""],
        "prediction": [CLEAN, ""],
        "status": ["refined", "empty"],
    }


def test_the_output_goes_on_to_inspect_and_evaluate(run, trained, tmp_path):
    row = {"task_ipt": "A claim.<|exp|>Strong?", "task_opt": "Yes.", "expl_opt": CLEAN}
    pd.DataFrame([row | {"expl_ipt": f"Let's explain.<|exp|>{REPEATED}"}]).to_csv(
        tmp_path / "in.csv"
    )
    done = run("models", "refine", trained, "in.csv", "--out", "out.jsonl", cwd=tmp_path)
    assert done.stdout == "Wrote 1 rows to out.jsonl: 1 refined.\n"
    assert "refined" in run("mixexpl", "inspect", "out.jsonl", cwd=tmp_path).stdout
    call = ["evaluate", "explanations", "out.jsonl", "--no-bertscore", "--json"]
    report = json.loads(run("models", *call, cwd=tmp_path).stdout)
    assert (report["exact_match"], report["baselines"]["copy"]["exact_match"]) == (100, 0)
    assert run("models", "refine", trained, "--hypothesis", REPEATED).stdout == f"{CLEAN}\n"


def test_nothing_is_overwritten(trained, tmp_path):
    (tmp_path / "in.csv").write_text("hypothesis,status\nIce is cold.,mine\n")
    with pytest.raises(SettingsError, match="--overwrite"):
        models.refine_table(trained, tmp_path / "in.csv", tmp_path / "in.csv")
    with pytest.raises(DataError, match="has a column 'status'"):
        models.refine_table(trained, tmp_path / "in.csv", tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", "[]", "config.json is damaged"),
        ("config.json", '{"format_version": 3, "kind": "eib"}', "format version 3"),
    ],
)
def test_a_damaged_or_newer_model_is_named(trained, tmp_path, name, content, message):
    folder = shutil.copytree(trained, tmp_path / "model")
    (folder / name).write_text(content)
    with pytest.raises(ModelError, match=message):
        models.Refiner(folder)
