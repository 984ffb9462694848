from itertools import pairwise, product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mixexpl
from corpora.tables.source import as_sources
from models.eib import words
from models.eib.draft import Cursor
from models.eib.encoding import PromptTokenizer
from models.eib.pairs import read_training_pairs
from perturb.runtime.pretrained import load_tokenizer


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=7))
def test_the_path_is_the_best_labelling(odds):
    def score(keep):
        switches = sum(a != b for a, b in pairwise(keep))
        return (
            sum(x for x, kept in zip(odds, keep, strict=True) if kept)
            - words.SWITCH_COST * switches
        )

    best = max(map(score, product([True, False], repeat=len(odds))))
    assert score(words.best_path(odds)) == pytest.approx(best, abs=1e-6)


def test_sentences_go_whole_and_one_always_stays():
    odds, sentences = [(-9, 5), (-9, 5), (-2, 5), (-2, -9), (-2, 5)], [0, 0, 1, 1, 1]
    assert words.choose(odds, sentences, caution=0) == [False, False, True, False, True]
    assert words.choose(odds, sentences, caution=9) == [True] * 5
    assert words.choose([(1, 5), (1, -9)], [0, 0], caution=0) == [True, True]  # It keeps its stop.


@pytest.mark.parametrize(
    ("draft", "written", "rest"),
    [
        ("then obama spoke.", "Then Obama", "spoke."),
        ("The soup is cold today, sadly.", "The soup is hot today", ", sadly."),
        ("The soup is hot today.", "The soup is not", "hot today."),
        (
            "Then the water flows down the hill. Heat melts ice.",
            "Heat melts ice.",
            "Then the water flows down the hill.",
        ),
    ],
)
def test_the_cursor_finds_its_place_again(draft, written, rest):
    encoder = PromptTokenizer(load_tokenizer("openai-community/gpt2"))
    draft, written = encoder.tokens([draft, written])
    cursor, hinted = Cursor(draft, encoder.vocabulary), []
    for token in written:
        cursor.advance(token)
    while (token := cursor.hint().first) != encoder.vocabulary.end:
        hinted.append(token)
        cursor.advance(token)
    assert encoder.text(hinted) == rest


def test_dropping_the_recorded_noise_leaves_the_target(tmp_path):
    operations = [
        "repeat-ngram",
        "repeat-sentence",
        "replace-sentence",
        "ramble",
        "echo",
        "cut-off",
    ]
    mixexpl.build(tmp_path, demo=True, recipe="llm", operations=operations)
    train, validation, _ = read_training_pairs(as_sources(tmp_path), [], [])
    assert len(train) + len(validation) == (mixexpl.load(tmp_path).split != "test").sum()
    assert sum(pair.recoverable != pair.gold for pair in train) > 10
    for pair in train:
        assert words.kept_text(pair.hypothesis, pair.keep()).split() == pair.recoverable.split()


def test_a_table_gets_labels_from_a_diff_and_leaves_out_leaks(tmp_path):
    def table(name, *rows):
        frame = pd.DataFrame(rows, columns=["task_ipt", "expl_ipt", "expl_opt"])
        frame.to_csv(tmp_path / name)
        return tmp_path / name

    hypothesis = "Let's explain.<|exp|>so it floats on top. thanks for the reply! ice is not heavy."
    data = table(
        "train.csv",
        ["Why?", hypothesis, "Ice is not light. So it floats on top."],
        ["A preamble.<|exp|>Held out?", "a", "b"],
        ["Other", "a", "HELD OUT GOLD"],
        ["Third", "a", "In validation."],
        ["Fourth", " ", "c"],
    )
    validation = table("dev.csv", ["Fifth", "a", "In validation"])
    test = table("test.csv", ["held out", "a", "Held-out gold."])
    [pair], held_out, left_out = read_training_pairs(*map(as_sources, (data, validation, test)))
    assert "thanks" not in words.kept_text(pair.hypothesis, pair.keep())
    assert "so it floats on top" in words.kept_text(pair.hypothesis, pair.keep())
    assert len(held_out) == 1
    assert left_out == {"excluded from train": 2, "empty": 1, "gold also in validation": 1}
