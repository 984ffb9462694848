"""The bundled editor, on its real backbone."""

import json
from pathlib import Path

import pandas as pd
import pytest

import models
from corpora.errors import DataError
from mixexpl.errors import SettingsError
from models.refiner_names import BUNDLED
from perturb.text.edits import Edit, replay

CASES = [
    json.loads(line) for line in Path(__file__).with_name("cases.jsonl").open(encoding="utf-8")
]
QUESTION = "Why is the sea salty?"
REASON = "Rivers wash minerals out of rocks, and the salt stays behind when seawater evaporates."
PADDED = f"Great question! {REASON} Let me know if you have any other questions!"


@pytest.fixture(scope="module")
def refiner():
    return models.Refiner()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["task_input"])
def test_known_cases(refiner, case):
    prediction = refiner(case["hypothesis"], case["task_input"]).prediction
    assert [text for text in case["keeps"] if text not in prediction] == []
    assert [text for text in case["drops"] if text in prediction] == []


def test_rows_come_back_in_order_each_with_a_status(refiner):
    german = "Gerne! Flüsse waschen Salze aus dem Gestein. Ich hoffe, das hilft!"
    texts = [PADDED, " ", f"  {REASON}\n", german, "当然！河流把盐带进海里。", "x " * 25_001]
    results = refiner.many(texts, [QUESTION] * 6)
    assert [result.prediction for result in results] == [REASON, *texts[1:]]
    statuses = ["refined", "empty", "unchanged", "not-english", "not-english", "too-long"]
    assert [result.status for result in results] == statuses
    assert [change.operation for change in results[0].changes] == ["needless", "needless"]
    assert refiner.many([]) == []


def test_a_foreign_sentence_in_english_text_stays(refiner):
    french = "Voici une très bonne question, merci beaucoup de me la poser aujourd'hui."
    assert french in refiner(f"{french} {PADDED}", QUESTION).prediction


def test_a_text_of_the_greatest_length_is_read_to_its_end(refiner):
    rows = (f"Day {n} brought {n + 3} mm of rain to the valley." for n in range(1_000))
    text = f"{' '.join(rows)} I hope this helps!"
    assert 45_000 < len(text) <= 50_000
    result = refiner(text, "How much rain fell on each day?")
    assert "I hope" not in result.prediction
    assert replay(text, result.changes) == result.prediction


def test_caution_keeps_more_and_keep_less():
    text = f"{PADDED} Vents on the sea floor add more. Most of it is sodium chloride."
    assert models.Refiner(caution=50)(text, QUESTION).status == "unchanged"
    assert models.Refiner(keep=0.4)(text, QUESTION).prediction == REASON
    with pytest.raises(SettingsError, match="--keep is a share"):
        models.Refiner(keep=50)


def test_frames_and_missing_values(refiner):
    frame = pd.DataFrame({"question": QUESTION, "hypothesis": [PADDED, None]}, index=[7, 9])
    assert [result.prediction for result in refiner.many(frame)] == [REASON, ""]
    assert refiner.many(frame.hypothesis.astype("string"), frame.question) == refiner.many(frame)
    refined = models.refine_table("default", frame)
    assert refined.prediction.to_dict() == {7: REASON, 9: ""}


def test_the_command_needs_no_model_and_its_output_goes_on(run, tmp_path):
    pd.DataFrame({"Code": ["007"], "Question": QUESTION, "Hypothesis": PADDED}).to_csv(
        tmp_path / "in.csv", sep=";", index=False
    )
    done = run("models", "refine", "in.csv", "--out", "out.jsonl", cwd=tmp_path)
    assert done.stdout == "Wrote 1 rows to out.jsonl: 1 refined.\n"
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert (row["Code"], row["prediction"]) == ("007", REASON)
    assert replay(PADDED, [Edit(**change) for change in row["changes"]]) == REASON
    assert "needless" in run("mixexpl", "inspect", "out.jsonl", cwd=tmp_path).stdout
    assert run("models", "refine", "--hypothesis", PADDED).stdout == f"{REASON}\n"


@pytest.mark.parametrize("call", ["", "a.csv", "a b c --out d.csv", "--hypothesis a --out b.csv"])
def test_a_wrong_call_is_told_what_to_give(run, call):
    done = run("models", "refine", *call.split())
    assert (done.returncode, "Give FILE and --out" in done.stderr) == (2, True)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "in.csv").write_text("hypothesis,status\nIce is cold.,mine\n")
    with pytest.raises(SettingsError, match="--overwrite"):
        models.refine_table("default", tmp_path / "in.csv", tmp_path / "in.csv")
    with pytest.raises(DataError, match="has a column 'status'"):
        models.refine_table("default", tmp_path / "in.csv", tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_hub_id_is_fetched_but_not_a_mistyped_path(monkeypatch, tmp_path):
    asked = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "models.refiner_names.locate", lambda name, **_: asked.append(name) or BUNDLED
    )
    assert models.Refiner("owner/editor@v2")(PADDED, QUESTION).prediction == REASON
    Path("runs").mkdir()
    with pytest.raises(RuntimeError, match="runs/editor holds no trained model"):
        models.Refiner("runs/editor")
    assert asked == ["owner/editor@v2"]


def test_it_takes_at_most_five_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*") if path.is_file()) <= 5_000_000
