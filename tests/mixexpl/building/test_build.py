import json
import shutil
import signal
import time

import datasets
import pandas as pd
import psutil
import pytest

import mixexpl
from corpora.published.catalog import CORPORA
from mixexpl.building import folder
from mixexpl.errors import CorpusError, SettingsError
from mixexpl.recipe import Recipe

OWN_OPERATION = """
import os, time
from perturb import Edit
from perturb import Operation

class Shout(Operation):
    def propose(self, draft, rng):
        time.sleep(float(os.environ.get("SHOUT_SECONDS", 0)))
        if os.environ.get("SHOUT_DIES"):
            os._exit(1)
        return [Edit.insert(at=len(draft.text), text="!")]
"""


def files(corpus):
    paths = (path for path in corpus.rglob("*") if path.is_file())
    return {str(path.relative_to(corpus)): path.read_bytes() for path in paths}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def project(tmp_path):
    """A user's folder, with an operation of their own and files that share our modules' names."""
    (tmp_path / "ops.py").write_text(OWN_OPERATION)
    (tmp_path / "recipe.toml").write_text(
        '[operations]\n"ops.py:Shout" = 1\nshuffle = 1\nrepeat-ngram = 1\nreplace-sentence = 1\n'
    )
    for name in ("models.py", "cli.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    return tmp_path


def test_pandas_and_datasets_open_a_corpus(demo_corpus, tmp_path):
    rows = mixexpl.load(demo_corpus)
    assert set(rows.corpus) == set(CORPORA)
    assert rows.id.is_unique
    assert sorted(pd.read_parquet(demo_corpus / "data").id) == sorted(rows.id)
    loaded = datasets.load_dataset(str(demo_corpus), cache_dir=str(tmp_path))
    assert {
        split: len(part) for split, part in loaded.items()
    } == rows.split.value_counts().to_dict()
    assert sorted(path.name for path in demo_corpus.iterdir()) == [
        "README.md",
        "data",
        "manifest.json",
    ]


def test_the_default_recipe_gives_the_same_rows_with_one_worker_or_two(run, tmp_path):
    for workers in (1, 2):
        call = ["--corpus", "science_qa", "sen_making", "--workers", workers]
        out, env = tmp_path / str(workers), {"PYTHONHASHSEED": str(workers)}
        done = run("mixexpl", "build", "--demo", *call, "--out", out, env=env)
        assert done.returncode == 0, done.stderr
        assert "Hypothesis" in done.stdout
        assert "Warning" not in done.stderr
    assert files(tmp_path / "1") == files(tmp_path / "2")
    assert mixexpl.verify(out).ok
    assert {"infill", "retrieve"} <= set(mixexpl.load(out).operations.explode())
    manifest = json.loads((out / "manifest.json").read_text())
    assert len(manifest["models"]["facebook/bart-base"]) == 40
    assert manifest["device"]["precision"] in ("float32", "bfloat16")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_build_resumes_to_the_same_files(run, start, project, how):
    call = ["mixexpl", "build", "--demo", "--recipe", "recipe.toml", "--workers", "2"]
    assert run(*call, "--out", "whole", cwd=project).returncode == 0
    out = project / "stopped"
    with start(*call, "--out", out, cwd=project, env={"SHOUT_SECONDS": "0.2"}) as process:
        wait_for(lambda: any(out.glob(".work/receipts/*.json")))
        assert "still running" in run(*call, "--out", out, cwd=project).stderr
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
    wait_for(lambda: all(not w.is_running() or w.status() == "zombie" for w in workers))
    with pytest.raises(CorpusError, match="unfinished"):
        mixexpl.load(out)
    min(out.glob("data/*")).write_bytes(b"damaged while it lay")
    resumed = run(*call, "--out", out, cwd=project)
    assert resumed.returncode == 0, resumed.stderr
    assert files(out) == files(project / "whole")
    assert "shout" in set(mixexpl.load(out).operations.explode())


def test_a_worker_that_dies_is_reported(run, project):
    call = ["build", "--demo", "--recipe", "recipe.toml", "--workers", "2"]
    done = run("mixexpl", *call, cwd=project, env={"SHOUT_DIES": "1"})
    assert (done.returncode, "A worker died" in done.stderr) == (1, True)


def test_another_build_is_refused_unless_overwritten(demo_corpus, tmp_path):
    out = shutil.copytree(demo_corpus, tmp_path / "corpus")
    (out / "notes.txt").write_text("mine")
    before = files(out)
    mixexpl.build(out, demo=True, recipe="rules")
    with pytest.raises(CorpusError, match="differs in: seed"):
        mixexpl.build(out, demo=True, recipe="rules", seed=1)
    assert files(out) == before
    mixexpl.build(out, demo=True, recipe="rules", corpora=["aqua_rat"], overwrite=True)
    assert set(mixexpl.load(out).corpus) == {"aqua_rat"}
    assert mixexpl.verify(out).ok
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["README.md", "manifest.json", "data/a.parquet", ".work/notes"])
def test_someone_elses_files_are_never_touched(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    with pytest.raises(CorpusError, match=r"not a build's|not a mixexpl manifest"):
        mixexpl.build(tmp_path, demo=True, recipe="rules", overwrite=True)
    assert files(tmp_path) == {name: b"{}"}


def test_a_running_build_is_not_overwritten(tmp_path):
    with folder.claimed(tmp_path), pytest.raises(CorpusError, match="still running"):
        mixexpl.build(tmp_path, demo=True, recipe="rules", overwrite=True)


def test_variants_share_a_source_and_limits_nest(demo_corpus, tmp_path):
    options = {"demo": True, "recipe": "rules", "corpora": ["science_qa"]}
    manifest = mixexpl.build(tmp_path / "a", limit=10, variants=3, **options)
    mixexpl.build(tmp_path / "b", limit=5, **options)
    many, few = (mixexpl.load(tmp_path / name, split="train") for name in "ab")
    assert set(many.source_id.value_counts()) == {3}
    assert many.hypothesis.nunique() == 30
    assert set(few.source_id) < set(many.source_id)
    assert list(few.source_id) != list(
        mixexpl.load(demo_corpus).query("corpus == 'science_qa'").source_id[:5]
    )
    assert manifest.corpora["science_qa"].skipped == {"over-limit": 14}


def test_rows_and_splits_with_no_pair_are_counted_and_leave_no_file(tmp_path):
    table = tmp_path / "own.csv"
    table.write_text("explanation,split\nIce melts. It is wet.,train\nOne sentence.,test\n")
    manifest = mixexpl.build(tmp_path / "out", inputs=[table], operations=["shuffle"])
    assert manifest.corpora["own"].skipped == {"no-operation": 1}
    assert list(datasets.load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path))) == ["train"]
    assert mixexpl.verify(tmp_path / "out").ok
    with pytest.raises(CorpusError, match=r"No source row gave a pair.*echo: no-sample"):
        mixexpl.build(tmp_path / "none", inputs=[table], operations=["echo"])
    assert not list((tmp_path / "none").iterdir())


def test_own_files_mix_with_the_six_and_win_over_the_variable(run, tmp_path):
    (tmp_path / "a.csv").write_text("My notes\n\nWhy;ID\nThe soup is hot.;007\n")
    (tmp_path / "b.jsonl").write_text('{"WHY": "The tea is hot."}\n')
    call = [
        "build",
        "--recipe",
        "rules",
        "--input",
        "a.csv",
        "b.jsonl",
        "--explanation-column",
        "why",
    ]
    env = {"MIXEXPL_DATA_DIR": "nowhere"}
    assert run("mixexpl", *call, cwd=tmp_path, env=env).returncode == 0
    assert "a/007" in set(mixexpl.load(tmp_path / "mixexpl-corpus").source_id)
    run("mixexpl", *call, "--demo", "--corpus", "aqua_rat", "--overwrite", cwd=tmp_path, env=env)
    assert set(mixexpl.load(tmp_path / "mixexpl-corpus").corpus) == {"a", "b", "aqua_rat"}


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("repeat_familes = true", "unknown key `repeat_familes`"),
        ("[operations]\nnegat = 1", "no operation 'negat'"),
        ("[operations]\nnegate = -1", "operations.negate"),
        ("[operations]\nnegate = 0", "weight above 0"),
        ("counts = {0 = 1}", "counts.0"),
        ("base = 'mine'", "choose from paper, rules, llm"),
        ("counts = ", "not TOML"),
    ],
)
def test_a_wrong_recipe_is_refused_before_anything_is_written(tmp_path, toml, message):
    (tmp_path / "recipe.toml").write_text(toml)
    with pytest.raises(SettingsError, match=message):
        mixexpl.build(tmp_path / "out", demo=True, recipe=tmp_path / "recipe.toml")
    assert not (tmp_path / "out").exists()


def test_a_recipe_may_repeat_families(tmp_path):
    recipe = Recipe(operations={"repeat-ngram": 1}, counts={3: 1}, repeat_families=True)
    mixexpl.build(tmp_path, demo=True, corpora=["science_qa"], recipe=recipe)
    assert set(mixexpl.load(tmp_path).operations.map(len)) == {3}


def test_the_real_corpora_keep_every_promise(data_dir, tmp_path):
    manifest = mixexpl.build(tmp_path, data_dir=data_dir, recipe="rules", limit=100)
    assert mixexpl.verify(tmp_path).problems == []
    assert set(mixexpl.load(tmp_path).corpus) == set(CORPORA)
    assert sum(tally.skipped["duplicate-across-splits"] for tally in manifest.corpora.values()) > 30
