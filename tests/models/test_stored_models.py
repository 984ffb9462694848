"""Folders of format 1 keep opening, and keep their meaning. Never record their outputs again."""

import pytest

import models


@pytest.fixture(autouse=True)
def in_fp32(monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")


@pytest.mark.parametrize("name", ["sparse-ib", "sparse-ib-fine-tuned"])
def test_sparse_ib(stored_model, name):
    folder, recorded = stored_model(f"{name}-format-1")
    result = models.Extractor(folder)(recorded["text"], recorded["query"])
    assert result.probabilities == pytest.approx(recorded["probabilities"], abs=1e-3)
    rationale = {part.text: part.score for part in result.rationale}
    assert rationale == pytest.approx(recorded["rationale"], abs=1e-3)


def test_filter(stored_model):
    folder, recorded = stored_model("filter-format-1")
    scores = models.Filter(folder).scores(recorded["sample"], recorded["candidates"])
    assert scores == pytest.approx(recorded["scores"], abs=1e-3)


def test_supervised(stored_model):
    folder, recorded = stored_model("supervised-format-1")
    [result] = models.load_refiner(folder).many([""], [recorded["sample"]])
    assert result.prediction[:20] == recorded["start"]
