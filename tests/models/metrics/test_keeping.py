"""The scores that need no gold, and the baselines of the same length."""

import json
from difflib import SequenceMatcher

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.metrics.explanations import score_explanations
from models.metrics.text import alignment
from models.metrics.text.baselines import SAME_LENGTH, at_same_length
from models.metrics.text.keeping import Original

LABELLED = ("length", "needed_kept", "needless_dropped", "whole_reason", "broken")
CODE = "```python\nimport re\nprint(re.escape(name))\n```"
TABLE = "| a | b |\n|---|---|\n| x | y |\n| u | v |"


def score(hypothesis, prediction, task_output=""):
    return score_explanations([prediction], hypotheses=[hypothesis], task_outputs=[task_output])


def labelled(**texts):
    units, start = [], 0
    for label, text in texts.items():
        units.append({"start": start, "end": start + len(text), "label": label})
        start += len(text) + 1
    return " ".join(texts.values()), units


@settings(max_examples=500)
@given(st.text("abc", max_size=30), st.text("abcd", max_size=30))
def test_words_align_as_in_difflib(words, others):
    blocks = SequenceMatcher(None, words, others, autojunk=False).get_matching_blocks()
    expected = [any(a <= n < a + size for a, _, size in blocks) for n in range(len(words))]
    assert alignment.surviving(words, others) == expected


def test_a_long_loop_is_read_once(monkeypatch):
    read, lengths = [], alignment._shared_lengths
    monkeypatch.setattr(
        alignment, "_shared_lengths", lambda a, b: read.append(len(a)) or lengths(a, b)
    )
    assert alignment.surviving("ab" * 12_500, "a" * 12_500) == [True, False] * 12_500
    assert sum(read) == 25_000


@pytest.mark.parametrize("references", [None, ["Ice is light.", "Oil floats."]])
def test_the_labelled_scores_worked_out_by_hand(references):
    ice = labelled(needless="Sure thing!", needed="Ice is very light.", optional="So is cork.")
    oil = labelled(needed="Oil floats on water.", needless="Hope that helps.")
    hypotheses, units = zip(ice, oil, strict=True)
    predictions = ["ice is light.", "Oil floats (2). Hope"]
    report = score_explanations(predictions, references, hypotheses=hypotheses, units=units)
    assert [report[name] for name in LABELLED] == pytest.approx([37.5, 62.5, 80, 50, 50])
    assert [report["baselines"]["copy"][name] for name in LABELLED] == [100, 100, 0, 100, 0]
    assert ("bleu4" in report) == bool(references)
    assert report["comparisons"]["copy"]["whole_reason"]["losses"] == 1


def test_a_row_without_labels_is_not_one_with_the_whole_reason():
    text, units = labelled(needed="Ice is light.")
    report = score_explanations(["", "Oil."], hypotheses=[text, "Oil."], units=[units, []])
    assert (report["whole_reason"], report["length"]) == (0, 25)


def test_numbers_are_counted_once_and_not_those_of_a_list():
    text = "1. Take 1,200 and 2.5.\nStep 2: Halve 1,200 to 600.\n3. Add 7."
    assert score(text, "1. Halve 1,200 to 600.")["numbers_kept"] == 50
    assert score("Ice floats.", "Ice.")["numbers_kept"] is None


@pytest.mark.parametrize(
    ("hypothesis", "task_output", "kept", "lost"),
    [
        (r"First 5, so \(\boxed{1{,}000}\).", "The answer is 5.", "It is $1,000.", "First 5."),
        ("Half of 2.5 is no use. The answer is 5, since it is.", "", "So 5.", "Half of 2.5."),
        ("**Final answer:**\n\n(B) soft wood", "", "Soft wood floats.", "Wood is soft."),
        (r"A dog barks. \boxed{\text{A}}", "", "So (A) fits.", "A dog barks."),
        ("The answer is 3. No, the answer is 4.", "", "It is 4.", "The answer is 3."),
        ("Bees make honey. They buzz.", "The answer is honey.", "Bees make honey.", "They buzz."),
        ("It is light. It floats.", "floats", "It floats.", "It is light."),
    ],
)
def test_the_final_answer(hypothesis, task_output, kept, lost):
    assert [score(hypothesis, text, task_output)["answer_kept"] for text in (kept, lost)] == [
        100,
        0,
    ]


def test_a_text_that_gives_no_answer_cannot_lose_it():
    assert score("Bees buzz.", "", "The answer is honey.")["answer_kept"] is None


@pytest.mark.parametrize(
    ("prediction", "intact", "broken"),
    [
        (CODE, 100, 0),
        ("Run **this**.", 100, 0),
        (CODE.replace("import re", "import Re"), 0, 100),
        (CODE.replace("```", "").replace("\n", " "), 0, 0),
        (TABLE.rpartition("\n")[0], 0, 0),
        ("Run **this", 100, 100),
        ("Run 2.", 100, 100),
        ("2. Run.", 100, 0),
    ],
)
def test_blocks_and_markup(prediction, intact, broken):
    report = score(f"Run **this**.\n\n{CODE}\n\n{TABLE}", prediction)
    assert (report["blocks_intact"], report["broken"]) == (intact, broken)


def test_baselines_take_whole_units_up_to_the_same_length():
    text = "Yes. It floats.\n\n- Ice is less dense than water.\n- So it does."
    [first], [random], [longest] = at_same_length([Original(text)], ["a b c d"])
    assert (first, longest) == ("Yes. It floats.", "- Ice is less dense than water.")
    assert random and all(line in text for line in random.splitlines())
    assert at_same_length([Original(text)] * 2, [text, ""]) == [[text, ""]] * 3


def test_other_rows_make_up_for_one_that_cannot_be_cut():
    originals = [Original("It is so light."), Original("Go on. Do it. Be so. We do.")]
    first, *_ = at_same_length(originals, ["Light, so.", "Go on. Do it. Be so."])
    assert first == ["It is so light.", "Go on. Do it."]


def test_real_answers_get_their_known_scores(data_dir):
    rows = [*map(json.loads, (data_dir / "answers/dev.jsonl").read_bytes().splitlines())]
    texts, units = ([row[name] for row in rows] for name in ("hypothesis", "units"))
    halves = [text[: len(text) // 2] for text in texts]
    report = score_explanations(halves, hypotheses=texts, units=units)
    assert [round(report[name], 1) for name in LABELLED] == [50.3, 48.2, 45.9, 10.7, 10.7]
    for name in SAME_LENGTH:
        baseline = report["baselines"][name]
        assert baseline["length"] == pytest.approx(report["length"], abs=1.5)
        assert baseline["blocks_intact"] == 100
