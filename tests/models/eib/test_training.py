import json

import pytest
import torch
from safetensors.torch import load_file

import mixexpl
import models
from mixexpl.errors import SettingsError
from models.eib.model import Eib
from models.errors import ModelError
from models.training import run as runs


def log(folder, split):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [{**line, "seconds": 0} for line in lines if line["split"] == split]


@pytest.fixture
def train(demo_corpus, backbones, monkeypatch):
    monkeypatch.setattr("models.training.report.write_plot", lambda *_: None)
    quick = {"backbone": backbones["gpt2"], "epochs": 1, "preset": "paper", "samples": 1}
    quick |= {"batch_size": 4, "micro_batch_size": 4}
    return lambda out, **options: models.train("eib", demo_corpus, out, **quick | options)


def test_a_run_leaves_a_model_a_log_a_plot_and_a_card(trained):
    names = "README.md backbone config.json losses.png metrics.jsonl model.safetensors outcome.json"
    names += " training.json"
    assert sorted(path.name for path in trained.iterdir()) == names.split()
    first, *_, last = log(trained, "validation")
    assert {"compression", "v_information", "generation"} <= set(last)
    assert last["loss"] < first["loss"]
    assert json.loads((trained / "config.json").read_text())["format_version"] == 2


def test_the_best_weights_are_kept_and_training_stops_early(train, tmp_path, monkeypatch):
    forward, seen = Eib.forward, []

    def worse_each_time(self, batch):
        losses = forward(self, batch)
        if self.training:
            seen.append(self.bottleneck.mean.bias[0].item())
        return losses if self.training else {"loss": torch.tensor(float(len(seen)))}

    monkeypatch.setattr(Eib, "forward", worse_each_time)
    outcome = train(tmp_path, patience=2, validations=9)
    assert (len(log(tmp_path, "validation")), "stopped early" in outcome.ended) == (3, True)
    assert (
        load_file(tmp_path / "model.safetensors")["bottleneck.mean.bias"][0]
        == seen[outcome.best_step]
    )


def test_the_schedule_is_fitted_to_a_time_budget(train, tmp_path):
    outcome = train(tmp_path, epochs=100_000, max_minutes=0.03, patience=99, scheduled=True)
    assert outcome.ended == "time used up"
    assert log(tmp_path, "train")[-1]["learning_rate"] < 5e-5 / 2


def test_the_paper_preset_trains_on_the_authors_columns(demo_corpus, backbones, tmp_path):
    mixexpl.export(demo_corpus, to="eib-csv", out=tmp_path / "pairs.csv")
    options = {"backbone": backbones["gpt2"], "epochs": 1, "preset": "paper", "micro_batch_size": 8}
    outcome = models.train("eib", tmp_path / "pairs.csv", tmp_path / "model", **options)
    plan = json.loads((tmp_path / "model/training.json").read_text())
    assert (plan["samples"], plan["beta"], plan["batch_size"], plan["learning_rate"]) == (
        5,
        1e-4,
        32,
        5e-5,
    )
    assert (plan["pairs"]["train"], outcome.step) == (110, 4)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda losses: {n: v * torch.nan for n, v in losses.items()}, "NaN or infinite: loss"),
        (
            lambda _: torch.empty(2**60, dtype=torch.uint8),
            "Out of memory. Try a --micro-batch-size below",
        ),
    ],
)
def test_faults_get_a_clear_message(train, tmp_path, monkeypatch, fault, message):
    forward = Eib.forward
    monkeypatch.setattr(Eib, "forward", lambda self, batch: fault(forward(self, batch)))
    with pytest.raises(ModelError, match=message):
        train(tmp_path)
    monkeypatch.undo()
    outcome = train(tmp_path, max_steps=2)  # Nothing was trained, so the folder is free.
    assert train(tmp_path, max_steps=2) == outcome


def test_no_folder_in_use_is_overwritten(train, trained, tmp_path):
    with pytest.raises(ModelError, match="holds another run"):
        train(trained)
    with runs.claimed(tmp_path / "busy", {}), pytest.raises(ModelError, match="still training"):
        runs.claimed(tmp_path / "busy", {}).__enter__()
    with pytest.raises(ModelError, match="holds other files"):
        train(tmp_path)


@pytest.mark.parametrize(
    "options", [{"epochs": 0}, {"micro_batch_size": 0}, {"preset": "best"}, {"epoch": 3}]
)
def test_wrong_settings_are_refused(train, tmp_path, options):
    with pytest.raises(SettingsError):
        train(tmp_path, **options)
