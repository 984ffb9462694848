import json
import shutil
from dataclasses import asdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mixexpl
from mixexpl.errors import CorpusError
from mixexpl.storage.store import SCHEMA
from perturb import Edit
from perturb.text.edits import noise_spans, replay

SHARD = "data/train-00000.parquet"


@pytest.fixture
def corpus(demo_corpus, tmp_path):
    return shutil.copytree(demo_corpus, tmp_path / "corpus")


def change_first_row(corpus, **changes):
    rows = pq.read_table(corpus / SHARD).to_pylist()
    rows[0] |= changes
    pq.write_table(pa.Table.from_pylist(rows, SCHEMA), corpus / SHARD)
    return rows[0]["id"]


def edited(gold, *edits):
    edits = [Edit(name, at, at + len(before), before, after) for name, at, before, after in edits]
    return {
        "explanation": gold,
        "hypothesis": replay(gold, edits),
        "operations": [edit.operation for edit in edits],
        "edits": [asdict(edit) for edit in edits],
        "noise_spans": [asdict(span) for span in noise_spans(edits)],
    }


def checks(corpus):
    return {(problem.where, problem.check) for problem in mixexpl.verify(corpus).problems}


@pytest.mark.parametrize(
    ("check", "changes"),
    [
        ("replay", {"hypothesis": "Something else."}),
        ("missing-value", {"explanation": None}),
        ("operations", {"operations": ["infill"]}),
        ("noise-spans", {"noise_spans": [{"operation": "negate", "start": 0, "end": 1}]}),
        ("no-change", edited("It is.")),
        ("no-change", edited("It is.", ("negate", 5, "", " not"), ("negate", 5, " not", ""))),
        (
            "touches-earlier-edit",
            edited("It is.", ("negate", 5, "", " not"), ("antonym", 6, "not", "so")),
        ),
        ("too-many-words", edited("It is.", ("infill", 5, "", " so" * 25))),
        ("no-gold-left", edited("It is.", ("replace-sentence", 0, "It is.", "Cats purr."))),
        ("no-gold-left", edited("It is so.", ("cut-off", 5, " so.", ""))),
        (
            "erases-shuffle",
            edited(
                "Aa. Bb.",
                ("shuffle", 0, "Aa. Bb.", "Bb. Aa."),
                ("replace-sentence", 0, "Bb.", "Cc."),
            ),
        ),
    ],
)
def test_a_row_that_breaks_a_promise_is_named(corpus, check, changes):
    row = change_first_row(corpus, **changes)
    assert checks(corpus) == {(SHARD, "checksum"), (row, check)}


def test_leaks_and_repeated_ids(corpus):
    other = mixexpl.load(corpus, split="test").iloc[0]
    change_first_row(
        corpus, id=other.id, task_input=other.task_input.upper(), task_output=other.task_output
    )
    assert {(other.id, "leak"), (other.id, "duplicate-id")} <= checks(corpus)


def test_damaged_missing_and_stray_files(corpus):
    (corpus / SHARD).rename(corpus / "data/train-99999.parquet")
    (corpus / "data/test-00000.parquet").write_bytes(b"PAR1")
    assert checks(corpus) == {
        (SHARD, "unreadable"),
        ("data/train-99999.parquet", "stray-file"),
        ("data/test-00000.parquet", "checksum"),
        ("data/test-00000.parquet", "unreadable"),
        ("aqua_rat", "unaccounted-rows"),
        ("aqua_rat", "row-count"),
    }


def test_a_newer_format_is_refused(corpus):
    manifest = json.loads((corpus / "manifest.json").read_text())
    (corpus / "manifest.json").write_text(json.dumps(manifest | {"format_version": 2}))
    with pytest.raises(CorpusError, match=r"format version 2.*Upgrade"):
        mixexpl.verify(corpus)


def test_the_command_exits_with_1_and_names_the_row(run, corpus):
    assert run("mixexpl", "verify", corpus).returncode == 0
    row = change_first_row(corpus, hypothesis="Something else.")
    done = run("mixexpl", "verify", corpus)
    assert (done.returncode, f"{row}: replay" in done.stdout) == (1, True)
    report = json.loads(run("mixexpl", "verify", corpus, "--json").stdout)
    assert (report["ok"], report["problems"][1]["where"]) == (False, row)
