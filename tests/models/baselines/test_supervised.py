import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import models
from corpora.errors import DataError
from corpora.tables import read_table
from models.baselines import supervised
from models.commands import app

REASONS = {"cold": "It is made of ice.", "hot": "The sun is a star, and it warms the day."}


def table(path, numbers, more=""):
    rows = (f'Is thing {n} {a}?,{a},"{gold}"\n' for n in numbers for a, gold in REASONS.items())
    path.write_text("question,answer,explanation\n" + "".join(rows) + more)
    return path


@pytest.fixture(scope="module")
def model(backbones, tmp_path_factory):
    folder = tmp_path_factory.mktemp("supervised")
    odd = f"Long?,yes,{'word ' * 300}\n,,No sample.\nBlank?,yes,\n"
    odd += "Is thing 1 cold?,cold,It is made of ice.\n"
    (folder / "dev.csv").write_text(
        "question,answer,explanation\nIs it cold?,cold,It is made of ice too."
    )
    models.train(
        "supervised",
        table(folder / "train.csv", range(16), odd),
        folder / "model",
        validation=folder / "dev.csv",
        backbone=backbones["gpt2"],
        trains_embeddings=True,
        epochs=40,
        patience=99,
        learning_rate=1e-2,
    )
    return folder / "model"


def test_every_row_is_trained_on_or_counted(model):
    rows = json.loads((model / "training.json").read_text())["rows"]
    left_out = {"empty": 1, "too long": 1, "no sample": 1, "repeated": 1}
    assert (rows["train"], rows["validation"], rows["left_out"]) == (32, 1, left_out)


def test_it_writes_from_the_sample_alone(model, tmp_path):
    file = table(tmp_path / "in.csv", [3, 12], f",,\n,,gold\n{'why ' * 600},no,\n")
    call = ["refine", str(model), str(file), "--out", str(tmp_path / "out.jsonl")]
    assert "4 refined, 1 empty, 1 too-long" in CliRunner().invoke(app, call).stdout
    out = read_table(tmp_path / "out.jsonl")
    assert list(out.columns)[:5] == ["question", "answer", "explanation", "prediction", "status"]
    assert out.text("prediction") == [*REASONS.values()] * 2 + [""] * 2
    call[2:] = "--task-input", "Is thing 2 hot?", "--task-output", "The answer is hot."
    assert CliRunner().invoke(app, call).stdout == REASONS["hot"] + "\n"
    assert CliRunner().invoke(app, call[:2]).exit_code == 2


def test_a_text_that_does_not_end_is_marked(model, monkeypatch):
    monkeypatch.setattr(supervised, "MAX_TOKENS", 2)
    writer = supervised.Supervised(model)
    [result] = writer.many([""], ["Is thing 2 cold?"], ["The answer is cold."])
    assert (result.prediction, result.status) == ("It is", "unfinished")


def test_a_built_corpus_serves_too_and_a_table_needs_golds(backbones, demo_corpus, tmp_path):
    options = {"backbone": backbones["llama"], "max_steps": 1}
    assert models.train("supervised", demo_corpus, tmp_path / "model", **options).step == 1
    (tmp_path / "in.csv").write_text("question,answer\nWhy?,So.\n")
    with pytest.raises(DataError, match="no column 'explanation'"):
        models.train("supervised", tmp_path / "in.csv", tmp_path / "other", **options)


def test_a_chats_reply_is_the_gold_and_any_file_may_validate(backbones, tmp_path):
    for name, numbers in (("train", range(5)), ("test", range(5, 7))):
        chats = [
            [{"role": "user", "content": f"Why {n}?"}, {"role": "assistant", "content": f"As {n}."}]
            for n in numbers
        ]
        pd.DataFrame({"messages": chats}).to_json(tmp_path / f"{name}.json", orient="records")
    options = {"backbone": backbones["gpt2"], "max_steps": 1, "validation": tmp_path / "test.json"}
    models.train("supervised", tmp_path / "train.json", tmp_path / "model", **options)
    rows = json.loads((tmp_path / "model/training.json").read_text())["rows"]
    assert (rows["train"], rows["validation"], rows["left_out"]) == (5, 2, {})


def test_a_frame_gives_its_rows_and_not_its_names(model):
    frame = pd.DataFrame({"question": ["Is thing 2 hot?", None], "answer": ["hot", None]})
    results = supervised.Supervised(model).many(frame)
    assert [result.prediction for result in results] == [REASONS["hot"], ""]
