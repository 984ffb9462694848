"""Runs of several processes on loopback, against runs of one."""

import json
import os
import socket
import sys
from functools import partial
from itertools import chain
from pathlib import Path

import pytest

from models.eib.model import Eib
from models.errors import ModelError
from models.sparse_ib.model import SparseIb
from models.training import resuming
from models.training.batches import Batches

#: For each case, the fixture that trains its kind of model, and its options. Two processes draw
#: the same noise as one when each step has two batches; a batch that they split must have none.
CASES = {
    "eib": ("eib", {"batch_size": 4, "max_gradient_norm": 1.0}),
    "eib-split-batches": (
        "eib",
        {"batch_size": 3, "micro_batch_size": 3, "bottleneck": False, "dropout": False},
    ),
    "sparse-ib": ("sparse_ib", {"batch_size": 8, "micro_batch_size": 4}),
    "sparse-ib-paper": ("sparse_ib", {"preset": "paper", "batch_size": 4}),
}
FP32 = {"MIXEXPL_PRECISION": "float32"}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture
def together(child):
    """Each work's result, each in a process of one run, as if on a machine of its own."""

    def together(*works):
        run = {"WORLD_SIZE": len(works), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
        run |= {"LOCAL_RANK": 0, "LOCAL_WORLD_SIZE": 1, "GLOO_SOCKET_IFNAME": "lo", **FP32}
        children = [child(work, RANK=number, **run) for number, work in enumerate(works)]
        return [each.result() for each in children]

    return together


@pytest.mark.parametrize("case", CASES)
def test_two_processes_train_as_one_does(case, request, child, together, assert_same_run, tmp_path):
    kind, options = CASES[case]
    train = partial(request.getfixturevalue(kind), max_steps=10, validations=2, **options)
    alone = child(partial(train, out=tmp_path / "one"), **FP32).result()
    first, second = together(*[partial(train, out=tmp_path / "two")] * 2)
    assert (first, first.step, first.best_step) == (second, 10, alone.best_step)
    assert_same_run(tmp_path / "one", tmp_path / "two", tolerance=1e-4)


def test_a_batch_may_train_only_some_weights(
    eib, child, together, assert_same_run, tmp_path, monkeypatch
):
    def now_and_then_all(self, batch, forward=Eib.forward):
        """So the generator gets gradients from either process, or from none."""
        losses = forward(self, batch)
        return losses | {"loss": losses["compression"]} if len(batch[0].target) % 2 else losses

    monkeypatch.setattr(Eib, "forward", now_and_then_all)
    train = partial(eib, max_steps=6, batch_size=4)
    child(partial(train, out=tmp_path / "one"), **FP32).result()
    together(*[partial(train, out=tmp_path / "two")] * 2)
    assert_same_run(tmp_path / "one", tmp_path / "two", tolerance=1e-4)


def test_an_error_ends_all_and_the_run_resumes(eib, child, together, assert_same_run, tmp_path):
    train = partial(eib, max_steps=6, validations=3, batch_size=4)

    def fail_at_the_fourth_step():
        deal = Batches.deal

        def failing(self, step, *arguments):
            if step == 3:
                raise ModelError("Out of memory.")
            return deal(self, step, *arguments)

        Batches.deal = failing
        return train(out=tmp_path / "two")

    def never_save():
        resuming.save = None
        return train(out=tmp_path / "two")

    first, second = together(partial(train, out=tmp_path / "two"), fail_at_the_fourth_step)
    assert first.startswith("ModelError: Another process of this run has stopped")
    assert second == "ModelError: Out of memory."
    assert (tmp_path / "two/.work/checkpoint-2").is_dir()
    assert together(partial(train, out=tmp_path / "two"), never_save)[1].step == 6
    child(partial(train, out=tmp_path / "one"), **FP32).result()
    assert_same_run(tmp_path / "one", tmp_path / "two", tolerance=1e-4)


def test_all_keep_the_first_ones_clock(eib, together, tmp_path):
    train = partial(eib, out=tmp_path, epochs=10_000, max_minutes=0.005, validations=1)

    def with_a_stopped_clock():
        from models.training import loop

        loop.time = type("Stopped", (), {"monotonic": float})
        return train()

    first, second = together(train, with_a_stopped_clock)
    assert (first, first.ended) == (second, "time used up")


def test_processes_with_different_settings_are_refused(eib, together, tmp_path):
    errors = together(partial(eib, out=tmp_path), partial(eib, out=tmp_path, epochs=1))
    assert all("Process 1 differs from the first in: epochs" in error for error in errors)


@pytest.mark.parametrize("processes", [1, 2, 3, 7])
@pytest.mark.parametrize("at_once", [1, 2, 5])
def test_a_step_has_the_same_rows_however_it_is_shared_out(processes, at_once):
    whole, cut = (Batches(range(13), [1] * 13, rows=rows, epochs=2) for rows in (5, at_once))
    steps = [whole.deal(step, 5)[0].batch for step in range(whole.steps(5))]
    assert sorted(chain(*steps[:3])) == sorted(chain(*steps[3:])) == list(range(13))
    for step, expected in enumerate(steps):
        dealt = [cut.deal(step, 5, number, processes) for number in range(processes)]
        pieces = [piece for piece in chain(*dealt) if piece.rows]
        assert sorted(row for piece in pieces for row in piece.batch) == sorted(expected)
        assert sum(piece.weight for piece in pieces) == pytest.approx(1)
        assert max(piece.rows for piece in pieces) <= at_once
        assert all(part and part[0].batch for part in dealt)


def test_each_process_encodes_its_share_of_the_texts(sparse_ib, together, tmp_path, monkeypatch):
    monkeypatch.setattr("models.sparse_ib.reading._CHUNK_ROWS", 10)
    counts, read = [], SparseIb.read
    monkeypatch.setattr(SparseIb, "read", lambda self, x: counts.append(len(x)) or read(self, x))
    shares = together(*[lambda: sparse_ib(out=tmp_path, max_steps=1) and sum(counts)] * 2)
    rows = json.loads((tmp_path / "training.json").read_text())["rows"]
    assert sum(shares) == rows["train"] + rows["validation"]
    assert abs(shares[0] - shares[1]) <= 10


def test_under_torchrun_the_command_speaks_once(run, pairs, backbones, tmp_path):
    launch = ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "--nproc-per-node=2"]
    options = [f"--{name}={value}" for name, value in pairs.items()]
    options += [f"--backbone={backbones['gpt2']}", f"--out={tmp_path}", "--max-steps=1"]
    options += ["--preset=paper", "--batch-size=2"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "GLOO_SOCKET_IFNAME": "lo"}
    done = run(
        "torchrun", *launch, "--no-python", "models", "train", "eib", *options, env=environment
    )
    assert "Warning" not in done.stderr
    assert (done.returncode, done.stdout.count("\n")) == (0, 1)
    assert done.stderr.count("validation pairs") == done.stderr.count("Validation at") == 1
