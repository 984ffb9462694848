"""The rules hold whatever a model says: here its scores are drawn at random, or are the worst."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from models.editor.editing import PassageScores, edit
from models.editor.passage import Passage
from models.editor.settings import CAUTION
from perturb.text.edits import replay
from perturb.text.markup import literals

SENTENCES = [
    "Ice is lighter than water.",
    "It floats on *very cold* lakes (and ponds).",
    "**Salt matters.**",
    'The sign says "Stop. Go back."',
    "Call `os.Path(x)` or see https://a.io/B_c now.",
    r"The mass is \(m = 2 \times V\) here.",
    "She has 3.5 kg, or 1,200 g 🎉.",
    "mW and MW differ by [a lot](http://a.io/x).",
    "They do not.",
    "so it goes on and on",
    "The answer is (B).",
]
BLOCKS = [
    "```python\nimport re\n\nx = f(1)  # It is. So.\n```",
    "\\[\nx = 2\n- y\n\\]",
    "$$ a^2 + b^2 $$",
    "| a | b |\n|---|---|\n| 1 | 2 |",
]
prose = st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=3).map(" ".join)
item = st.tuples(prose, st.none() | prose | st.just("Steps:")).map(
    lambda parts: parts[0] + (f"\n    - {parts[1]}" if parts[1] else "")
)
items = st.lists(item, min_size=1, max_size=4)
listed = items.map(lambda rows: "\n".join(f"- {row}" for row in rows))
HEADS = st.sampled_from(["## Why", "## Why\n### More on it", "**Pros**", "Use this:"])
paragraph = st.one_of(
    prose,
    st.sampled_from([*BLOCKS, "---"]),
    st.tuples(HEADS, prose | st.sampled_from(BLOCKS) | listed).map("\n\n".join),
    listed,
    items.map(lambda rows: "\n".join(f"{n}. {row}" for n, row in enumerate(rows, 1))),
    prose.map("> {}".format),
)
documents = st.tuples(st.lists(paragraph, max_size=6), prose).map(
    lambda parts: "\n\n".join([*parts[0], parts[1]])
)


def at_random(text, seed, keep=None):
    rng, passage = Random(seed), Passage(text)

    def chances():
        drawn = [rng.random() ** 6 + 1e-9 for _ in range(3)]
        return [each / sum(drawn) for each in drawn]

    scores = PassageScores(
        [chances() for _ in passage.units],
        [[rng.gauss(-1, 4) for _ in words] for words in passage.words],
        [[chances() for _ in words] for words in passage.words],
    )
    return edit(passage, scores, CAUTION, keep)


def keeping(text, *wanted, without=()):
    """What is left when a model is sure of these units alone, and wants these words gone."""
    passage = Passage(text)
    scores = PassageScores(
        [(1, 0, 0) if each in wanted else (1e-6, 0.6, 0.4) for each in passage.texts],
        [[9 if word in without else -9 for word in words] for words in passage.folded],
        [[(1, 0, 0)] * len(words) for words in passage.words],
    )
    return edit(passage, scores, CAUTION, None).prediction


def is_within(part, whole):
    rest = iter(whole)
    return all(each in rest for each in part)


def parsed(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    return [each for token in tokens for each in (token, *(token.children or ()))]


@settings(max_examples=300)
@given(documents, st.integers(0, 99), st.sampled_from([None, 0.3]), st.booleans())
def test_a_prediction_is_the_hypothesis_with_parts_deleted(text, seed, keep, is_lower):
    text = text.lower() if is_lower else text
    result = at_random(text, seed, keep)
    assert replay(text, result.changes) == result.prediction
    assert result.status == ("unchanged" if result.prediction == text else "refined")
    for change in result.changes:
        if change.operation == "capital":
            assert change.after.lower() == change.before
            assert text.islower() or change.after == change.before[0].upper() + change.before[1:]
        elif change.operation == "number":
            assert (change.before + change.after).isdigit()
        else:
            assert not change.after.strip()
    words = [re.findall(r"[^\W\d]+", each.lower()) for each in (result.prediction, text)]
    assert words[0]
    assert is_within(*words)


@settings(max_examples=300)
@given(documents, st.integers(0, 99), st.sampled_from([None, 0.3]))
def test_code_stays_whole_and_markup_closes(text, seed, keep):
    prediction = at_random(text, seed, keep).prediction
    passages = Passage(prediction), Passage(text)
    blocks = [
        [t for u, t in zip(p.units, p.texts, strict=True) if not u.is_prose] for p in passages
    ]
    assert is_within(*blocks)
    assert is_within(*([each[a:b] for a, b in literals(each)] for each in (prediction, text)))
    for opening, closing in ("()", "[]", "{}"):
        assert prediction.count(opening) == prediction.count(closing)
    tokens = parsed(prediction)
    assert not any(
        t.type == "code_block" or (t.type == "text" and "*" in t.content) for t in tokens
    )
    assert prediction.count('"') % 2 == 0
    assert not re.search(r"(?m)^\s*(?:[-*>]|\d+\.)\s*$", prediction)
    assert not prediction.startswith("---")
    assert not re.search(r"(?:## Why|More on it|\*\*Pros\*\*|Use this:|\n---)\s*\Z", prediction)


@given(st.text('ab .!\n*`$\\[]()"|#>-1:İ😀\ud800', max_size=60), st.integers(0, 9))
def test_any_text_gives_changes_that_replay(text, seed):
    if Passage(text).units:
        result = at_random(text, seed)
        assert replay(text, result.changes) == result.prediction
        assert result.prediction.strip()


@pytest.mark.parametrize(
    "denial",
    [
        "They do not.",
        "It isn't so.",
        "That is a popular myth about them.",
        "But only the young of one rare species in Peru ever do.",
        "In reality they give birth to live young, as other mammals do.",
        "Wait, I mixed them up with birds there for a moment.",
        "With a chill, though, they stop altogether for the season.",
        "Never touch one with bare hands.",
        "A bite from one of these animals can be fatal to people.",
    ],
)
@pytest.mark.parametrize("gap", [" ", "\n\n"])
def test_a_kept_claim_keeps_its_denial_or_warning(denial, gap):
    claim = "Many say that bats lay eggs."
    assert keeping(f"Hello. {claim}{gap}{denial} Hope this helps.", claim) == claim + gap + denial


@pytest.mark.parametrize(
    ("text", "wanted", "left"),
    [
        (
            "Ice is cold. So the answer is 7. Bye.",
            ["Ice is cold."],
            "Ice is cold. So the answer is 7.",
        ),
        ("So she has 7 pens. The answer is 7.", ["So she has 7 pens."], "So she has 7 pens."),
        ("She had 9. Two broke. So 7 are left.", ["She had 9."], "She had 9. So 7 are left."),
        ("Ice is cold.\nThe answer is:\nB) cold", ["Ice is cold."], "Ice is cold.\nB) cold"),
        (
            "Hi. Bats eat moths. They do so at night.",
            ["They do so at night."],
            "Bats eat moths. They do so at night.",
        ),
        (
            "It seems a fish. It is not. It is a seal. Bye.",
            ["It seems a fish."],
            "It seems a fish. It is not. It is a seal.",
        ),
        ("4k = 10\n2k = 5\nk = 2.5", ["2k = 5"], "2k = 5\nk = 2.5"),
        (
            "Leg one takes 9 s. Leg two takes 9 s.",
            ["Leg one takes 9 s."],
            "Leg one takes 9 s. Leg two takes 9 s.",
        ),
        ("it is cold. It is cold.", ["it is cold."], "it is cold."),
        ("Yes, it works. Pores open. Bye.", ["Pores open."], "Yes, it works. Pores open."),
        ("1. Soak:\n   - A day.\n2. Boil.", ["A day.", "Boil."], "1. Soak:\n   - A day.\n2. Boil."),
        ("Hi.\n\n    a = f(1)\n    b = 2", ["a = f(1)\n    b = 2"], "    a = f(1)\n    b = 2"),
        ("Hi.\nx = 2 + 2\n= 4\nBye.", ["x = 2 + 2"], "x = 2 + 2\n= 4"),
        ("Cy ate 1/8. So 3/8 is left.", ["Cy ate 1/8."], "Cy ate 1/8. So 3/8 is left."),
        ("Run this:\n```\nls\n```\nBye.", ["Run this:"], "Run this:\n```\nls\n```"),
        ("## A\nOne.\n## B\nTwo.", ["A", "One.", "Two."], "## A\nOne.\n## B\nTwo."),
        ("- Cost is low. Few pay.\n- Bye.", ["Few pay."], "- Cost is low. Few pay."),
        ("1. One.\n2. Two.\n3. Three.", ["One.", "Three."], "1. One.\n2. Three."),
        ("1. One.\n2. Two.\n3. See step 1.", ["One.", "See step 1."], "1. One.\n3. See step 1."),
        ("One.\n\nTwo.\nThree.", ["One.", "Three."], "One.\n\nThree."),
        ("One (or\n\nTwo\n\nso) end.", ["One (or"], "One (or\n\nso) end."),
        ("['Hi there. Ice is cold. It is.']", ["Ice is cold."], "[Ice is cold.]"),
    ],
)
def test_what_stays_with_the_chosen_units(text, wanted, left):
    assert keeping(text, *wanted) == left


@pytest.mark.parametrize(
    ("text", "without", "left"),
    [
        ("Well, ice is really cold.", ["well", ",", "really"], "Ice is cold."),
        ("Ice is cold you know.", ["you", "know", "."], "Ice is cold."),
        ("Ice is not hot.", ["not"], "Ice is not hot."),
        ("It is **very** cold.", ["very"], "It is **very** cold."),
        ("So x = 2 + 3 here.", ["+", "3"], "So x = 2 + 3 here."),
        ("Run `rm -r a` now.", ["r"], "Run `rm -r a` now."),
    ],
)
def test_which_words_may_go(text, without, left):
    assert keeping(text, text, without=without) == left


def test_keep_sets_a_length():
    text = " ".join(f"Fact {'abcdefghij'[n]}x has {'klmnopqrst'[n]}x words." for n in range(10))
    passage = Passage(text)
    scores = PassageScores(
        [(0.9 + n / 100, 0.1 - n / 100, 0) for n in range(10)],
        [[-9] * 6] * 10,
        [[(1, 0, 0)] * 6] * 10,
    )
    left = [edit(passage, scores, CAUTION, share).prediction for share in (1, 0.35, 0.01)]
    assert left == [text, " ".join(passage.texts[7:]), passage.texts[9]]
