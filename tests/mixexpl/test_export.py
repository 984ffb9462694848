import csv
import json
import shutil
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mixexpl
from corpora.pairs import read_pairs
from mixexpl.errors import CorpusError, SettingsError
from mixexpl.storage.manifest import MANIFEST, Manifest, Shard, read_manifest
from mixexpl.storage.store import SCHEMA

FIELDS = ("task_input", "task_output", "explanation", "hypothesis")


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def stored(demo_corpus):
    return mixexpl.load(demo_corpus).to_dict("records")


@pytest.fixture
def one_pair(tmp_path):
    """A corpus of one train row with the given texts."""

    def write(**texts):
        folder = tmp_path / "corpus"
        (folder / "data").mkdir(parents=True)
        row = dict.fromkeys(FIELDS, "") | {"id": "mine/1#0", "corpus": "mine", "operations": []}
        shard = Shard(
            file="data/train-00000.parquet", corpus="mine", split="train", rows=1, sha256=""
        )
        pq.write_table(pa.Table.from_pylist([row | texts], SCHEMA), folder / shard.file)
        (folder / MANIFEST).write_text(Manifest(shards=[shard], finished=True).to_json())
        return folder

    return write


def test_a_folder_gets_a_file_for_each_split(demo_corpus, stored, tmp_path, run):
    result = run("mixexpl", "export", demo_corpus, "--to", "jsonl", "--out", tmp_path / "out")
    assert result.returncode == 0
    for split in ("train", "validation", "test"):
        rows = lines(tmp_path / "out" / f"{split}.jsonl")
        assert [row["id"] for row in rows] == [row["id"] for row in stored if row["split"] == split]
        assert f"{split}.jsonl: {len(rows):,} {split} pairs" in result.stdout


def test_one_file_keeps_every_column_and_names_each_rows_split(demo_corpus, stored, tmp_path):
    mixexpl.export(demo_corpus, to="jsonl", out=tmp_path / "all.jsonl")
    lists = ("operations", "edits", "noise_spans")
    assert lines(tmp_path / "all.jsonl") == [
        row | {name: list(row[name]) for name in lists} for row in stored
    ]


def test_choosing_a_split(demo_corpus, tmp_path):
    mixexpl.export(demo_corpus, to="preference", out=tmp_path / "t.jsonl", splits=["test"])
    assert {row["split"] for row in lines(tmp_path / "t.jsonl")} == {"test"}


def test_the_authors_csv_reads_back_and_has_their_preambles(demo_corpus, stored, tmp_path):
    path = tmp_path / "eib.csv"
    mixexpl.export(demo_corpus, to="eib-csv", out=path, verbatim=True)
    pairs = read_pairs(path)
    for field in (*FIELDS, "id", "split"):
        assert getattr(pairs, field) == [row[field] for row in stored]
    assert pairs.operations == [list(row["operations"]) for row in stored]
    with path.open(encoding="utf-8", newline="") as file:
        rows = {row["task_name"]: row for row in csv.DictReader(file)}
    assert rows["senmaking"]["task_ipt"].startswith(
        "There are two statements and select which one is true.<|exp|>Sentence 1 is"
    )
    assert rows["liar_plus"]["expl_ipt"].startswith(
        "Let's explain a journalistic claim and veracity label.<|exp|>"
    )


def test_csv_guards_formulas_and_says_so(one_pair, tmp_path):
    corpus = one_pair(explanation="=1+1", task_output="-3.5", hypothesis='a,"b"\r\n<|exp|>')
    exported = mixexpl.export(corpus, to="eib-csv", out=tmp_path / "safe.csv")
    with (tmp_path / "safe.csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["expl_opt"], row["task_opt"]) == ("'=1+1", "-3.5")
    assert row["expl_ipt"].endswith('<|exp|>a,"b"\r\n<|exp|>')
    assert "before 1 cell" in " ".join(exported.notes) and "<|exp|>" in " ".join(exported.notes)
    mixexpl.export(corpus, to="eib-csv", out=tmp_path / "exact.csv", verbatim=True)
    assert read_pairs(tmp_path / "exact.csv").explanation == ["=1+1"]


def test_preference_prefers_the_gold_and_its_prompt_gives_neither_away(one_pair, tmp_path):
    corpus = one_pair(task_input="{x} %s?", task_output="So.", explanation="G", hypothesis="H")
    mixexpl.export(corpus, to="preference", out=tmp_path / "p.jsonl")
    assert lines(tmp_path / "p.jsonl") == [
        {
            "prompt": "Explain why the answer is right.\n\nInput: {x} %s?\n\nAnswer: So.\n\n"
            "Explanation:\n",
            "chosen": "G",
            "rejected": "H",
            "id": "mine/1#0",
            "split": "train",
        }
    ]


def test_prompt_completion_as_messages(one_pair, tmp_path):
    corpus = one_pair(explanation="Gold.", hypothesis="Damaged.")
    mixexpl.export(corpus, to="prompt-completion", out=tmp_path / "p.jsonl", chat=True)
    (row,) = lines(tmp_path / "p.jsonl")
    (prompt,) = row["prompt"]
    assert prompt["role"] == "user" and prompt["content"].endswith("order.\n\nDraft: Damaged.")
    assert row["completion"] == [{"role": "assistant", "content": "Gold."}]


@pytest.mark.parametrize("chat", [False, True])
def test_the_extension_picks_the_format(demo_corpus, tmp_path, chat):
    for name in ("p.jsonl", "p.json", "p.parquet"):
        mixexpl.export(demo_corpus, to="preference", out=tmp_path / name, chat=chat)
    rows = lines(tmp_path / "p.jsonl")
    assert json.loads((tmp_path / "p.json").read_text()) == rows
    assert pq.read_table(tmp_path / "p.parquet").to_pylist() == rows


def test_a_slash_makes_a_dotted_name_a_folder(demo_corpus, tmp_path):
    mixexpl.export(demo_corpus, to="eib-csv", out=f"{tmp_path}/v1.2/")
    assert (tmp_path / "v1.2/train.csv").is_file()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "xml"}, "choose from eib-csv, jsonl, preference, prompt-completion"),
        ({"to": "eib-csv"}, "name in .csv"),
        ({"to": "jsonl", "chat": True}, "--chat goes with"),
        ({"to": "jsonl", "splits": ["dev"]}, "choose from train, validation, test"),
    ],
)
def test_a_wrong_call_writes_nothing(demo_corpus, tmp_path, options, message):
    with pytest.raises(SettingsError, match=message):
        mixexpl.export(demo_corpus, out=tmp_path / "out.jsonl", **options)
    assert not list(tmp_path.iterdir())


def test_an_existing_file_stops_the_whole_export(demo_corpus, tmp_path):
    (tmp_path / "test.jsonl").write_text("mine")
    with pytest.raises(SettingsError, match="--overwrite"):
        mixexpl.export(demo_corpus, to="jsonl", out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    mixexpl.export(demo_corpus, to="jsonl", out=tmp_path, overwrite=True)
    assert lines(tmp_path / "test.jsonl")


def test_a_split_left_by_another_export_is_refused(demo_corpus, one_pair, tmp_path):
    mixexpl.export(demo_corpus, to="jsonl", out=tmp_path / "out")
    with pytest.raises(SettingsError, match="from another export"):
        mixexpl.export(one_pair(), to="jsonl", out=tmp_path / "out", overwrite=True)


def test_one_split_goes_only_beside_its_own_corpus(demo_corpus, tmp_path):
    out = tmp_path / "out"
    for split in ("test", "train"):
        mixexpl.export(demo_corpus, to="jsonl", out=out, splits=[split])
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    assert before.keys() == {"train.jsonl", "test.jsonl"}
    mixexpl.build(tmp_path / "other", demo=True, corpora=["aqua_rat"], recipe="rules")
    with pytest.raises(SettingsError, match=r"test\.jsonl is from another export"):
        mixexpl.export(tmp_path / "other", to="jsonl", out=out, splits=["train"], overwrite=True)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("file", ["../own.parquet", "/own.parquet", "data/../../own.parquet", ""])
def test_a_manifest_leads_nowhere_outside_its_folder(one_pair, tmp_path, file):
    corpus, shard = one_pair(), "data/train-00000.parquet"
    (corpus / shard).rename(tmp_path / "own.parquet")
    if file:
        (corpus / MANIFEST).write_text((corpus / MANIFEST).read_text().replace(shard, file))
    else:
        (corpus / shard).symlink_to(tmp_path / "own.parquet")
    with pytest.raises(CorpusError, match=r"isn't a file in data/|leads outside"):
        mixexpl.export(corpus, to="jsonl", out=tmp_path / "out.jsonl")


def test_the_corpus_is_never_written_over(one_pair):
    corpus = one_pair()
    for name in (MANIFEST, "data/train-00000.parquet"):
        with pytest.raises(SettingsError, match="the corpus itself"):
            mixexpl.export(corpus, to="preference", out=corpus / name, overwrite=True)


def test_a_damaged_shard_leaves_no_file(demo_corpus, tmp_path):
    corpus = shutil.copytree(demo_corpus, tmp_path / "corpus")
    manifest = read_manifest(corpus)
    manifest.shards = [replace(s, rows=s.rows + (s.split == "test")) for s in manifest.shards]
    (corpus / MANIFEST).write_text(manifest.to_json())
    with pytest.raises(CorpusError, match="not what the manifest describes"):
        mixexpl.export(corpus, to="jsonl", out=tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())
