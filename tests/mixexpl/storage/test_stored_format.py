"""`fixtures/format-1` was built from the demo's rows by an earlier mixexpl. Never rebuild it."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mixexpl
from mixexpl.commands import app

STORED = Path(__file__).parents[2] / "fixtures" / "format-1"
COMMANDS = [
    ["verify"],
    ["inspect"],
    ["inspect", "--html", "page.html"],
    ["export", "--to", "jsonl", "--out", "rows.jsonl"],
]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(STORED, tmp_path / "corpus")


def call(command, corpus):
    return CliRunner().invoke(app, [*command, str(corpus)], catch_exceptions=False)


def test_a_corpus_of_format_1_opens_verifies_exports_and_inspects(corpus):
    rows = mixexpl.load(corpus)
    assert len(rows) == 18
    verified, inspected, page, exported = (call(command, corpus) for command in COMMANDS)
    assert [done.exit_code for done in (verified, inspected, page, exported)] == [0] * 4
    assert "OK: 18 rows" in verified.stdout
    assert "sen_making" in inspected.stdout
    assert rows.source_id[0] in Path("page.html").read_text("utf-8").replace("\\/", "/")
    lines = Path("rows.jsonl").read_text("utf-8").splitlines()
    assert sorted(json.loads(line)["hypothesis"] for line in lines) == sorted(rows.hypothesis)


@pytest.mark.parametrize("command", [*COMMANDS, ["build", "--demo", "--overwrite", "--out"]])
def test_a_newer_format_is_refused_and_left_alone(corpus, command):
    newer = json.dumps({"format_version": 2, "parts": []})
    (corpus / "manifest.json").write_text(newer)
    done = call(command, corpus)
    assert (done.exit_code, "Upgrade mixexpl" in done.stderr) == (1, True)
    assert (corpus / "manifest.json").read_text() == newer
    assert len(list(corpus.glob("data/*"))) == 6


@pytest.mark.parametrize(
    "command", [*COMMANDS, ["build", "--demo", "--recipe", "rules", "--limit", "3", "--out"]]
)
def test_a_truncated_shard_is_named(corpus, command):
    if command[0] == "build":
        shutil.rmtree(corpus)
        assert call(command, corpus).exit_code == 0
    shard = corpus / "data" / "train-00000.parquet"
    shard.write_bytes(shard.read_bytes()[:1000])
    done = call(command, corpus)
    assert (done.exit_code, shard.name in done.output) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["corpus"]
