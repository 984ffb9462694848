import json
from random import Random

import pytest

import models

THINGS = "apple river stone cloud tiger piano candle garden".split()
FILLER = "the a we it sat went near over door road day town".split()
MOODS = {"POS": ["good", "great"], "NEG": ["bad", "awful"]}


@pytest.fixture(autouse=True)
def quickly_and_exactly(monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    monkeypatch.setattr("models.training.report.write_plot", lambda *_: None)


def mood_row(rng):
    """One of five sentences tells the label."""
    label = rng.choice(list(MOODS))
    return "how is it ?", label, " ".join(rng.choices(MOODS[label], k=3))


def thing_row(rng):
    """One of five sentences names a thing: the one asked about, or another."""
    asked, other = rng.sample(THINGS, 2)
    label = rng.choice(["yes", "no"])
    return f"is there {asked} ?", label, f"a {asked if label == 'yes' else other} sat"


def write_set(folder, make_row, *, gold_shift=0):
    rng, documents = Random(0), []
    folder.mkdir(exist_ok=True)
    for split, count in (("train", 160), ("val", 32), ("test", 40)):
        lines = []
        for number in range(count):
            query, label, telling = make_row(rng)
            sentences = [" ".join(rng.choices(FILLER, k=3)) for _ in range(5)]
            sentences[place := rng.randrange(5)] = telling
            docid, start = f"{split}{number}", 4 * ((place + gold_shift) % 5)
            documents.append({"docid": docid, "document": " .\n".join(sentences) + " ."})
            evidence = {"docid": docid, "start_token": start, "end_token": start + 4}
            row = {"annotation_id": docid, "query": query, "classification": label}
            lines.append(json.dumps(row | {"evidences": [[evidence]]}))
        (folder / f"{split}.jsonl").write_text("\n".join(lines))
    (folder / "docs.jsonl").write_text("\n".join(map(json.dumps, documents)))
    return folder


@pytest.fixture(scope="session")
def moods(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("moods"), mood_row)


@pytest.fixture(scope="session")
def moods_with_wrong_gold(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("moods"), mood_row, gold_shift=1)


@pytest.fixture(scope="session")
def things(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("things"), thing_row)


@pytest.fixture(scope="session")
def train(tmp_path_factory, encoder):
    """Trains once for each set of arguments."""
    folders = {}

    def train(data, **options):
        key = repr((data, options))
        if key not in folders:
            out = tmp_path_factory.mktemp("model")
            models.train("sparse-ib", data, out, **{"backbone": encoder, "epochs": 1} | options)
            folders[key] = out
        return folders[key]

    return train


@pytest.fixture(scope="session")
def mood_model(train, moods):
    return train(moods, epochs=12, batch_size=16)
