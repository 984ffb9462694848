import json
from random import Random

import pytest

import mixexpl
import models
from corpora.errors import DataError
from corpora.tables import Source
from models.editor.lessons import NOISE, read_lessons
from models.editor.passage import Passage
from models.editor.teaching import Teacher
from models.editor.windows import WindowCutter
from models.errors import ModelError
from perturb.runtime.pretrained import load_tokenizer

NOUNS = "apple river stone cloud tiger piano candle garden door road town".split()
FILLER = "It is a great day."


@pytest.fixture(autouse=True)
def no_plot(monkeypatch):
    monkeypatch.setattr("models.training.report.write_plot", lambda *_: None)


def answers(path, count):
    """Rows of facts, with a needless sentence somewhere among them."""
    rng, lines = Random(0), []
    for _ in range(count):
        parts = ["The {} sat near the {}.".format(*rng.sample(NOUNS, 2)) for _ in range(2)]
        parts.insert(rng.randrange(3), FILLER)
        text = " ".join(parts)
        units = [
            {
                "start": text.index(part),
                "end": text.index(part) + len(part),
                "label": "needless" if part == FILLER else "needed",
            }
            for part in parts
        ]
        lines.append(json.dumps({"hypothesis": text, "units": units}))
    path.write_text("\n".join(lines))
    return path


def test_it_learns_from_units_and_a_run_too_short_says_so(encoder, tmp_path):
    data = answers(tmp_path / "rows.jsonl", 120)
    outcome = models.train("eib", data, tmp_path / "model", backbone=encoder, max_steps=20)
    assert not outcome.warning
    text = f"The cloud sat near the town. {FILLER} The tiger sat near the door."
    assert models.Refiner(tmp_path / "model")(text).prediction == text.replace(f" {FILLER}", "")
    short = models.train("eib", data, tmp_path / "short", backbone=encoder, max_steps=1)
    assert "too short" in short.warning
    assert short.warning in (tmp_path / "short" / "README.md").read_text()


def test_it_learns_from_a_corpus_and_a_table_together(encoder, demo_corpus, tmp_path):
    data = [demo_corpus, answers(tmp_path / "rows.jsonl", 30)]
    models.train("eib", data, tmp_path / "model", backbone=encoder, max_steps=1)
    pairs = len(mixexpl.load(demo_corpus, split="train"))
    counted = json.loads((tmp_path / "model" / "training.json").read_text())["rows"]
    assert counted["train"] == pairs + 30 + round(pairs / 5)


def test_a_corpus_marks_what_operations_inserted(demo_corpus):
    rows = mixexpl.load(demo_corpus).set_index("hypothesis")
    inserted = 0
    for _, lesson in read_lessons(Source(str(demo_corpus))):
        if set(rows.operations[lesson.hypothesis]) <= {
            "repeat-ngram",
            "repeat-sentence",
            "shuffle",
        }:
            noise = {
                at
                for start, end, label in lesson.marks
                if label == NOISE
                for at in range(start, end)
            }
            left = "".join(c for at, c in enumerate(lesson.hypothesis) if at not in noise)
            assert sorted(left.replace(".", "").split()) == sorted(
                lesson.gold.replace(".", "").split()
            )
            inserted += bool(noise)
    assert inserted


def test_pairs_are_labelled_by_a_diff_and_fresh_damage_is_marked_too(encoder, tmp_path):
    golds = [
        f"The {a} sat near the road, over the {b}. It went there." for a in NOUNS for b in NOUNS[:2]
    ]
    rows = [
        {"hypothesis": f"{gold} We went over there too.", "explanation": gold} for gold in golds
    ]
    (tmp_path / "pairs.json").write_text(json.dumps(rows))
    lessons = [lesson for _, lesson in read_lessons(Source(str(tmp_path / "pairs.json")))]
    teacher = Teacher(WindowCutter(load_tokenizer(encoder), 48), lessons)
    damaged = [teacher._damaged(lesson, Random(n)) for n, lesson in enumerate(lessons)]
    assert any(len(new.cased) > len(old.cased) for new, old in zip(damaged, lessons, strict=True))
    for lesson in damaged:
        marks = {at: label for start, end, label in lesson.marks for at in range(start, end)}
        left = "".join(c for at, c in enumerate(lesson.cased) if marks.get(at) != NOISE)
        assert left.split() == lesson.gold.split()
        assert lesson.hypothesis.lower() == lesson.cased.lower()


def test_every_unit_is_in_one_window_that_fits(encoder):
    passage = Passage(
        f"{'The door. ' * 30}\n\n{'road ' * 200}\n\n```\n{'x ' * 99}\n```\n😀", "why " * 99
    )
    windows = WindowCutter(load_tokenizer(encoder), 48).windows(passage)
    assert max(len(window.tokens) for window in windows) <= 48
    assert sum(len(window.unit_features) for window in windows) == len(passage.units) == 33


def test_a_causal_backbone_is_pointed_to_the_papers_preset(backbones, demo_corpus, tmp_path):
    with pytest.raises(ModelError, match="--preset paper"):
        models.train("eib", demo_corpus, tmp_path / "model", backbone=backbones["gpt2"])


@pytest.mark.parametrize("ablation", [{"bottleneck": False}, {"preservation_weight": 0.0}])
def test_an_ablation_trains_the_generator(backbones, demo_corpus, tmp_path, ablation):
    options = {"backbone": backbones["gpt2"], "max_steps": 1, "batch_size": 2, "samples": 1}
    models.train("eib", demo_corpus, tmp_path, **options, **ablation)
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["kind"] == "eib"
    assert ablation.items() <= config["settings"].items()


def test_units_past_the_text_are_named(encoder, tmp_path):
    row = {"hypothesis": "Short.", "units": [{"start": 0, "end": 9, "label": "needed"}]}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    with pytest.raises(DataError, match="line 1: a unit ends at 9"):
        models.train("eib", tmp_path / "rows.jsonl", tmp_path / "model", backbone=encoder)


def test_a_selector_of_format_1_refines_under_the_rules(stored_model):
    folder, _ = stored_model("eib-format-1")
    text = "Many say that bats lay eggs. They do not.\n```\nimport re\n```\nThe answer is no."
    assert models.Refiner(folder, caution=50)(text).status == "unchanged"
    result = models.Refiner(folder, keep=0.01)(text)
    assert result.status == "refined"
    assert result.prediction.endswith("The answer is no.")
    assert ("import re" in result.prediction) == ("```\nimport re\n```" in result.prediction)
