"""The ratings here are made by rule."""

import csv
import json

import numpy as np
import pytest
from scipy.stats import spearmanr
from typer.testing import CliRunner

from corpora.errors import DataError
from models.commands.study import study
from models.study import make_sheets, read_ratings, summarize
from models.study.alpha import ordinal_alpha
from models.study.axes import AXES


def by_system(row):
    """The best choice for one system and the worst for the other, but grammar is always fine."""
    best = row["Explanation"].startswith("Good")
    return {axis.title: axis.labels[-best] for axis in AXES} | {"Grammar": "Grammatical"}


def save(path, rows, **options):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]), **options)
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_alpha_is_that_of_krippendorffs_worked_example():
    """Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011)."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    scores = np.array([[np.nan if c == "." else int(c) for c in row] for row in observers]).T
    assert ordinal_alpha(scores) == pytest.approx(0.815, abs=5e-4)
    assert ordinal_alpha(scores[:, :1]) is None and ordinal_alpha(np.ones((5, 3))) is None


def test_ratings_go_back_to_their_systems(make, fill, tmp_path):
    for path in make().files:
        fill(path, by_system)
    report = summarize(read_ratings(tmp_path / "study"))
    means = {name: axes["sufficiency"] for name, axes in report["systems"].items()}
    assert [(m["mean"], m["interval"]) for m in means.values()] == [(3, [3, 3]), (1, [1, 1])]
    assert (report["alpha"]["conciseness"], report["alpha"]["grammar"]) == (1, None)
    [comparison] = report["comparisons"]
    gain = comparison["factuality"]
    assert (comparison["first"], gain["mean"], gain["wins"]) == ("Zebra", 2, 8)
    assert gain["p_value"] == pytest.approx(2 / 2**8)
    assert (comparison["grammar"]["ties"], comparison["grammar"]["p_value"]) == (8, 1)

    lengths = [6] * 8 + [3 + 3 * n for n in range(8)]
    words = report["metrics"]["words"]["conciseness"]
    assert words["spearman"] == pytest.approx(spearmanr(lengths, [3] * 8 + [1] * 8).statistic)
    assert np.sum([each["votes"] for each in words["bins"]], axis=0).tolist() == [24, 0, 24]
    assert report["metrics"]["rouge_l"]["grammar"]["spearman"] is None


def test_a_sheet_reads_the_same_sorted_retyped_and_saved_as_csv(make, fill, tmp_path):
    rows = fill(make(raters=1).files[0], by_system)
    clean = read_ratings(tmp_path / "study")
    for row in rows:
        row["Code"], row["Sufficiency"] = row["Code"].lower(), f" {row['Sufficiency'].upper()} "
        row["Grammar"], row["My notes"] = 3, "fine"
    rows.sort(key=lambda row: row["Explanation"])
    rows[0]["Explanation"] += " sic"
    typed = read_ratings(tmp_path / "study", save(tmp_path / "mine.csv", rows, delimiter=";"))
    assert (typed.scores == clean.scores).all()
    assert typed.notes == ["1 rated row(s) have an edited text, and were matched by code."]
    both = read_ratings(tmp_path / "study", [tmp_path / "mine.csv", tmp_path / "study/sheets"])
    assert "80 rating(s) were read twice, and count once." in both.notes


def test_blanks_are_counted_and_an_item_weighs_the_same_however_often_rated(make, fill, tmp_path):
    first, second, _ = make().files
    fill(first, lambda row: {"Factuality": "Factual"})
    fill(second, lambda row: {"Factuality": "Not factual"} if "Good text 0" in str(row) else {})
    report = summarize(read_ratings(tmp_path / "study"))
    assert [cells["rated"] for cells in report["raters"].values()] == [16, 1, 0]
    assert report["systems"]["Zebra"]["factuality"]["mean"] == (2 + 7 * 3) / 8
    assert report["systems"]["Zebra"]["grammar"]["mean"] is None
    assert report["comparisons"][0]["factuality"]["mean"] == 0  # Only the first rated both.
    json.dumps(report, allow_nan=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[2].update(Grammar="2"), "line 4: Grammar is '2'. Choose from"),
        (lambda rows: rows[2].update(Code="ABC"), "line 4: the key has no code 'ABC'"),
        (lambda rows: rows[2].update(Code=""), "line 4: a rated row has no code"),
        (lambda rows: rows[2].update(Code=rows[3]["Code"]), "line 4: .* belongs to another code"),
        (lambda rows: rows.append(rows[0] | {"Grammar": 1}), "line 18: Grammar differs .* line 2"),
        (lambda rows: [row.pop("Factuality") for row in rows], "no column 'Factuality'"),
        (lambda rows: [row.update(Code="BCDFGHJ") for row in rows], "of another study"),
    ],
)
def test_what_cannot_be_read_is_named(make, fill, tmp_path, change, message):
    change(rows := fill(make(raters=1).files[0], by_system))
    with pytest.raises(DataError, match=message):
        read_ratings(tmp_path / "study", save(tmp_path / "mine.csv", rows))


def test_blank_sheets_and_a_missing_or_damaged_key_are_named(make, tmp_path):
    with pytest.raises(DataError, match=r"has no key\.json"):
        read_ratings(tmp_path)
    key = make().key
    with pytest.raises(DataError, match="There is no rating"):
        read_ratings(key.parent)
    key.write_text(json.dumps(json.loads(key.read_text()) | {"items": []}))
    with pytest.raises(DataError, match=r"key\.json is damaged"):
        read_ratings(key.parent)


def test_a_preference_is_for_a_system_whichever_side_it_was_on(make, fill, tmp_path):
    def choose(row):
        side = "a" if row["Explanation A"].startswith("Good") else "B"
        return {"Better": "tie" if "0" in row["Input"] else side}

    for path in make(preference=True).files:
        fill(path, choose)
    [result] = summarize(read_ratings(tmp_path / "study"))["comparisons"]
    shares = [result[name]["mean"] for name in ("first_better", "tie", "second_better")]
    assert (result["first"], shares, result["alpha"]) == ("Zebra", [87.5, 12.5, 0], 1)
    assert (result["wins"], result["losses"], result["ties"]) == (7, 0, 1)
    fill(path, lambda row: {"Better": 1})
    with pytest.raises(DataError, match="Better is '1'"):
        read_ratings(tmp_path / "study")


def test_the_reference_is_rated_but_not_scored_against_itself(outputs, fill, tmp_path):
    made = make_sheets([outputs, f"{outputs}:reference"], tmp_path / "study", raters=1)
    fill(made.files[0], by_system)

    class Lengths:
        def score(self, texts, references):
            return [len(text) / 100 for text in texts]

    metrics = summarize(read_ratings(tmp_path / "study"), bertscorer=Lengths())["metrics"]
    rows = [metrics[name]["grammar"]["rows"] for name in ("cider", "bertscore", "novelty1")]
    assert rows == [8, 8, 16]


@pytest.mark.parametrize("options", [[], ["--preference"]])
def test_the_commands(outputs, fill, tmp_path, options):
    def call(*arguments):
        return CliRunner().invoke(study, list(map(str, arguments)))

    folder = tmp_path / "study"
    systems = f"[red]new={outputs}", f"{outputs}:hypothesis"
    assert "3 workbook(s)" in call("sheet", *systems, "--out", folder, *options).stdout
    assert call("sheet", *systems, "--out", folder).exit_code == 2
    assert call("report", folder).exit_code == 1
    fill(folder / "sheets/rater-2.xlsx", lambda r: {"Better": "A"} if options else by_system(r))
    (folder / "sheets/~$rater-2.xlsx").write_text("lock")
    printed = call("report", folder, "--no-bertscore").stdout
    assert "[red]new" in printed and "rater-1 filled 0 of" in printed
    assert (folder / "agreement.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(call("report", folder, "--no-bertscore", "--json").stdout)["items"] == 8
