"""Compressed files, shards, frames and chunks."""

import bz2
import gzip
import json
import lzma
import tracemalloc

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpora.tables
from corpora.errors import DataError
from corpora.tables import json_values, opening, read_chunks, read_table, write_chunks, write_table
from corpora.tables.formulas import is_formula

ROWS = {"id": ["a", "b"], "text": ["Ice floats.", "Crème,\nfloats."]}
PACK = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def cells(table):
    return {name: table.values(name) for name in table.columns}


def write(path, columns=ROWS):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(columns, path)
    return path


@pytest.mark.parametrize("packing", PACK)
@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_compressed_files(tmp_path, suffix, packing):
    packed = PACK[packing](write(tmp_path / f"a{suffix}").read_bytes())
    (path := tmp_path / f"a{suffix}{packing}").write_bytes(packed)
    assert cells(read_table(path)) == cells(next(read_chunks(path))) == ROWS
    path.write_bytes(packed[:-12])
    with pytest.raises(DataError, match=f"can't be unpacked as {packing}"):
        read_table(path)


def test_the_zip_that_pandas_writes(tmp_path):
    pd.DataFrame(ROWS).to_csv(tmp_path / "a.csv.zip", index=False)
    assert cells(read_table(tmp_path / "a.csv.zip")) == ROWS


def test_a_folder_or_a_glob_of_shards(tmp_path):
    for name in ("train-10", "train-2", "dev/part-0"):
        write(tmp_path / f"{name}.jsonl", {"id": [name]})
    (tmp_path / "README.md").touch()
    table = read_table(tmp_path)
    assert cells(table) == {
        "id": ["dev/part-0", "train-2", "train-10"],
        "split": ["validation", "train", "train"],
    }
    assert table.where(2).endswith("train-10.jsonl, line 1")
    assert cells(read_table(tmp_path / "train-*")) == {"id": ["train-2", "train-10"]}
    write(tmp_path / "notes.csv")
    with pytest.raises(DataError, match=r"several kinds \(\.csv, \.jsonl\)"):
        read_table(tmp_path)
    with pytest.raises(DataError, match="has no file"):
        read_table(tmp_path / "*.parquet")


def test_partitions_are_columns(tmp_path):
    pq.write_to_dataset(pa.table(ROWS), tmp_path, partition_cols=["id"])
    assert cells(read_table(tmp_path)) == ROWS


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("test-00000-of-00001.parquet", "test"),
        ("Reviews_Dev.csv", "validation"),
        ("train2.tsv", "train"),
        ("test/rows.csv", "test"),
        ("dev/train.csv", "train"),
        ("latest.csv", None),
        ("train_and_test.csv", None),
        ("test run/rows.csv", None),
    ],
)
def test_a_name_spells_a_split(tmp_path, name, split):
    assert read_table(write(tmp_path / name)).splits() == (split and [split] * 2)


def test_a_cell_wins_over_the_name(tmp_path):
    path = write(tmp_path / "test.csv", ROWS | {"split": ["Dev", ""]})
    assert read_table(path).splits() == ["validation", "test"]


def test_data_sets_in_memory_and_on_disk(tmp_path):
    rows = datasets.Dataset.from_dict({"id": ["a", "b", "c"], "label": [1, 0, 1]})
    rows = rows.cast_column("label", datasets.ClassLabel(names=["no", "yes"]))
    assert cells(read_table(rows.select([2, 1]))) == {"id": ["c", "b"], "label": ["yes", "no"]}
    both = datasets.DatasetDict(test=rows.select([0]), train=rows.select([1, 2]))
    both.save_to_disk(tmp_path)
    for place in (both, tmp_path):
        assert cells(read_table(place)) == {
            "id": ["a", "b", "c"],
            "label": ["yes", "no", "yes"],
            "split": ["test", "train", "train"],
        }


@pytest.fixture
def frame():
    columns = {"text": ["a", None, "c"], "n": pd.array([1, None, 2**60 + 1], "Int64")}
    return pd.DataFrame(columns, index=pd.Index([7, 3, 5], name="key"))


def test_a_frame_goes_in_and_comes_out(frame):
    frame["mixed"] = [1, "a", pd.NA]
    table = read_table(frame)
    assert (table.text("text"), table.text("mixed")) == (["a", "", "c"], ["1", "a", ""])
    back = table.with_columns({"new": ["x", "y", "z"]}).to_frame()
    pd.testing.assert_frame_equal(back, frame.assign(mixed=[1, "a", None], new=["x", "y", "z"]))


def test_parquet_to_parquet_keeps_the_index_and_nullable_integers(frame, tmp_path):
    frame.to_parquet(tmp_path / "in.parquet")
    write_table(read_table(tmp_path / "in.parquet"), tmp_path / "whole.parquet")
    write_chunks(read_chunks(tmp_path / "in.parquet", rows=1), tmp_path / "parts.parquet")
    for name in ("whole", "parts"):
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / f"{name}.parquet"), frame)


def test_dotted_names_reach_into_cells(tmp_path):
    path = write(tmp_path / "a.jsonl", {"reply": [None, {"choices": [{"text": "So."}]}]})
    name = "reply.choices.0.text"
    table = read_table(path)
    assert (table.text(table.require(name)), table.find("reply.choice")) == (["", "So."], None)
    chunks = read_chunks(path, rows=1, expect=[name])
    assert [chunk.text(chunk.require(name)) for chunk in chunks] == [[""], ["So."]]


def test_dir_lists_lazy_names():
    assert set(corpora.tables.__all__) <= set(dir(corpora.tables))


FILES = {
    "title.csv": 'Title\n\nid,,text,\n1,,a,\nid,,text,\n2,,\'=b,\n3,,"c\nd",late\n',
    "bare.tsv": 'id\ttext\n1\ta\n2\t"b\n3\tc"\n',
    "late.jsonl": '{"id": 1}\n\n{"id": 2} {"id": 3}\n{\n"text": "a"\n}\n',
    "empty.csv": "id,text\n",
    "wrapped.json": '{"licence": "CC0",\n"data": [{"id": 1},\n{"id": 2}]}',
    "ragged.csv": "id,text\n1,a\n2,b\n3\n",
    "broken.jsonl": '{"id": 1}\n{"id": 2}\n{"id": 3} {\n"id": 4\n',
}


@pytest.mark.parametrize("name", FILES)
def test_chunks_have_the_cells_and_messages_of_the_whole(tmp_path, caplog, monkeypatch, name):
    (tmp_path / name).write_text(FILES[name])

    def seen(read):
        caplog.clear()
        try:
            tables = list(read(tmp_path / name, expect=["id", "text"]))
        except DataError as error:
            return str(error)
        rows = [
            (table.where(row), {name: values[row] for name, values in cells(table).items()})
            for table in tables
            for row in range(len(table))
        ]
        return rows, list(tables[0].columns), tables[0].extras, caplog.messages

    whole = seen(lambda path, expect: [read_table(path, expect=expect)])
    monkeypatch.setattr(json_values, "_BLOCK_CHARACTERS", 1)
    for rows in (1, 2):
        assert seen(lambda path, expect, n=rows: read_chunks(path, rows=n, expect=expect)) == whole


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet"])
def test_memory_does_not_grow_with_the_rows(tmp_path, suffix):
    def peak(count):
        path = write(tmp_path / f"in{suffix}", {"a": ["x" * 200] * count, "b": ["y"] * count})
        tracemalloc.start()
        write_chunks(read_chunks(path, rows=100), tmp_path / f"out{suffix}")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(8_000) < 1.5 * peak(1_000)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".jsonl", ".parquet"])
def test_chunks_are_written_as_the_whole_is(tmp_path, suffix):
    whole = {
        "null first": [None, "a"],
        "widened": [1, 0.5],
        "too wide": [2**60 + 1, 0.5],
        "mixed": [1, "a"],
        "list": [[], [{"start": 1}]],
        "object": [{}, {"b": 1}],
        "late": [None, True],
    }
    first = {name: values[:1] for name, values in whole.items() if name != "late"}
    parts = tmp_path / f"parts{suffix}"
    write_chunks(iter([first, {name: values[1:] for name, values in whole.items()}]), parts)
    read = pq.read_table if suffix == ".parquet" else type(parts).read_bytes
    assert read(parts) == read(write(tmp_path / f"whole{suffix}", whole))


@settings(max_examples=150)
@given(st.lists(st.text("'=-@ \"\t\r\n,5a", max_size=6), min_size=1, max_size=3), st.booleans())
def test_csv_is_inert_and_reads_back_exactly(tmp_path_factory, texts, has_tabs):
    path = tmp_path_factory.getbasetemp() / ("inert.tsv" if has_tabs else "inert.csv")
    columns = {"=id": ["x"] * len(texts), "text": texts}
    assert cells(read_table(write(path, columns))) == columns
    seen = pd.read_csv(path, sep="\t" if has_tabs else ",", dtype=str, na_filter=False, header=None)
    assert not any(map(is_formula, seen.to_numpy().flat))


@pytest.mark.parametrize("train", [[{"id": 1}, None], [None]])
def test_a_null_record_is_named(tmp_path, train):
    (tmp_path / "a.json").write_text(json.dumps({"train": train, "test": [{"id": 2}]}))
    with pytest.raises(DataError, match=f"record {len(train)} of 'train': .* null"):
        read_table(tmp_path / "a.json", expect=["id"])


@pytest.mark.parametrize("depth", [40, 600, 100_000])
def test_deep_json_is_refused(tmp_path, depth):
    (tmp_path / "a.jsonl").write_text('{"a": ' + "[" * depth + "]" * depth + "}")
    with pytest.raises(DataError, match="line 1: lists and objects are nested more than 40 deep"):
        read_table(tmp_path / "a.jsonl")


def test_the_deepest_json_survives_parquet(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"a": ' + "[" * 39 + "1" + "]" * 39 + "}")
    table = read_table(tmp_path / "a.jsonl")
    assert cells(read_table(write(tmp_path / "a.parquet", table))) == cells(table)


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_small_parquet_file_that_expands_hugely_is_refused(tmp_path, is_nested):
    texts = pa.DictionaryArray.from_arrays([0] * 14_000, ["a" * 1_000_000])
    column = pa.ListArray.from_arrays([0, 14_000], texts) if is_nested else texts
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": column}), path, compression="zstd", store_schema=False)
    assert path.stat().st_size < 2_000
    for read in (read_table, lambda path: next(read_chunks(path))):
        with pytest.raises(DataError, match="expands to over the limit"):
            read(path)


def test_a_compressed_file_counts_at_its_full_size(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MAX_BYTES", 1_000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"id\n" + b"1\n" * 1_000))
    with pytest.raises(DataError, match="expands to over the limit of 1,000"):
        read_table(tmp_path / "a.csv.gz")
    assert sum(map(len, read_chunks(tmp_path / "a.csv.gz"))) == 1_000
