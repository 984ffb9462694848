"""Users' files as they come, through the commands. Those in users_files/ are model-written."""

import gzip
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import cli
import mixexpl
import models
from corpora.tables import read_table, write_table
from models.explain.journal import Journal

RULES = "--recipe rules --workers 1"
#: The `models` command, killed as soon as it has kept five chunks.
KILLED = """
import os, signal, cli
from models.explain.journal import Journal
add = Journal.add
def add_then_die(self, values):
    add(self, values)
    if len(self.done) > 5:
        os.kill(os.getpid(), signal.SIGKILL)
Journal.add = add_then_die
cli.models()
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory, demo_corpus, encoder):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("models.training.report.write_plot", lambda *_: None)
        models.train("eib", demo_corpus, folder / "editor", backbone=encoder, max_steps=2)
        models.train("sparse-ib", "demo", folder / "sparse", backbone=encoder, max_steps=2)
    return folder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, trained):
    shutil.copytree(Path(__file__).with_name("users_files"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(shutil.copytree(trained, tmp_path, dirs_exist_ok=True))


def call(line, status=0):
    program, *arguments = line.split()
    done = CliRunner().invoke(getattr(cli, program), arguments, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def inspected(file):
    done = call(f"mixexpl inspect {file} --json")
    assert "word diff" not in done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def scores(file):
    return json.loads(call(f"models evaluate explanations {file} --no-bertscore --json").stdout)


def built(*columns):
    return set(mixexpl.load("mixexpl-corpus")[list(columns)].itertuples(index=False, name=None))


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_a_question_and_its_answer_are_the_sample(monkeypatch):
    sample, seen, many = (
        ("Why does ice float?", "The answer is less dense."),
        [],
        models.Refiner.many,
    )

    def watched(self, hypotheses, *sides, **options):
        seen.extend(zip(*sides, strict=True))
        return many(self, hypotheses, *sides, **options)

    monkeypatch.setattr(models.Refiner, "many", watched)
    assert "no sample" not in call("models refine editor qa-hyp.csv --out o.csv").stderr
    assert seen == [sample]
    call(f"mixexpl build --input qa-hyp.csv --explanation-column hypothesis {RULES}")
    assert built("task_input", "task_output") == {sample}


def test_a_chat_log_is_built():
    call(f"mixexpl build --input chat.jsonl {RULES}")
    assert built("task_input", "explanation") == {
        ("Why does ice float?", "Ice is light. It floats."),
        ("Why do leaves fall?", "Days get short. Trees save water."),
        ("Why does iron rust?", "Iron meets oxygen. Water speeds it up."),
    }


def test_a_files_name_is_its_split():
    golds = {"train": "Ice is light. It floats.", "test": "Iron is heavy. It sinks."}
    for split, gold in golds.items():
        write_table({"explanation": [gold]}, Path(f"{split}.csv"))
    call(f"mixexpl build --input train.csv test.csv {RULES}")
    assert built("split", "explanation") == set(golds.items())


def test_sparse_ib_reads_every_table_that_it_is_given(encoder, monkeypatch):
    monkeypatch.setattr("models.training.report.write_plot", lambda *_: None)
    for name, rows in (("train", "a,x\nb,y\nc,x"), ("dev", "d,x"), ("test", "c,x")):
        Path(f"{name}.csv").write_text(f"text,label\n{rows}")
    data = "--data train.csv --data dev.csv --data test.csv"
    said = call(f"models train sparse-ib {data} --backbone {encoder} --max-steps 1").stderr
    assert "2 train and 1 validation rows" in said
    assert "Left out 1: text also in test" in said


def test_a_null_record_stops_a_build():
    error = call(f"mixexpl build --input splits-null.json {RULES}", 1).stderr
    assert all(part in error for part in ("splits-null.json", "record 2", "null")), error
    assert not Path("mixexpl-corpus").exists()


def test_blank_golds_leave_the_old_corpus(demo_corpus):
    before = contents(shutil.copytree(demo_corpus, "mixexpl-corpus"))
    error = call(f"mixexpl build --input blank-gold.csv --overwrite {RULES}", 1).stderr
    assert ("no-explanation" in error, contents("mixexpl-corpus")) == (True, before), error


@pytest.mark.parametrize(("name", "lost"), [("wrapped.json", "'licence'"), ("semi.csv", "a title")])
def test_a_file_with_more_than_rows_is_not_refined_onto_itself(name, lost):
    before = contents(".")
    assert lost in call(f"models refine editor {name} --out {name} --overwrite", 2).stderr
    assert contents(".") == before


def test_an_extracted_csv_is_inert_and_reads_back_as_given():
    call("models extract sparse tweets.csv --out o.csv")
    table = read_table("o.csv")
    assert (table.text("id"), table.text("label")) == (["-Ab3x", "k9"], ["-ve", "+ve"])
    assert table.text("text") == read_table("tweets.csv").text("text")
    for text, cell in zip(table.text("text"), table.text("rationale"), strict=True):
        [part] = json.loads(cell)
        assert text[part["start"] : part["end"]] == part["text"]
    assert "'-Ab3x,'@united" in Path("o.csv").read_text()


def test_bullets_score_the_same_through_csv():
    for out in ("o.csv", "o.jsonl"):
        call(f"models refine editor bullets.csv --out {out}")
    assert scores("o.csv") == scores("o.jsonl")
    assert scores("o.csv")["baselines"]["copy"]["exact_match"] == 50


def test_parquet_keeps_its_index_and_nullable_integers():
    call("models extract sparse typed.parquet --out o.parquet")
    given = pd.read_parquet("typed.parquet")
    assert "Int64" in map(str, given.dtypes)
    pd.testing.assert_frame_equal(pd.read_parquet("o.parquet")[given.columns], given)
    pd.testing.assert_frame_equal(models.extract_file("sparse", given)[given.columns], given)


def test_hindi_words_that_differ_in_a_vowel_are_not_shared():
    assert scores("hindi.csv")["rouge1"] == 0


def test_every_format_agrees_though_the_first_chunk_has_no_changes():
    texts = ["Yes."] * 260 + ["- Ice is light.\n- Ice is light.", "It is cold. It is cold."]
    columns = {
        "task_input": ["Why?"] * 262,
        "hypothesis": texts,
        "reference": ["It is cold."] * 262,
    }
    write_table(columns, Path("in.jsonl"))
    for out in (outs := ("o.jsonl", "o.csv", "o.parquet")):
        call(f"models refine editor in.jsonl --out {out} --keep 0.5")
    rows = inspected("o.jsonl")
    assert [bool(row["changes"]) for row in rows] == [False] * 260 + [True] * 2
    assert [row["prediction"] for row in rows[260:]] == ["- Ice is light.", "It is cold."]
    assert [*map(inspected, outs[1:])] == [rows] * 2
    assert [*map(scores, outs[1:])] == [scores("o.jsonl")] * 2


@pytest.mark.parametrize("out", ["o.jsonl", "o.csv", "o.parquet"])
def test_a_gzipped_chat_log_needs_no_option(out):
    log = Path("chat.jsonl").read_text().replace("It floats.", "Ice is light.")
    Path("chat.jsonl.gz").write_bytes(gzip.compress(log.encode()))
    call(f"models refine editor chat.jsonl.gz --out {out} --keep 0.5")
    first, *_ = inspected(out)
    assert [first[name] for name in ("task_input", "hypothesis", "prediction")] == [
        *("Why does ice float?", "Ice is light. Ice is light.", "Ice is light.")
    ]
    assert first["changes"]
    report = scores(out)
    assert (report["rows"], "copy" in report["baselines"]) == (3, True)
    assert len(inspected("chat.jsonl.gz")) == 3


@pytest.mark.parametrize(
    "line",
    [
        "refine editor in.csv --out {}.parquet --keep 0.5",
        "extract sparse in.csv --out sparse/{0}.csv --html {0}.html",
    ],
)
def test_a_killed_run_resumes_to_the_same_files(line, monkeypatch):
    texts = [f"It is {number}. It is {number - number % 2}." for number in range(2_500)]
    write_table(
        {"task_input": ["Why?"] * 2_500, "hypothesis": texts, "text": texts}, Path("in.csv")
    )
    before, resumed = contents("."), line.format("resumed")
    killed = subprocess.run([sys.executable, "-c", KILLED, *resumed.split()], capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    kept, add = [], Journal.add
    monkeypatch.setattr(Journal, "add", lambda self, new: (kept.extend(new), add(self, new)))
    summary = call(f"models {resumed}").stdout
    assert kept == [f"rows from {256 * chunk}" for chunk in range(5, 10)]
    assert call(f"models {line.format('whole')}").stdout == summary.replace("resumed", "whole")
    new = {str(file): held for file, held in contents(".").items() if file not in before}
    whole = {name: held for name, held in new.items() if "whole" in name}
    assert new == whole | {name.replace("whole", "resumed"): held for name, held in whole.items()}


@pytest.mark.parametrize(
    "line",
    [
        "models refine editor qa-hyp.csv --out o.csv",
        "models extract sparse tweets.csv --out o.csv --html o.html",
        "models train sparse-ib --data demo --backbone ENCODER --out o",
        "mixexpl build --input chat.jsonl",
    ],
)
def test_a_wrong_device_is_a_wrong_call(line, encoder, monkeypatch):
    before = contents(".")
    monkeypatch.setenv("MIXEXPL_DEVICE", "gpu")
    assert "MIXEXPL_DEVICE is 'gpu'" in call(line.replace("ENCODER", encoder), 2).stderr
    assert contents(".") == before
