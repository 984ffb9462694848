import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpora.errors import DataError
from corpora.tables import read_table, write_table
from corpora.tables.writer import output_suffix

SUFFIXES = [".csv", ".tsv", ".json", ".jsonl", ".parquet"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("rows", [slice(None), slice(1), slice(1, 2)])
def test_text_comes_back_as_it_was(tmp_path, suffix, rows):
    columns = {
        "": ["0", "1", "2", "3"][rows],
        "text": ['"Quoted", and\ttabbed ', "two\nlines", "", " naïve\u2028NA"][rows],
        "id": ["007", "-3.5", "null", "1e5"][rows],
    }
    write_table(columns, tmp_path / f"rows{suffix}")
    table = read_table(tmp_path / f"rows{suffix}")
    assert {name: table.text(name) for name in table.columns} == columns


def test_parquet_keeps_its_types_beside_a_new_column(tmp_path):
    before = pa.table(
        {
            "small": pa.array([1, None], pa.int8()),
            "day": [datetime.date(2024, 1, 2), None],
            "spans": pa.array([[{"start": 1}], []], pa.list_(pa.struct([("start", pa.int32())]))),
        }
    )
    pq.write_table(before, tmp_path / "in.parquet")
    table = read_table(tmp_path / "in.parquet")
    write_table({**table.columns, "prediction": ["a", "b"]}, tmp_path / "out.parquet")
    after = pq.read_table(tmp_path / "out.parquet")
    assert after.equals(before.append_column("prediction", pa.array(["a", "b"])))
    write_table(table.columns, tmp_path / "out.jsonl")
    assert read_table(tmp_path / "out.jsonl").values("day") == ["2024-01-02", None]


@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".parquet"])
def test_typed_formats_keep_nested_values_and_formulas(tmp_path, suffix):
    columns = {"n": [1, None], "spans": [[{"start": 1}], []], "text": ["=1+1", "a\r\nb"]}
    write_table(columns, tmp_path / f"rows{suffix}")
    table = read_table(tmp_path / f"rows{suffix}")
    assert {name: table.values(name) for name in table.columns} == columns


def test_csv_holds_nested_values_as_json(tmp_path):
    write_table({"spans": [[{"é": None}]]}, tmp_path / "rows.csv")
    assert read_table(tmp_path / "rows.csv").text("spans") == ['[{"é": null}]']


def test_csv_holds_no_formula_and_says_so(tmp_path, caplog):
    write_table({"text": ["=1+1", "- a point", "@here", " +A1", "-3", "a=b"]}, tmp_path / "a.csv")
    written = (tmp_path / "a.csv").read_text().splitlines()[1:]
    assert written == ["'=1+1", "'- a point", "'@here", "' +A1", "-3", "a=b"]
    assert "4 cell(s)" in caplog.text


@pytest.mark.parametrize(("cells", "texts"), [([1, "a"], ["1", "a"]), ([{}, None], ["{}", None])])
def test_a_column_with_no_parquet_type_becomes_text(tmp_path, caplog, cells, texts):
    write_table({"mixed": cells}, tmp_path / "rows.parquet")
    assert read_table(tmp_path / "rows.parquet").values("mixed") == texts
    assert "'mixed' as text" in caplog.text


def test_the_format_can_be_checked_first_and_named_apart(tmp_path):
    with pytest.raises(DataError, match=r"out\.xlsx: end its name in one of \.csv"):
        output_suffix(Path("out.xlsx"))
    write_table({"a": [1]}, tmp_path / "x.part", suffix=output_suffix(Path("out.JSONL")))
    assert (tmp_path / "x.part").read_text() == '{"a": 1}\n'
