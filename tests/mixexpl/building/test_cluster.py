"""A real scheduler and two worker processes, all on loopback."""

import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from distributed import Client, LocalCluster, Worker
from typer.testing import CliRunner

import mixexpl
from mixexpl.building import cluster, workers
from mixexpl.commands import app
from mixexpl.errors import CorpusError, SettingsError
from mixexpl.recipe import Recipe

# The first worker to find the file `trap` takes it away, and is killed.
TRAP = """
import os, signal
from perturb import Edit
from perturb import Operation

class Trap(Operation):
    def propose(self, draft, rng):
        try:
            os.unlink(os.path.join(os.path.dirname(__file__), "trap"))
        except FileNotFoundError:
            return [Edit.insert(at=len(draft.text), text="!")]
        os.kill(os.getpid(), signal.SIGKILL)
"""
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
# Without a dashboard, the scheduler still serves its health checks at this address.
LOOPBACK["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
NEURAL = Recipe(operations={"retrieve": 1, "infill": 1, "negate": 1})

build = partial(mixexpl.build, demo=True, corpora=["sen_making"], recipe="rules")


def files(corpus):
    paths = (path for path in corpus.rglob("*") if path.is_file())
    return {path.relative_to(corpus): path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **LOOPBACK) as local, Client(local) as client:
        yield client


@pytest.fixture
def address(client):
    client.wait_for_workers(2)
    return client.scheduler.address


def test_rows_equal_a_local_builds_when_a_worker_is_killed(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The workers are in another folder.
    Path("ops.py").write_text(TRAP)
    Path("recipe.toml").write_text('shard_rows = 4\n[operations]\n"ops.py:Trap" = 1\nshuffle = 1')
    build("local", recipe="recipe.toml")
    Path("trap").touch()
    call = ["build", "--demo", "--corpus", "sen_making", "--recipe", "recipe.toml", "--out", "far"]
    done = CliRunner().invoke(app, [*call, "--scheduler", address], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    assert not Path("trap").exists()
    assert files(Path("far")) == files(Path("local"))


def test_neural_rows_equal_a_local_builds_and_models_load_once(client, address, tmp_path):
    build(tmp_path / "local", recipe=NEURAL, limit=6)
    build(tmp_path / "far", recipe=NEURAL, limit=6, scheduler=address)
    assert files(tmp_path / "far") == files(tmp_path / "local")

    def loads():
        from perturb.neural.retriever import load_retriever

        return load_retriever.cache_info().misses

    assert max(client.run(loads).values()) == 1


def test_another_version_on_a_worker_is_refused(client, address, tmp_path):
    [odd, _] = client.nthreads()
    client.run(lambda: setattr(mixexpl, "__version__", "0.0.1"), workers=[odd])
    try:
        with pytest.raises(CorpusError, match=f"{odd} .* has mixexpl 0.0.1"):
            build(tmp_path, scheduler=address)
    finally:
        client.run(lambda v: setattr(mixexpl, "__version__", v), mixexpl.__version__)


def test_another_precision_on_a_worker_is_refused(client, address, tmp_path, monkeypatch):
    for worker, name in zip(client.nthreads(), ["float32", "bfloat16"], strict=True):
        client.run(lambda name: os.environ.update(MIXEXPL_PRECISION=name), name, workers=[worker])
    try:
        with pytest.raises(CorpusError, match=r"different rows: .*float32"):
            build(tmp_path, recipe=NEURAL, scheduler=address)
        # So is one that joins after the survey.
        monkeypatch.setattr(cluster.Cluster, "device", lambda *_, **__: cluster.Device("x", "y"))
        with pytest.raises(CorpusError, match=r"it has \w+ in \w+, and this build x in y"):
            build(tmp_path, recipe=NEURAL, scheduler=address)
    finally:
        client.run(lambda: os.environ.pop("MIXEXPL_PRECISION"))


def test_a_worker_that_cannot_see_the_folder_is_named(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Left relative, the path means another place to the workers, as on a disk of their own.
    monkeypatch.setattr(Path, "absolute", lambda path: path)
    with pytest.raises(CorpusError, match=r"worker tcp://\S+ .* can't see unshared.*shared stor"):
        build("unshared", scheduler=address)


def test_no_workers_and_threaded_workers_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    threaded = LOOPBACK | {"threads_per_worker": 2, "protocol": "tcp", "worker_class": Worker}
    with LocalCluster(n_workers=0, processes=False, **threaded) as local:
        with pytest.raises(CorpusError, match="no workers"):
            build(tmp_path, scheduler=local.scheduler_address)
        local.scale(1)
        local.wait_for_workers(1)
        with pytest.raises(CorpusError, match="--nthreads 1"):
            build(tmp_path, scheduler=local.scheduler_address)
    assert not list(tmp_path.iterdir())


def test_workers_that_are_all_paused_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    monkeypatch.setattr(cluster.Cluster, "device", lambda *_, **__: None)
    small = LOOPBACK | {"protocol": "tcp", "worker_class": Worker, "memory_limit": "10MB"}
    with LocalCluster(n_workers=1, processes=False, **small) as local:
        while local.scheduler.running:
            time.sleep(0.02)
        with pytest.raises(CorpusError, match=r"paused.*--memory-limit 0"):
            build(tmp_path, scheduler=local.scheduler_address)


@pytest.mark.parametrize(("gigabytes", "count"), [([80], 4), ([80, 16], 4), ([4], 1), ([], 4)])
def test_local_workers_are_sized_by_the_gpus(monkeypatch, gigabytes, count):
    cards = [SimpleNamespace(total_memory=size * 2**30) for size in gigabytes]
    cuda = SimpleNamespace(device_count=cards.__len__, get_device_properties=cards.__getitem__)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    monkeypatch.setattr(workers.loky, "cpu_count", lambda: 16)
    monkeypatch.setattr(workers.psutil, "virtual_memory", lambda: SimpleNamespace(available=2**40))
    tasks = [SimpleNamespace(items=range(100_000), variants=1)]
    assert workers.default_workers(tasks, on_gpu=True) == count


def test_a_lost_scheduler_is_named_and_the_build_resumes_here(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    monkeypatch.setattr(cluster.Cluster, "device", lambda *_, **__: None)
    with LocalCluster(n_workers=0, **LOOPBACK) as local, ThreadPoolExecutor() as thread:
        running = thread.submit(build, tmp_path, scheduler=local.scheduler_address)
        while not (local.scheduler.tasks or running.done()):
            time.sleep(0.02)
        local.close()
        with pytest.raises(CorpusError, match="Lost the scheduler"):
            running.result()
    assert build(tmp_path).finished


def test_wrong_addresses_and_calls(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed, pytest.raises(CorpusError, match="No Dask scheduler answers"):
        closed.bind(("127.0.0.1", 0))
        build(tmp_path, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    for wrong in ("", "ftp://127.0.0.1:1", "127.0.0.1:port"):
        with pytest.raises(SettingsError, match="address"):
            build(tmp_path, scheduler=wrong)
    with pytest.raises(SettingsError, match="not both"):
        build(tmp_path, scheduler="127.0.0.1:1", workers=2)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CorpusError, match=r"pip install 'mixexpl\[cluster\]'"):
        build(tmp_path, scheduler="127.0.0.1:1")
    assert not list(tmp_path.iterdir())


def test_the_workers_of_a_machine_take_turns_at_its_gpus(tmp_path, monkeypatch):
    monkeypatch.setattr(workers.tempfile, "tempdir", str(tmp_path))
    seats = [workers.own_gpu.__wrapped__(2) for _ in range(3)]
    assert [gpu for gpu, _ in seats] == [0, 1, 0]
    seats[1][1].release()
    assert workers.own_gpu.__wrapped__(2)[0] == 1
