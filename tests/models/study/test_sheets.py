import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from corpora.errors import DataError
from corpora.tables import read_table, write_table
from mixexpl.errors import SettingsError
from models.study import make_sheets
from models.study.axes import AXES
from models.study.key import read_key


def column(path, name):
    return read_table(path, sheet="Ratings").text(name)


def test_nothing_in_a_workbook_names_a_system(make):
    made = make()
    assert [path.name for path in made.files] == ["rater-1.xlsx", "rater-2.xlsx", "rater-3.xlsx"]
    with zipfile.ZipFile(made.files[0]) as book:
        everything = b"".join(map(book.read, book.namelist())).decode().lower()
    assert "good text 3" in everything
    for word in ("zebra", "walrus", "secret", "hypothesis", "prediction"):
        assert word not in everything
    assert json.loads(made.key.read_text())["systems"] == ["Zebra", "Walrus"]


def test_each_rater_has_all_rows_in_an_order_of_their_own(make):
    first, second, _ = make().files
    texts = column(first, "Explanation")
    assert len(texts) == 16 and sorted(texts) == sorted(column(second, "Explanation"))
    assert texts != column(second, "Explanation")
    assert {text[:4] for text in texts[::2]} == {"Good", "poor"}
    assert column(first, "Input")[::2] == column(first, "Input")[1::2]
    assert not set(column(first, "Code")) & set(column(second, "Code"))
    assert column(make("again").files[0], "Code") == column(first, "Code")
    assert column(make("other", seed=1).files[0], "Explanation") != texts


def test_each_axis_has_its_drop_down(make):
    book = openpyxl.load_workbook(make().files[0])
    lists = {str(v.sqref): v.formula1 for v in book["Ratings"].data_validations.dataValidation}
    assert lists == {
        f"{letter}2:{letter}17": f'"{",".join(axis.labels)}"'
        for letter, axis in zip("FGHIJ", AXES, strict=True)
    }
    assert all(axis.question in str(list(book["Instructions"].values)) for axis in AXES)


def test_text_stays_text(tmp_path):
    texts = ["=1+1", "{=A1}", "007", "https://example.org", "<r><t>x</t></r>", "_x0041_", "é 😀"]
    rows = {"sample": [f"=S{n}" for n in range(7)], "prediction": texts, "other": [""] * 7}
    write_table(rows, file := tmp_path / "in.jsonl")
    [path] = make_sheets([file, f"{file}:other"], tmp_path / "study", raters=1).files
    assert {text.strip() for text in column(path, "Explanation")} == {*texts, "(no explanation)"}
    cells = [cell for row in openpyxl.load_workbook(path)["Ratings"]["C2:E15"] for cell in row]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_files_are_lined_up_by_sample_and_equal_texts_are_shown_once(tmp_path):
    (tmp_path / "a.csv").write_text("task_input,prediction\nOne?,a1\nTwo?,the  same\nThree?,a3\n")
    (tmp_path / "b=2.csv").write_text("Task Input;Prediction\nTwo?;the same\nOne?;b1\n")
    made = make_sheets([tmp_path / "a.csv", tmp_path / "b=2.csv"], tmp_path / "study")
    shown = zip(column(made.files[0], "Input"), column(made.files[0], "Explanation"), strict=True)
    assert sorted(shown) == [("One?", "a1"), ("One?", "b1"), ("Two?", "the same")]
    assert "Left out 1 row(s)" in made.notes[0] and "1 repeat(s)" in made.notes[1]


def test_a_preference_puts_each_system_on_both_sides(make):
    made = make(preference=True, items=6)
    assert (made.rows_each, made.notes) == (6, ["Drew 6 of 8 items at random; see --items."])
    left = [text[:4] for path in made.files for text in column(path, "Explanation A")]
    assert set(left) == {"Good", "poor"}


def test_wrong_calls_write_nothing(make, outputs, tmp_path):
    long = tmp_path / "long.csv"
    long.write_text(f"sample,prediction\nWhy?,{'x' * 40_000}\n")
    for systems, options, error, message in [
        ([outputs], {}, SettingsError, "two systems"),
        ([outputs, outputs], {}, SettingsError, "NAME=FILE"),
        ([outputs, f"{outputs}:nope"], {}, DataError, "no column 'nope'"),
        ([outputs, "missing.csv:x"], {}, DataError, "missing.csv doesn't exist"),
        ([outputs, long], {}, DataError, "line 2: a text is longer"),
        ([outputs, f"b={outputs}"], {"preference": True}, DataError, "the same text"),
        ([outputs, f"b={outputs}"], {"raters": 10**6}, SettingsError, "over the limit"),
    ]:
        with pytest.raises(error, match=message):
            make_sheets(systems, tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()
    key = make().key.read_bytes()
    with pytest.raises(SettingsError, match="may hold ratings"):
        make(seed=1)
    assert (tmp_path / "study/key.json").read_bytes() == key


def test_frames_are_systems_and_every_reference_is_kept(outputs, tmp_path):
    rows = pd.read_json(outputs, lines=True)
    rows["reference"] = [["One.", "", text] for text in rows.prediction]
    other = rows.assign(prediction="Other.")
    make_sheets({"A": rows, "B": other, "C": f"{outputs}:hypothesis"}, tmp_path / "study")
    for item in read_key(tmp_path / "study").items:
        assert item.references == ["One.", item.explanations["A"]]
        assert (item.explanations["B"], item.explanations["C"][:4]) == ("Other.", "poor")
