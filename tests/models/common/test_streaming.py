import multiprocessing
import os
import signal

import pandas as pd
import pytest

from corpora.errors import DataError
from corpora.tables import read_table, write_table
from corpora.tables.source import as_source
from mixexpl.errors import SettingsError
from models.common.streaming import stream_table

TEXTS = [f"-row {number}" for number in range(10)]


def shout(place, out, *, starts=None, killed_at=None, settings=None, **options):
    def add(chunk):
        if chunk.start == killed_at:
            os.kill(os.getpid(), signal.SIGKILL)
        if starts is not None:
            starts.append(chunk.start)
        texts = chunk.text("text")
        return {
            "loud": [text.upper() for text in texts],
            "spans": [[{"end": 1}] if chunk.start else [] for _ in texts],
        }

    return stream_table(as_source(place), out, add, settings=settings or {}, rows=3, **options)


def kill_halfway(place, out):
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=shout, args=[place, out], kwargs={"killed_at": 6})
    child.start()
    child.join()
    assert (child.exitcode, out.exists()) == (-signal.SIGKILL, False)


@pytest.fixture
def table(tmp_path):
    write_table({"text": TEXTS}, tmp_path / "in.jsonl")
    return tmp_path / "in.jsonl"


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_a_killed_run_resumes_to_the_same_file(table, tmp_path, capsys, suffix):
    whole, out = tmp_path / f"whole{suffix}", tmp_path / f"out{suffix}"
    kill_halfway(table, out)
    starts, seen = [], []
    assert shout(table, out, starts=starts, on_chunk=seen.append, progress=True) == 10
    assert "10/10" in capsys.readouterr().err
    shout(table, whole)
    assert (starts, out.read_bytes()) == ([6, 9], whole.read_bytes())
    loud = [text.upper() for text in TEXTS]
    assert read_table(out).text("loud") == [t for chunk in seen for t in chunk.text("loud")] == loud
    assert set(tmp_path.iterdir()) == {table, whole, out}


def test_other_settings_or_another_input_are_refused(table, tmp_path):
    out = tmp_path / "out.csv"
    kill_halfway(table, out)
    with pytest.raises(SettingsError, match="differs in: keep"):
        shout(table, out, settings={"keep": 0.5})
    write_table({"text": TEXTS[::-1]}, table)
    with pytest.raises(SettingsError, match="differs in: input"):
        shout(table, out)


def test_a_frame_or_a_table_with_no_rows(tmp_path):
    shout(pd.DataFrame({"text": ["a", None]}), tmp_path / "a.csv")
    assert read_table(tmp_path / "a.csv").text("loud") == ["A", ""]
    (tmp_path / "none.csv").write_text("text\n")
    assert shout(tmp_path / "none.csv", tmp_path / "b.csv") == 0
    assert (tmp_path / "b.csv").read_text() == "text,loud,spans\n"


def test_a_file_may_be_written_onto_itself_but_no_column_replaced(table):
    shout(table, table, overwrite=True)
    assert list(read_table(table).columns) == ["text", "loud", "spans"]
    with pytest.raises(DataError, match="'loud', which this command would replace"):
        shout(table, table, overwrite=True)
    assert list(table.parent.iterdir()) == [table]


@pytest.mark.parametrize(
    ("name", "text", "lost"),
    [
        ("a.csv", "Survey\nid;text;score\n1;a;2\n", "a title"),
        ("a.json", '{"licence": "CC0", "data": [{"text": "a"}]}', "the key.* 'licence'"),
    ],
)
def test_a_file_that_holds_more_than_rows_is_not_written_over(tmp_path, name, text, lost):
    (tmp_path / name).write_text(text)
    with pytest.raises(SettingsError, match=f"would lose {lost}"):
        shout(tmp_path / name, tmp_path / name, overwrite=True)
    assert (tmp_path / name).read_text() == text
