import json
import multiprocessing
import os
from functools import partial

import pytest
import torch
from accelerate.state import AcceleratorState
from safetensors.torch import load_file

import mixexpl
import models
import models.eib.training  # Once, and not in each child.
import models.sparse_ib.training


@pytest.fixture(scope="session")
def pairs(tmp_path_factory, demo_corpus):
    """Options that name a small table to train on, and a smaller one to validate on."""
    rows, folder = mixexpl.load(demo_corpus), tmp_path_factory.mktemp("pairs")
    rows = rows.sort_values("hypothesis", key=lambda texts: texts.str.len(), kind="stable")
    for split, count in (("train", 25), ("validation", 5)):
        chosen = rows[rows.split == split].head(count)
        chosen[["task_input", "hypothesis", "explanation"]].to_csv(folder / f"{split}.csv")
    return {"data": str(folder / "train.csv"), "validation": str(folder / "validation.csv")}


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    """The plot takes longer than a tiny run's steps."""
    monkeypatch.setattr("models.training.report.write_plot", lambda *_: None)


@pytest.fixture
def eib(pairs, backbones):
    """Trains a tiny model into `out`."""
    options = {"preset": "paper", "samples": 2, "micro_batch_size": 2, "scheduled": True}
    return partial(models.train, "eib", **pairs, **options, backbone=backbones["gpt2"], patience=99)


@pytest.fixture
def sparse_ib(encoder):
    return partial(models.train, "sparse-ib", "demo", backbone=encoder, patience=99)


class Child:
    """Work in a forked process, which has all of our slow imports already."""

    def __init__(self, work, **environment):
        self._receiver, sender = multiprocessing.Pipe(duplex=False)

        def main():
            os.environ.update({name: str(value) for name, value in environment.items()})
            torch.set_num_threads(1)
            AcceleratorState._reset_state(reset_partial_state=True)  # As in a new process.
            try:
                sender.send(work())
            except BaseException as error:
                sender.send(f"{type(error).__name__}: {error}")

        self.process = multiprocessing.get_context("fork").Process(target=main, daemon=True)
        self.process.start()
        sender.close()

    def result(self):
        """What the work gave, the text of its error, or None if it was killed."""
        try:
            assert self._receiver.poll(300), "The child hangs."
            return self._receiver.recv()
        except EOFError:
            return None
        finally:
            self.process.kill()
            self.process.join()


@pytest.fixture(scope="session")
def child():
    return Child


@pytest.fixture(scope="session")
def assert_same_run():
    def assert_same_run(first, second, *, tolerance=0.0):
        weights = [load_file(folder / "model.safetensors") for folder in (first, second)]
        torch.testing.assert_close(*weights, rtol=0, atol=tolerance)
        logs = [(folder / "metrics.jsonl").read_text().splitlines() for folder in (first, second)]
        for lines in zip(*logs, strict=True):
            ours, theirs = (json.loads(line) | {"seconds": 0} for line in lines)
            assert ours.pop("split") == theirs.pop("split")
            assert ours == pytest.approx(theirs, rel=tolerance, abs=10 * tolerance)

    return assert_same_run
