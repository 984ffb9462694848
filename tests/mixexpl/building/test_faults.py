"""Builds that are killed or can't go on. `test_build.py` has Ctrl-C and a worker that dies."""

import errno
import itertools
import json
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

import pytest

import mixexpl
from corpora.errors import DataError
from corpora.published.reading import DEMO_DIR
from mixexpl.building import pipeline as building
from mixexpl.building.shards import build_shard
from mixexpl.errors import CorpusError
from mixexpl.recipe import Recipe
from perturb import PerturbError
from perturb.english import conda_forge, parsing
from perturb.operations.retrieve import DEFAULT_RETRIEVER
from perturb.runtime import checkpoints

build = partial(
    mixexpl.build,
    demo=True,
    corpora=["sen_making"],
    recipe=Recipe(operations={"negate": 1, "repeat-ngram": 1}, shard_rows=6),
    workers=1,
)


def files(corpus):
    paths = (path for path in corpus.rglob("*") if path.is_file())
    return {path.relative_to(corpus): path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    build(out)
    return files(out)


def forked_build(out, killed_at=None, **options):
    """Its exit code, and how many times it turned to the disk."""
    fork = multiprocessing.get_context("fork")
    steps = fork.RawValue("i")

    def count(event, _):
        if event.startswith(("open", "os.")):
            steps.value += 1
            if steps.value == killed_at:
                os.kill(os.getpid(), signal.SIGKILL)

    child = fork.Process(target=lambda: (sys.addaudithook(count), build(out, **options)))
    child.start()
    child.join()
    return child.exitcode, steps.value


def test_a_build_killed_at_any_moment_resumes_to_the_same_files(whole, tmp_path):
    _, steps = forked_build(tmp_path / "counted")
    for moment in [*Random(0).sample(range(1, steps), 20), steps - 3]:
        out = tmp_path / f"killed-{moment}"
        assert forked_build(out, moment)[0] == -signal.SIGKILL
        build(out)
        assert files(out) == whole
        shutil.rmtree(out)


def test_a_killed_overwrite_leaves_one_corpus_whole_and_resumes(whole, tmp_path):
    build(tmp_path / "old", seed=1, recipe=Recipe(operations={"negate": 1}, shard_rows=4))
    old = files(tmp_path / "old")
    _, steps = forked_build(shutil.copytree(tmp_path / "old", tmp_path / "all"), overwrite=True)
    assert files(tmp_path / "all") == whole
    for moment in [steps // 4, steps // 2, *range(steps - 90, steps, 6)]:
        out = shutil.copytree(tmp_path / "old", tmp_path / f"killed-{moment}")
        assert forked_build(out, moment, overwrite=True)[0] == -signal.SIGKILL
        left = {path: data for path, data in files(out).items() if path.parts[0] != ".work"}
        assert left in (old, whole) or (out / ".work/next/manifest.json").is_file()
        build(out, overwrite=True)
        assert files(out) == whole


def test_an_overwrite_keeps_its_finished_shards(whole, tmp_path, monkeypatch):
    build(tmp_path, seed=1)
    counts = []

    def two_shards(tasks, *_):
        counts.append(len(tasks))
        yield from map(build_shard, tasks[:2])
        if tasks[2:]:
            raise KeyboardInterrupt

    monkeypatch.setattr(building, "run_shards", two_shards)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            build(tmp_path, overwrite=True)
        assert mixexpl.verify(tmp_path).ok
    build(tmp_path, overwrite=True)
    assert (counts, files(tmp_path)) == ([6, 4, 2], whole)


def test_an_overwrite_that_fails_leaves_the_corpus_as_it_was(whole, tmp_path):
    build(tmp_path / "out")
    (tmp_path / "blank.csv").write_text("explanation,notes\n,a\n,b\n")
    with pytest.raises(CorpusError, match="No source row gave a pair"):
        build(
            tmp_path / "out", demo=False, corpora=[], inputs=tmp_path / "blank.csv", overwrite=True
        )
    assert files(tmp_path / "out") == whole


@pytest.mark.parametrize("writes", [0, 1, 4, 13, 14], ids=lambda n: f"after {n} files")
def test_a_full_disk_is_named_and_the_build_resumes(whole, tmp_path, monkeypatch, writes):
    calls = itertools.count()

    def fsync(_):
        if next(calls) >= writes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(CorpusError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        build(tmp_path)
    assert len(list(tmp_path.glob(".work/receipts/*"))) == min(6, max(0, writes - 1) // 2)
    assert not list(tmp_path.rglob("*.part"))
    build(tmp_path)
    assert files(tmp_path) == whole


def test_a_read_only_folder_is_named(tmp_path, monkeypatch):
    def refuse(path, *_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))

    monkeypatch.setattr(os, "mkdir", refuse)  # Permissions wouldn't stop root.
    with pytest.raises(CorpusError, match=f"Couldn't build in {tmp_path}: .*Read-only"):
        build(tmp_path)


def test_a_task_of_an_earlier_run_can_write_nothing(whole, tmp_path, monkeypatch):
    tasks = []
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(building, "run_shards", lambda given, *_: tasks.extend(given) or 1 / 0)
        build(tmp_path, seed=1)

    def run_beside_a_straggler(given, *_):
        yield from map(build_shard, given)
        with pytest.raises(FileNotFoundError):
            build_shard(tasks[0])

    monkeypatch.setattr(building, "run_shards", run_beside_a_straggler)
    build(tmp_path, overwrite=True)
    assert files(tmp_path) == whole


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.parquet"])
def test_an_empty_file_is_named(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(DataError, match=f"{name} .*(empty|no rows|0 bytes)"):
        mixexpl.build(tmp_path / "out", inputs=[tmp_path / name], recipe="rules")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("test.tsv", b"", "test.tsv is empty"),
        ("PUBHEALTH.zip", b"<!DOCTYPE html><p>Quota exceeded", "PUBHEALTH.zip is damaged"),
    ],
)
def test_a_bad_copy_of_a_corpus_is_named(tmp_path, name, content, cause):
    shutil.copytree(DEMO_DIR / "pubhealth", tmp_path / "pubhealth")
    (tmp_path / "pubhealth" / name).write_bytes(content)
    with pytest.raises(DataError, match=cause):
        mixexpl.build(tmp_path / "out", data_dir=tmp_path, corpora=["pubhealth"], recipe="rules")


def test_an_enormous_row_is_counted_and_the_rest_are_built(tmp_path):
    golds = ["Ice is cold. " * 400_000, "Snow is white. " * 3_000, "Rain is wet."]
    table = tmp_path / "own.jsonl"
    table.write_text("\n".join(json.dumps({"explanation": gold}) for gold in golds))
    manifest = mixexpl.build(tmp_path / "out", inputs=[table], recipe="rules")
    assert (manifest.rows, manifest.corpora["own"].skipped) == (2, {"too-long": 1})
    assert mixexpl.verify(tmp_path / "out").ok


def test_a_corpus_holds_none_of_its_authors_paths(tmp_path):
    (tmp_path / "own.csv").write_text("explanation\nIce is cold.\n")
    (tmp_path / "ops.py").write_text(
        "from perturb import Edit, Operation\nclass Shout(Operation):\n"
        "    def propose(self, draft, rng): return [Edit.insert(at=len(draft.text), text='!')]"
    )
    recipe = Recipe(operations={f"{tmp_path}/ops.py:Shout": 1}, retriever=f"{tmp_path}/model")
    manifest = mixexpl.build(tmp_path / "out", inputs=[tmp_path / "own.csv"], recipe=recipe)
    assert manifest.settings["recipe"]["operations"] == {"ops.py:Shout": 1}
    assert not any(str(tmp_path).encode() in data for data in files(tmp_path / "out").values())


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("answers", [True, False], ids=["no such model", "no network"])
def test_a_model_that_cannot_be_fetched_is_named(run, tmp_path, answers):
    (tmp_path / "recipe.toml").write_text('retriever = "nobody/nothing"')
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyHub) as hub, socket.socket() as closed:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        closed.bind(("127.0.0.1", 0))
        port = hub.server_port if answers else closed.getsockname()[1]
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }
        done = run("mixexpl", "build", "--demo", "--recipe", "recipe.toml", cwd=tmp_path, env=env)
        hub.shutdown()
    assert done.returncode == 1
    assert "Couldn't load the model nobody/nothing" in done.stderr
    assert ("404" if answers else "onnect") in done.stderr
    assert not list((tmp_path / "mixexpl-corpus").iterdir())


def test_truncated_weights_are_named(tmp_path):
    model = shutil.copytree(checkpoints.locate(DEFAULT_RETRIEVER), tmp_path / "model")
    os.truncate(model / "model.safetensors", 100_000)
    with pytest.raises(PerturbError, match=f"Couldn't load the model {model}"):
        build(tmp_path / "out", recipe=Recipe(operations={"retrieve": 1}, retriever=str(model)))


def test_without_a_network_it_says_how_to_get_spacys_model(tmp_path, monkeypatch):
    def fail(package, folder):
        Path(folder, "half").touch()
        raise OSError("network is unreachable")

    monkeypatch.setattr(conda_forge, "unpack", fail)
    monkeypatch.setattr(parsing, "MODEL", "en_absent")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")
    with pytest.raises(PerturbError, match=r"unreachable.*spacy download"):
        build(tmp_path / "out")
    assert files(tmp_path) == {}
