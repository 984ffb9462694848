import math
import os
import re
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from corpora.errors import DataError
from corpora.pairs import read_pairs
from models.metrics.explanations import score_explanations
from models.metrics.text.baselines import first_sentence, without_repeats
from models.metrics.text.cider import Cider
from models.metrics.text.ngrams import plain_words
from models.metrics.text.rouge import rouge_l

GOLDS = ["Ice is less dense than water .", "Steel is denser than water .", "Oil floats on it ."]
OURS = ["ice is less dense than water .", "Steel is is denser .", "Oil floats"]


def released(name):
    path = Path(os.environ.get("MIXEXPL_DATA_DIR", "")) / "eib_release" / name
    if not path.is_file():
        pytest.skip("needs the EIB authors' files under $MIXEXPL_DATA_DIR")
    return read_pairs(path)


def figures(scores, names=("bleu1", "bleu2", "bleu4", "bleu4_uncased", "cider", "words")):
    return [round(scores[name], 2) for name in names]


def test_the_authors_model_gets_its_known_scores():
    pairs = released("mixexpl_test_predictions.jsonl")
    report = score_explanations(pairs.prediction, pairs.explanation)
    assert figures(report) == [66.14, 63.24, 59.15, 60.84, 359.41, 43.03]
    assert (report["rows"], report["golds"]) == (828, 414)


def test_the_copy_baselines_get_their_known_scores():
    pairs = released("mixexpl_test.csv")
    report = score_explanations(pairs.explanation, pairs.explanation, hypotheses=pairs.hypothesis)
    assert figures(report["baselines"]["copy"]) == [61.96, 59.23, 54.26, 64.03, 299.87, 58.26]
    assert figures(report["baselines"]["copy_without_repeats"]) == pytest.approx(
        [65.44, 62.61, 57.42, 67.72, 325.03, 55.12], abs=0.005
    )


def test_the_ecqa_baselines_get_their_known_scores():
    pairs = released("prompt_filter_ecqa_test.csv")
    report = score_explanations(pairs.hypothesis, pairs.explanation, samples=pairs.samples())
    assert figures(report, ("cider", "bleu4")) == [17.13, 3.59]
    assert figures(report["baselines"]["repeat_sample"], ("cider", "bleu4")) == [77.52, 11.57]


@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("uncased", [False, True])
def test_bleu_agrees_with_sacrebleu(order, uncased):
    theirs = sacrebleu.BLEU(
        tokenize="none", smooth_method="none", max_ngram_order=order, lowercase=uncased
    )
    ours = score_explanations(OURS, GOLDS)[f"bleu{order}" + "_uncased" * uncased]
    assert ours == pytest.approx(theirs.corpus_score(OURS, [GOLDS]).score)


def test_scores_worked_out_by_hand():
    report = score_explanations(["The cat, the dog"], ["the dog ran"], samples=["A cat."])
    assert report["rouge1"] == report["rouge_l"] == pytest.approx(100 * 4 / 7)
    assert report["rouge2"] == pytest.approx(40)
    assert figures(report, ("distinct1", "distinct2", "novelty1", "words")) == [75, 100, 75, 4]
    assert report["baselines"]["repeat_sample"]["novelty2"] == 0


def test_cider_worked_out_by_hand():
    # Every word is equally rare. Only the unigram "a" matches, and the lengths differ by one.
    score = Cider([["a b"], ["c d"]]).score("a", ["a b"])
    assert score == pytest.approx(10 * math.exp(-1 / 72) / math.sqrt(2) / 4)


@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_rouge_l_finds_the_longest_common_subsequence(first, second):
    row = [0] * (len(second) + 1)
    for letter in first:
        above, row = row, [0]
        for index, other in enumerate(second):
            row.append(above[index] + 1 if letter == other else max(row[-1], above[index + 1]))
    assert rouge_l(first, second) == 2 * row[-1] / max(len(first) + len(second), 1)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (" ice floats. It is light.", "Ice floats."),
        (
            "Dr. Ito of the U.S. Navy saw 3.5 m. Why? So.",
            "Dr. Ito of the U.S. Navy saw 3.5 m.",
        ),
        ('It said "no." Then', 'It said "no."'),
        ("no stop\nhere", "No stop"),
        ("", ""),
    ],
)
def test_first_sentence(text, first):
    assert first_sentence(text) == first


@pytest.mark.parametrize(
    ("text", "once"),
    [
        ("It floats. Why? it  floats.", "It floats. Why?"),
        ('It floats. Why? It floats. ""', "It floats. Why?"),
        ("# Ice\n\nIt floats. It floats.\n\nWhy?", "# Ice\n\nIt floats.\n\nWhy?"),
        ("It floats.\r\n\r\nIt floats.\r\nWhy?", "It floats.\r\n\r\nWhy?"),
        ("- It floats.\n  - It floats. Why?\n- So.", "- It floats.\n  - Why?\n- So."),
        ("Go.\n\n---\n\nGo.\n\n```\nx\nx\n```\n\n---", "Go.\n\n---\n\n```\nx\nx\n```\n\n---"),
    ],
)
def test_repeated_sentences_are_dropped_and_the_layout_stays(text, once):
    assert without_repeats(text) == once


@pytest.mark.parametrize(
    ("prediction", "reference", "rouge1"),
    [
        ("दिन में काम", "दान मैं कीमा", 0),
        ("দিন কাজ", "দান কাজ", 50),
        ("பல் மரம்", "பால் மரம்", 50),
        ("冰比水轻。", "冰比水重。", 75),
        ("氷はガラスより軽い", "氷はガラスより重い", 600 / 7),
        ("น้ำแข็ง", "น้ำแข็ง ลอย", 100 * 10 / 13),
        ("Cafe\u0301 1\ufe0f\u20e3", "café 1", 100),
    ],
)
def test_rouge_and_novelty_in_other_scripts(prediction, reference, rouge1):
    report = score_explanations([prediction], [reference])
    assert report["rouge1"] == pytest.approx(rouge1)
    assert score_explanations([prediction], samples=[reference])["novelty1"] == pytest.approx(
        0 if "ลอย" in reference else 100 - rouge1
    )


@given(st.text("aZ5 _'’-.,é²½—"))
def test_english_words_are_runs_of_letters_and_digits(text):
    assert plain_words(text) == re.findall(r"[^\W_]+", text.lower())


def test_several_references_score_as_in_the_standard_scorers():
    others = ["Ice is less heavy", "Steel is denser . It is is so", "Oil floats"]
    report = score_explanations(OURS, [*zip(GOLDS, others, strict=True)])
    theirs = sacrebleu.BLEU(tokenize="none", smooth_method="none")
    assert report["bleu4"] == pytest.approx(theirs.corpus_score(OURS, [GOLDS, others]).score)
    assert report["exact_match"] == pytest.approx(100 / 3)
    assert score_explanations(["a b"], [["a c", "a b c", ""]])["rouge_l"] == pytest.approx(80)
    # CIDEr is the mean over references, and "a", in two references of one row, counts once.
    cider = Cider([["a b", "a x y z"], ["c d"]]).score("a", ["a b", "a x y z"])
    each = math.exp(-1 / 72) / math.sqrt(2), math.exp(-9 / 72) / 2
    assert cider == pytest.approx(10 * sum(each) / 2 / 4)


def test_bertscore_takes_the_best_reference(tiny_encoder):
    from models.metrics.bertscore import BertScorer

    scorer, golds = BertScorer(tiny_encoder), ["steel sinks", "ice is light", "oil floats"]
    texts = ["ice floats", "oil floats"]
    report = score_explanations(texts, [golds[:2], golds], hypotheses=texts, bertscorer=scorer)
    best = max(scorer.score(["ice floats"] * 2, golds[:2]))
    assert report["bertscore"] == pytest.approx(50 * (best + 1), abs=0.1)
    assert report["baselines"]["first_units"]["bertscore"] is None


def test_columns_of_a_frame_with_missing_values():
    cells = {"ours": ["Ice floats.", None, "x"], "gold": ["Ice floats.", "Oil.", None]}
    rows = pd.DataFrame(cells, index=[7, 5, 3])
    report = score_explanations(rows.ours, rows.gold, hypotheses=rows.gold, task_outputs=rows.ours)
    assert (report["rows"], report["exact_match"], report["answer_kept"]) == (2, 50, 100)


def test_more_rows_for_the_same_golds_add_no_certainty():
    once = score_explanations(OURS, GOLDS, against=GOLDS)
    often = score_explanations(OURS * 20, GOLDS * 20, against=GOLDS * 20)
    low, high = once["intervals"]["bleu1"]
    assert low < once["bleu1"] < high
    assert often["intervals"]["bleu1"] == pytest.approx([low, high])
    assert often["comparisons"]["against"]["rouge_l"]["losses"] == 2


def test_the_sign_test_leaves_out_ties():
    golds = [f"reason number {n}" for n in range(8)]
    report = score_explanations(golds, golds, hypotheses=["no"] * 6 + golds[6:])
    result = report["comparisons"]["copy"]["exact_match"]
    assert [result[key] for key in ("difference", "wins", "losses", "ties")] == [75, 6, 0, 2]
    assert result["p_value"] == pytest.approx(2 / 2**6)


def test_groups_score_as_their_rows_alone():
    operations = [["negate", "negate", "shuffle"], ["negate"], []]
    report = score_explanations(OURS, GOLDS, corpora=["a", "a", "b"], operations=operations)
    alone = score_explanations(OURS[:2], GOLDS[:2])
    assert report["by_corpus"]["a"]["bleu4"] == report["by_operation"]["negate"]["bleu4"]
    assert report["by_corpus"]["a"]["bleu4"] == alone["bleu4"]
    sizes = {name: group["rows"] for name, group in report["by_operation"].items()}
    assert sizes == {"(none)": 1, "negate": 2, "shuffle": 1}


def test_blank_predictions_score_zero_and_blank_references_are_counted():
    report = score_explanations(["", "a"], ["Ice floats.", " "], samples=["Ice?", "Oil?"])
    assert (report["rows"], report["rows_without_reference"]) == (1, 1)
    assert figures(report) == [0] * 6
    assert report["novelty1"] is report["distinct1"] is None


@pytest.mark.parametrize(
    ("predictions", "columns", "message"),
    [
        (["a"], {"references": ["a", "b"]}, "lengths"),
        ([], {}, "no rows"),
        ([["a"]], {}, "is a list, not one text"),
        (["a"], {"units": [[]]}, "give those too"),
        (["a"], {"hypotheses": ["a"], "units": [[{"start": 0, "end": 1}]]}, r"units\[0\], label"),
    ],
)
def test_columns_that_cannot_be_scored(predictions, columns, message):
    with pytest.raises(DataError, match=message):
        score_explanations(predictions, **columns)
