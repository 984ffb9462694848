"""After a fault nothing is lost, and the message names the cause."""

import json
import os
import resource
import shutil
import signal
import sys
import threading
from functools import partial
from itertools import count
from random import Random

import pytest
from typer.testing import CliRunner

from cli import models as command
from corpora.errors import DataError
from models.eib.generator import Generator
from models.errors import ModelError
from models.training import resuming, run


def interrupt():
    """What Ctrl-C does. A real signal would be ignored under a background shell."""
    raise KeyboardInterrupt


@pytest.fixture
def train(eib):
    return partial(eib, max_steps=6, validations=3, batch_size=2)


@pytest.fixture
def stopped(train, tmp_path, monkeypatch):
    """A run that got Ctrl-C just after its first checkpoint."""
    save = resuming.save
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resuming, "save", lambda *all: (save(*all), interrupt()))
        train(out=tmp_path / "stopped")
    return tmp_path / "stopped"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.name not in ("metrics.jsonl", "lock")}


def test_twenty_kills_change_no_weight(eib, child, assert_same_run, tmp_path):
    train = partial(eib, max_steps=30, validations=30, epochs=9, batch_size=2)
    whole, killed, rng = tmp_path / "whole", tmp_path / "killed", Random(0)

    def train_until_killed(files, delay):
        """The kill comes just after some use of a file, which is when it can do harm."""
        uses = count(1)

        def watch(event, arguments):
            is_use = event in ("open", "os.rename", "os.remove", "os.mkdir", "shutil.rmtree")
            if is_use and str(killed) in str(arguments[0]) and next(uses) == files:
                threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL]).start()

        sys.addaudithook(watch)
        return train(out=killed)

    for _ in range(20):
        doomed = child(partial(train_until_killed, rng.randint(1, 40), rng.choice([0, 0, 0.01])))
        assert (doomed.result(), doomed.process.exitcode) == (None, -signal.SIGKILL)
    assert run.last_checkpoint(killed)[1].step > 5
    assert [child(partial(train, out=out)).result().step for out in (whole, killed)] == [30, 30]
    assert_same_run(whole, killed)
    assert sorted(os.listdir(killed)) == sorted(os.listdir(whole))  # noqa: PTH208


def test_ctrl_c_says_how_to_go_on(pairs, backbones, tmp_path, monkeypatch):
    call = ["train", "eib", f"--backbone={backbones['gpt2']}", f"--out={tmp_path}", "--max-steps=2"]
    call += ["--preset=paper", "--batch-size=25"]  # A step is an epoch, and so a checkpoint.
    call += [f"--{name}={value}" for name, value in pairs.items()]
    save = resuming.save
    monkeypatch.setattr("models.common.memory.keep_freed_memory", lambda: None)
    with monkeypatch.context() as patch:
        patch.setattr(resuming, "save", lambda *all: (save(*all), interrupt()))
        done = CliRunner().invoke(command, call)
    assert (done.exit_code, "The same command resumes" in done.stderr) == (130, True)
    assert [result.status for result in Generator(tmp_path).many(["Ice."])] == ["unfinished"]
    assert "Resuming from step 1." in CliRunner().invoke(command, call).stderr


def test_a_run_resumes_with_another_micro_batch_size(train, assert_same_run, tmp_path, monkeypatch):
    """With no noise, which each micro-batch draws for itself, only the rounding differs."""
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    train, save = partial(train, bottleneck=False, dropout=False, batch_size=5), resuming.save
    train(out=tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resuming, "save", lambda *all: (save(*all), interrupt()))
        train(out=tmp_path / "resumed")
    train(out=tmp_path / "resumed", micro_batch_size=5)
    assert_same_run(tmp_path / "whole", tmp_path / "resumed", tolerance=1e-4)


def with_files_up_to(size, work):
    """Writes past the size fail in the way that they do on a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    return work()


@pytest.mark.parametrize("failing", ["model.safetensors", ".work/checkpoint-2/optimizer.pt"])
def test_a_full_disk_loses_nothing(train, stopped, child, failing, monkeypatch):
    before, size = contents(stopped), (stopped / failing).stat().st_size - 100
    if failing.endswith(".pt"):  # The best weights are written first, and would change.
        monkeypatch.setattr("models.common.checkpoint.write_weights", lambda *_, **__: None)
    error = child(partial(with_files_up_to, size, partial(train, out=stopped))).result()
    assert error.startswith(f"ModelError: Couldn't write {stopped}") and "File too large" in error
    assert contents(stopped) == before
    assert train(out=stopped).step == 6


def test_a_disk_that_is_full_from_the_start(train, child, tmp_path):
    error = child(partial(with_files_up_to, 5_000, partial(train, out=tmp_path))).result()
    assert error.startswith("ModelError: Couldn't write") and "File too large" in error
    assert train(out=tmp_path).step == 6


def test_a_read_only_folder_is_refused_before_any_work(train, child, tmp_path):
    def as_a_plain_user():
        os.chdir(tmp_path)
        if os.getuid() == 0:  # Root may write anywhere.
            os.setuid(65534)
        return train(out="locked/model")

    tmp_path.chmod(0o755)
    (tmp_path / "locked").mkdir(0o555)
    assert "ModelError: locked is read-only" in child(as_a_plain_user).result()


def test_a_truncated_checkpoint_is_named_and_left_alone(train, stopped):
    for path in [*(stopped / ".work/checkpoint-2").iterdir(), stopped / "training.json"]:
        whole = path.read_bytes()
        for size in (0, len(whole) // 2):
            path.write_bytes(whole[:size])
            before = contents(stopped)
            with pytest.raises(ModelError, match=r"(checkpoint-2|\.json) is damaged"):
                train(out=stopped)
            assert contents(stopped) == before
        path.write_bytes(whole)
    assert train(out=stopped).step == 6


def test_a_backbone_that_cant_be_had_is_named(train, backbones, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"Couldn't load the model nobody/nothing: "):
        train(out=tmp_path / "model", backbone="nobody/nothing")
    with pytest.raises(ModelError, match="There is no folder"):
        train(out=tmp_path / "model", backbone=str(tmp_path / "nowhere"))
    cut = shutil.copytree(backbones["gpt2"], tmp_path / "cut")
    os.truncate(cut / "model.safetensors", 5_000)
    with pytest.raises(ModelError, match="Couldn't load"):
        train(out=tmp_path / "model", backbone=str(cut))
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("text", "message"), [("", "empty"), ("hypothesis,explanation\n", "no train pairs|no rows")]
)
def test_an_empty_file_is_named(train, tmp_path, text, message):
    (tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        train(data=tmp_path / "pairs.csv", out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_an_enormous_row_is_left_out_and_counted(train, pairs, tmp_path):
    (tmp_path / "huge.csv").write_text(f"hypothesis,explanation\n{'word ' * 2_000_000},Short.\n")
    train(data=[pairs["data"], tmp_path / "huge.csv"], out=tmp_path / "model")
    plan = json.loads((tmp_path / "model/training.json").read_text())
    assert (plan["pairs"]["train"], plan["pairs"]["left_out"]) == (25, {"too long": 1})
