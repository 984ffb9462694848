from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perturb import Edit, Item, Mix, Operation, Perturber, PerturbError, Skip, replay, undo
from perturb.engine import MAX_CHARACTERS
from perturb.registry import OPERATIONS

RULES = [name for name in OPERATIONS if name not in ("infill", "retrieve")]
FRAGMENTS = [
    *"The soup is hot|Prices rose|It doesn’t leak|No one came|an empty jar|not|U. S.|3. 3".split(
        "|"
    ),
    *[". ", ".", "! ", "?", " ", "  ", "\n", "\r\n", '"', "…", "İ", "ß", "😀", "e\u0301", "\xa0"],
]
TEXTS = st.text(max_size=60) | st.lists(
    st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=14
).map("".join)
FULL = "The soup is hot. Cats purr. Prices rose. The road is long. Owls hunt at night."


@settings(max_examples=300)
@given(st.lists(TEXTS, min_size=1, max_size=4), st.integers(0, 99), st.booleans())
def test_edits_account_for_every_change_in_any_text(texts, seed, repeats):
    mix = Mix(weights=dict.fromkeys(RULES, 1), counts={3: 1, 6: 1}, repeat_families=repeats)
    items = [Item(text, task_input=texts[0][::-1], task_output="Yes.") for text in texts]
    for gold, result in zip(texts, Perturber(mix, seed=seed).many(items), strict=True):
        assert replay(gold, result.edits) == result.text
        assert undo(result.text, result.edits) == gold
        assert (result.text != gold) == bool(result.edits)
        assert result.edits or set(result.skipped) == set(RULES)
        assert set(result.operations) == {edit.operation for edit in result.edits}
        written = [edit for edit in result.edits if edit.operation != "shuffle"]
        for edit, span in zip(written, result.noise_spans, strict=True):
            assert result.text[span.start : span.end].lower() == edit.after.lower()
        added = [edit.after for edit in written if edit.operation != "lowercase"]
        assert sum(len(text.split()) for text in added) <= 2 * len(gold.split()) + 20


@given(TEXTS, st.sampled_from(RULES))
def test_an_operation_edits_or_says_why_not(text, name):
    result = Perturber([name])(text)
    assert (result.text != text) != bool(result.skipped.get(name))


@given(st.text("ab", max_size=8), st.lists(st.tuples(*[st.integers(0, 9)] * 3), max_size=6))
def test_replay_takes_edits_in_any_order(gold, steps):
    text, edits = gold, []
    for start, width, length in steps:
        start = min(start, len(text))
        before, after = text[start : start + width], str(len(edits)) * length
        edits.append(Edit("any", start, start + len(before), before, after))
        text = text[:start] + after + text[start + width :]
    assert (replay(gold, edits), undo(text, edits)) == (text, gold)


def test_rows_get_two_to_four_different_families_in_order():
    items = [Item(f"{FULL} Room {n} is shut.", str(n)) for n in range(300)]
    results = Perturber().many(items)
    for result in results:
        families = [OPERATIONS[name].family for name in result.operations]
        assert len(set(families)) == len(families)
        assert result.operations == sorted(result.operations, key=list(OPERATIONS).index)
    counts = Counter(len(result.operations) for result in results)
    assert [counts[n] / 300 for n in (2, 3, 4)] == pytest.approx([0.3, 0.4, 0.3], abs=0.08)


def test_an_operation_that_does_not_apply_gives_way_to_another():
    mix = Mix(weights={"shuffle": 1, "antonym": 1000}, counts={1: 1})
    result = Perturber(mix)("Cats purr. Owls hunt.")
    assert (result.operations, result.skipped) == (["shuffle"], {"antonym": "no-antonym"})


def test_a_shuffle_is_never_erased():
    texts = ["Ice melts. Water boils.", "Cats purr loudly."]
    result = Perturber(["shuffle", "replace-sentence", "cut-off"]).many(texts)[0]
    assert result.text == "Water boils. Ice melts."
    assert set(result.skipped.values()) == {"erases-shuffle"}


def test_a_text_depends_on_its_own_seed_and_not_on_its_neighbours():
    perturber = Perturber(["shuffle", "negate", "repeat-ngram"], seed=3)
    assert perturber(FULL) == perturber.many(["Dogs bark.", FULL])[1]
    assert len({Perturber(seed=seed)(FULL).text for seed in range(5)}) == 5


class Shout(Operation):
    def propose(self, draft, rng):
        if "!" in draft.text:
            return Skip("already-loud")
        return [Edit.insert(at=len(draft.text), text="!")]


class Proposes(Operation):
    def __init__(self, proposal):
        self.proposal = proposal

    def propose(self, draft, rng):
        return self.proposal


def test_an_operation_of_ones_own():
    perturber = Perturber([Shout(), "negate"])
    assert perturber("It is hot").text == "It is not hot!"
    assert perturber("It is hot").edits[1] == Edit("shout", 13, 13, "", "!")
    assert perturber("Go!").skipped["shout"] == "already-loud"


@pytest.mark.parametrize(
    ("proposal", "reason"),
    [
        ([], "no-change"),
        ([Edit.insert(at=0, text="word " * 99)], "too-many-words"),
        ([Edit.replace(start=6, end=8, text="x")], "touches-earlier-edit"),
    ],
)
def test_the_engine_holds_any_operation_to_the_promises(proposal, reason):
    assert Perturber(["negate", Proposes(proposal)])("It is hot.").skipped == {"proposes": reason}


@pytest.mark.parametrize(
    ("operations", "text", "message"),
    [
        (["negat"], "a", "no operation 'negat'. Choose from shuffle"),
        (["nowhere.py:Op"], "a", "Couldn't load"),
        ([], "a", "at least one"),
        ([Proposes(None)], "a", "list of edits or a Skip"),
        ([Proposes([Edit.insert(at=9, text="x")])], "a", "outside the text"),
        (["shuffle"], "a" * (MAX_CHARACTERS + 1), "limit is 50,000"),
        (["negate"], "It is \ud800.", "isn't valid Unicode"),
    ],
    ids=range(7),
)
def test_errors_name_the_cause(operations, text, message):
    with pytest.raises(PerturbError, match=message):
        Perturber(operations)(text)


def test_a_frames_column_is_taken_and_its_names_are_not():
    frame, perturber = pd.DataFrame({"gold": ["Ice is cold.", None]}), Perturber(["lowercase"])
    for column in (frame.gold, frame.gold.astype("string")):
        assert [result.text for result in perturber.many(column)] == ["ice is cold.", ""]
    with pytest.raises(PerturbError, match="not a DataFrame"):
        perturber.many(frame)
