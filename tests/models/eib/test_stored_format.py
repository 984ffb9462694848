"""A folder of format 1 keeps opening, and keeps its meaning. Never record its outputs again."""

import os

import pytest
import torch

import models
from models.eib import stored
from models.eib.encoding import PromptTokenizer
from models.errors import ModelError


def test_a_folder_of_format_1_gives_its_recorded_outputs(stored_model, monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    folder, recorded = stored_model("eib-format-1")
    model, tokenizer = stored.load(folder)
    encoder, refiner = PromptTokenizer(tokenizer), models.Refiner(folder, caution=0.0)
    for row in recorded:
        [prompt] = encoder.prompts([row["sample"]], [row["hypothesis"]])
        with torch.no_grad():
            losses = model([encoder.example(prompt, [True] * len(prompt.word_ends), row["gold"])])
        assert {n: v.item() for n, v in losses.items()} == pytest.approx(row["losses"], abs=2e-3)
        assert refiner(row["hypothesis"], row["sample"]).prediction == row["prediction"]


@pytest.mark.parametrize(
    "name", ["model.safetensors", "config.json", "backbone/config.json", "backbone/tokenizer.json"]
)
@pytest.mark.parametrize("fault", ["cut", "empty", "missing"])
def test_a_file_that_is_cut_or_missing_is_named(stored_model, name, fault):
    folder, _ = stored_model("eib-format-1")
    os.truncate(folder / name, (folder / name).stat().st_size // 2 if fault == "cut" else 0)
    if fault == "missing":
        (folder / name).unlink()
    with pytest.raises(ModelError, match=f"{name} is (damaged|missing)|holds no trained model"):
        models.Refiner(folder)
