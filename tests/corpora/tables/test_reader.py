import datetime
import json
import re

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpora.errors import DataError
from corpora.tables import opening, read_table

EXPECT = ("id", "explanation")
IDS = ["007", "NA"]
TEXTS = ["Crème floats, as it is light.", 'One "line".\nAnother; longer.']
CLEAN = (
    'id,explanation\n007,"Crème floats, as it is light."\nNA,"One ""line"".\nAnother; longer."\n'
)
RECORDS = [{"id": key, "explanation": text} for key, text in zip(IDS, TEXTS, strict=True)]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def read(content, name="rows.csv", expect=EXPECT, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, expect=expect, **options)

    return read


def separated(separator):
    return CLEAN.replace("id,", f"id{separator}").replace(',"', f'{separator}"')


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SAVED = {
    "clean.csv": CLEAN,
    "capitals.CSV": CLEAN,
    "windows.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": separated(";"),
    "bars.csv": separated("|"),
    "tabs.csv": separated("\t"),
    "tabs.tsv": separated("\t"),
    "commas.tsv": CLEAN,
    "spaces.csv": separated(", "),
    "declared.csv": "sep=:\n" + separated(":"),
    "title.csv": '"Floating" things, 2024\n\nID,17\n' + CLEAN,
    "empty-rows.csv": "\n,\n" + CLEAN.replace("NA", " \n,\nNA") + ",,\n",
    "empty-columns.csv": separated(",,").replace('."\n', '.",\n').replace("ion\n", "ion,\n"),
    "trailing-separator.csv": CLEAN.replace('."\n', '.",\n'),
    "joined.csv": CLEAN.replace("NA", "id,explanation\nNA"),
    "lines.jsonl": "\n" + LINES,
    "lines.json": LINES,
    "list.json": "\ufeff" + json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"id": 1, "authors": [{"name": "x"}], "data": RECORDS}),
    "columns.json": json.dumps({"id": IDS, "explanation": TEXTS}),
    "labelled.json": json.dumps(
        {"id": dict(enumerate(IDS)), "explanation": dict(enumerate(TEXTS))}
    ),
    "by-id.json": json.dumps({r["id"]: {"explanation": r["explanation"]} for r in RECORDS}),
    "rows.json": json.dumps([EXPECT, *zip(IDS, TEXTS, strict=True)]),
    "split.json": json.dumps({"columns": EXPECT, "data": list(zip(IDS, TEXTS, strict=True))}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, name):
    assert read(SAVED[name], name).columns == {"id": IDS, "explanation": TEXTS}


@pytest.mark.parametrize("name", ["clean.csv", "semicolons.csv", "tabs.csv", "list.json"])
def test_expected_names_are_only_a_help(read, name):
    assert read(SAVED[name], name, expect=()).columns == {"id": IDS, "explanation": TEXTS}


def test_skipped_lines_are_reported(read, caplog):
    table = read(SAVED["title.csv"])
    assert "above the header on line 4" in caplog.text
    assert table.where(1).endswith("rows.csv, line 6")


def test_a_cell_that_spells_a_column_name_is_not_the_header(read):
    table = read("question,answer,reason\nWhat helps?,explanation,It does.\nWhy?,so,So.\n")
    assert table.text("answer") == ["explanation", "so"]


def test_one_column_keeps_its_commas(read):
    table = read('Explanation\nIce, oil\nWood, cork; foam\n"Air, ""too"""\n')
    assert table.columns == {"Explanation": ["Ice, oil", "Wood, cork; foam", 'Air, "too"']}


@pytest.mark.parametrize("texts", [['"Hi," it said.', "No."], ['"Opens here', 'ends here"']])
def test_tsv_with_no_quoting_keeps_its_quotes(read, texts):
    table = read(f"id\texplanation\n1\t{texts[0]}\n2\t{texts[1]}\n", "rows.tsv")
    assert table.text("explanation") == texts


def test_a_huge_cell_is_read_whole(read):
    assert read(f"id,explanation\n1,{'a' * 300_000}\n").text("explanation") == ["a" * 300_000]


def test_columns_with_no_name_keep_their_cells(read):
    assert list(read(",explanation,\n0,Yes.,note\n").columns) == ["", "explanation", "column 3"]


def test_a_lone_record_with_a_nested_list_is_one_row(read):
    record = {"id": "a", "explanation": "Yes.", "edits": [{"start": 1}, {"start": 2}]}
    for name in ("one.json", "one.jsonl"):
        assert read(json.dumps(record), name).values("edits") == [record["edits"]]


def test_json_with_a_list_for_each_split(read):
    table = read(json.dumps({"train": RECORDS, "dev": RECORDS[:1]}), "rows.json")
    assert table.text("split") == ["train", "train", "dev"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,explanation\n1,Yes.\n2,No, never.\n", "line 3: the row has 3 cell(s)"),
        ("a.csv", "id,explanation\n1,Yes.\n2\n", "line 3: the row has 1 cell(s)"),
        ("a.csv", "explanation,id\nYes.,1\nNo, never.,\n", "line 3: the row has 3 cell(s)"),
        ("a.csv", 'id,explanation\n1,"Yes.\n2,No.\n', "line 2: a quote opens and never closes"),
        ("a.csv", 'id,explanation\n1,"Yes.\n2,"No."\n', "line 2: a quote opens, and text follows"),
        ("a.csv", 'id,explanation\n1,"Yes" it is\n', "line 2: text follows a closing quote"),
        ("a.csv", "id,explanation,id\n1,a,2\n", "line 1: two columns are named 'id'"),
        ("a.csv", " \n", "is empty"),
        ("a.csv", CLEAN.encode("cp1252"), "line 2: the text isn't utf-8"),
        ("a.csv", "id,explanation\n".encode("utf-16-le"), "--encoding"),
        ("a.jsonl", LINES + '{"id": }\n', "line 3, column 8: not valid JSON"),
        ("a.jsonl", LINES + '"text"\n', "line 3: a row must be an object"),
        ("a.jsonl", LINES + '{"id": 1, "id": 2}', "line 3: an object has the key 'id' twice"),
        ("a.jsonl", LINES + '{"id": "\\ud83d"}', "line 3: '\\ud83d' is half of a character"),
        ("a.json", '[{"id": "\\ud83d\\ude00"}, {"id": "\\udc00"}]', "record 2: '\\udc00' is half"),
        ("a.json", json.dumps({"old": RECORDS, "new": RECORDS}), "under 'old', 'new'"),
        ("a.json", '{"id": [1], "explanation": []}', "different lengths"),
        ("a.parquet", CLEAN, "isn't Parquet"),
        ("a.xlsx", CLEAN, "can't be opened as a workbook"),
        ("a.docx", CLEAN, "must end in one of .csv"),
    ],
)
def test_a_broken_file_gets_its_place_and_cause(read, name, content, message):
    with pytest.raises(DataError, match=re.escape(message)):
        read(content, name)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_once_named(read, encoding):
    with pytest.raises(DataError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding).text("explanation") == TEXTS


def test_an_unknown_encoding_is_named(read):
    with pytest.raises(DataError, match="no text encoding 'ansi-9'"):
        read(CLEAN, encoding="ansi-9")


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(opening, "MAX_BYTES", 10)
    with pytest.raises(DataError, match="over the limit of 10"):
        read(CLEAN)


def test_names_match_loosely(read):
    table = read(" Task Input ,gold-text,Gold Text\na,b,c\n")
    assert table.find("sample", "task_input") == " Task Input "
    assert table.find("sample") is None
    assert table.find("Gold Text") == "Gold Text"
    with pytest.raises(DataError, match="either could be 'gold_text'"):
        table.find("gold_text")


def test_a_missing_column_lists_the_others(read):
    with pytest.raises(DataError) as caught:
        read("claim,reason\na,b\n", "reviews.csv").require("explanation", option="--column")
    assert str(caught.value).endswith(
        "reviews.csv has no column 'explanation'; it has claim, reason. Name one with --column."
    )


def test_typed_cells_as_text(tmp_path):
    path = tmp_path / "rows.parquet"
    columns = {"n": [7.0, float("nan"), None], "ok": [True, False, None], "list": [None, [1], []]}
    pq.write_table(pa.table(columns), path)
    table = read_table(path)
    assert table.text("n") == ["7", "", ""]
    assert table.text("ok") == ["true", "false", ""]
    with pytest.raises(DataError, match="row 2: 'list' holds a list, not text"):
        table.text("list")


def test_a_workbook_reads_as_it_looks(tmp_path):
    rows = [[], [None, "Survey"], [None, "ID", "Explanation", "Day"], [None, 7, "007"], []]
    rows.append([None, 7.5, "#N/A", datetime.date(2024, 1, 2)])
    path = workbook(tmp_path / "book.xlsx", Notes=[["Read me"]], Rows=rows, Unused=[])
    table = read_table(path, expect=EXPECT)
    assert {name: table.text(name) for name in table.columns} == {
        "ID": ["7", "7.5"],
        "Explanation": ["007", "#N/A"],
        "Day": ["", "2024-01-02"],
    }
    assert table.where(1).endswith("(sheet 'Rows'), row 6")


def test_several_sheets_need_a_name(tmp_path):
    path = workbook(tmp_path / "book.xlsx", Old=[EXPECT, [1, "a"]], New=[EXPECT, [2, "b"]])
    with pytest.raises(DataError, match=r"'Old', 'New'\. Name one with --sheet"):
        read_table(path, expect=EXPECT)
    with pytest.raises(DataError, match="no sheet 'Newest'"):
        read_table(path, sheet="Newest")
    assert read_table(path, sheet="new").text("explanation") == ["b"]


def test_a_markdown_fence_is_no_row(read):
    table = read("```csv\nexplanation\nIce floats.\n```\n")
    assert (table.text("explanation"), table.positions) == (["Ice floats."], [3])
