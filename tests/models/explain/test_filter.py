import json
import math

import pandas as pd
import pytest
import torch
from typer.testing import CliRunner

import models
from corpora.errors import DataError
from corpora.published import ecqa
from corpora.tables import read_table, write_table
from corpora.tables.source import as_sources
from models.commands import app
from models.filter import features
from models.filter.model import ranking_loss
from models.filter.ranking import Filter
from models.filter.scoring import score_filter
from models.filter.training import read_items

SAMPLE = "Why keep a map? The answer is use."


def command(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


def test_it_learns_what_people_accept_where_the_baselines_fail(trained_filter, judgements):
    call = "evaluate", "filter", trained_filter, "--data", judgements
    assert "qa_test: 12 items" in command(*call)
    choosers = json.loads(command(*call, "--json"))["qa_test"]["choosers"]
    assert {name: round(x["accepted_by_all"]) for name, x in choosers.items()} == {
        "filter": 100,
        "random": 33,
        "shortest": 0,
        "nll": 0,
        "best possible": 100,
    }
    plan = json.loads((trained_filter / "training.json").read_text())
    assert (plan["items"]["train"], plan["items"]["validation"]) == (27, 3)


@pytest.mark.parametrize("shape", ["gpt2", "llama"])
def test_a_score_depends_on_no_other_candidate(judgements, backbones, shape, tmp_path, monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    options = "--backbone", backbones[shape], "--max-steps", 2, "--learning-rate", 0.01
    assert "2 steps" in command(
        "train", "filter", "--data", judgements, "--out", tmp_path, *options
    )
    model, texts = Filter(tmp_path), ["It is useful.", "Zzz zzz.", "A map <|endoftext|> is flat."]
    alone = [model.scores(SAMPLE, [text])[0] for text in texts]
    assert len(set(alone)) == 3
    assert model.scores(SAMPLE, texts) == pytest.approx(alone, abs=1e-3)
    monkeypatch.setattr(features, "_PACKED_TOKENS", 12)
    assert model.scores(SAMPLE, texts) == pytest.approx(alone, abs=1e-3)


def test_empty_and_huge_candidates(trained_filter):
    model = Filter(trained_filter)
    empty, huge = model.scores(SAMPLE * 10_000, [" ", "word " * 100_000])
    assert (empty, math.isfinite(huge)) == (-math.inf, True)
    assert model.best([SAMPLE] * 3, [["", "No."], [""], []]) == ["No.", "", ""]


def test_the_loss_weighs_each_pair_by_its_gap():
    loss = ranking_loss(torch.tensor([0.0, 2.0]), torch.tensor([1.0, 0.5]))
    assert loss.item() == pytest.approx(0.5 * math.log(1 + math.e**2) / 4)


def test_it_reads_nothing_but_the_texts_and_verdicts(judgements, tmp_path):
    columns = read_table(judgements / "qa_train.csv").columns
    write_table({n: c for n, c in columns.items() if "nll" not in n}, tmp_path / "bare.csv")
    assert read_items(as_sources(tmp_path / "bare.csv")) == read_items(as_sources(judgements))


def test_it_never_reads_a_held_out_question_of_ecqa(judgements, monkeypatch):
    monkeypatch.setattr(ecqa, "_held_out", lambda: {ecqa.fingerprint("whykeepabiga")})
    train, validation, left_out = read_items(as_sources(judgements))
    assert "Why keep a big a?" not in {item.sample.task_input for item in train + validation}
    assert left_out == {"a validation or test question of ECQA": 1}


def test_it_never_learns_from_a_file_that_is_named_test(judgements):
    train, validation, left_out = read_items(as_sources(sorted(judgements.iterdir())))
    assert (len(train + validation), left_out) == (30, {"in a file whose name says test": 12})


def test_a_frame_with_missing_values(trained_filter):
    candidates = [["No.", "It is a useful map."], None]
    frame = pd.DataFrame({"question": "Why keep a map?", "answer": "use", "candidates": candidates})
    model = Filter(trained_filter)
    expected = [*model.best([SAMPLE], candidates[:1]), ""]
    assert model.best(frame) == model.best([SAMPLE, math.nan], frame.candidates) == expected
    assert model.scores(None, ["No.", math.nan]) == model.scores("", ["No.", ""])
    with pytest.raises(DataError, match="`candidates` takes a list of texts, not a DataFrame"):
        model.scores(SAMPLE, frame)


def test_too_few_judgements_leave_no_folder(judgements, tiny, tmp_path):
    columns = read_table(judgements / "qa_train.csv").columns
    write_table({name: cells[:3] for name, cells in columns.items()}, tmp_path / "one.csv")
    with pytest.raises(DataError, match="at least two samples"):
        models.train("filter", tmp_path / "one.csv", tmp_path / "model", backbone=tiny)
    assert not (tmp_path / "model").exists()


def test_the_published_judgements(data_dir):
    train, validation, left_out = read_items(as_sources("acceptability"))
    assert left_out["a validation or test question of ECQA"] == 295
    assert not {i.sample.task_input for i in train} & {i.sample.task_input for i in validation}
    report = score_filter(None)
    for name, expected in {"commonsenseqa_test": (31.8, 52), "snli_test": (14.5, 32)}.items():
        found = [report[name]["choosers"][x]["accepted_by_all"] for x in ("random", "nll")]
        assert found == pytest.approx(expected, abs=0.05)
