"""Operations on Markdown. A Markdown parser, and not our splitter, judges the outputs."""

import re
from collections import Counter
from random import Random

import pytest
import regex
from markdown_it import MarkdownIt

from perturb import Edit, Item, Mix, Operation, Perturber
from perturb.promises import broken_promise
from perturb.registry import OPERATIONS

RULES = [name for name in OPERATIONS if name not in ("infill", "retrieve")]
SIGNS = ["👩🏽\u200d🚀", "🇮🇳", "1\ufe0f\u20e3", "Ⓜ\ufe0f", "cafe\u0301", "किताब"]
LITERALS = ["`Is Hot. Not`", r"$\Delta X$", r"\(A \cdot B\)", "https://Ex.org/Hot_Day"]
LITERALS += ["[the Big map](https://Ex.org/Map)"]
CLAUSES = ["The soup is hot", "The pump does not work", "It is an easy task", "Prices rose"]
BLOCKS = [
    "```python\nIt is Hot. # Not\n\n- x = 1\n```",
    "$$\nA = \\frac{B}{2}\n$$",
    "| It is Hot | B |\n|---|---|\n| Not. So | 2 |",
    "---",
]
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def sentence(rng):
    words = f"{rng.choice(CLAUSES)} in room {rng.randrange(999)}".split()
    if rng.random() < 0.6:
        words.insert(rng.choice([-3, -2, len(words)]), rng.choice(SIGNS + LITERALS))
    if rng.random() < 0.7:
        opener, closer = rng.choice([("**",) * 2, "**", "__", ("~~",) * 2, '""', "()"])
        first, last = sorted(rng.choices(range(4), k=2))
        if "/" not in words[last]:
            words[first] = opener + words[first]
            words[last] += closer
    return " ".join(words) + rng.choice([".", ".", "!", ".[1]"])


def markdown(rng):
    def line():
        return " ".join(sentence(rng) for _ in range(rng.randint(1, 2)))

    kinds = [
        line,
        line,
        lambda: f"## {rng.choice(CLAUSES)}",
        lambda: f"> {line()}",
        lambda: f"Here is why:\n- {line()}\n- {rng.choice(CLAUSES)}\n  - {line()}",
        lambda: f"1. {line()}\n   ```\n   Hot\n   ```\n2. {line()}",
        lambda: "The soup is hot in the\nmiddle of the pot.",
        lambda: rng.choice(BLOCKS),
    ]
    parts = [line(), *(kind() for kind in rng.sample(kinds, 3))]
    return "\n\n".join(rng.sample(parts, 4)).replace("\n", rng.choice(["\n", "\n", "\r\n"]))


def skeleton(text):
    """The blocks other than paragraphs and list items, and the marks that weren't understood."""
    tokens = PARSER.parse(text)
    shown = [child for token in tokens for child in token.children or []]
    plain = " ".join(child.content for child in shown if child.type == "text")
    blocks = [
        (token.type, token.level, token.content)
        for token in tokens
        if not token.type.startswith(("paragraph", "list_item", "inline"))
    ]
    return blocks, re.findall(r"[*`~]|\b_|_\b", plain)


def assert_intact(gold, text):
    assert skeleton(text) == skeleton(gold)
    lines = "\n" + text.replace("\r", "") + "\n"
    assert all(f"\n{b}\n" in lines for b in BLOCKS if f"\n\n{b}\n" in gold.replace("\r", ""))
    assert text.count("(") == text.count(")") and text.count('"') % 2 == 0
    assert not re.search(r'\(\)|""|\[1[^\]]', text)
    rest = text
    for whole in [*BLOCKS, *(block.replace("\n", "\r\n") for block in BLOCKS), *SIGNS]:
        rest = rest.replace(whole, "")
    for literal in [*LITERALS[:-1], "](https://Ex.org/Map)", "```"]:
        rest = rest.replace(literal, "")
    assert not regex.search(
        r"[`$\\]|http|[^\x00-\x7f]", regex.sub(r"[😊🙌✨👋🚀🍀]|Cafe\u0301", "", rest)
    )


@pytest.fixture(scope="module")
def items():
    rng = Random(0)
    return [Item(markdown(rng), str(n), markdown(rng), "It is **hot**.") for n in range(80)]


@pytest.mark.parametrize("name", RULES)
def test_each_operation_keeps_markdown_intact(items, name):
    results = Perturber([name]).many(items)
    for item, result in zip(items, results, strict=True):
        assert_intact(item.text, result.text)
    # By its own care, and not because the engine refused it.
    reasons = Counter(result.skipped.get(name) for result in results)
    assert reasons["breaks-markup"] == 0
    assert reasons[None] > len(items) / 2


def test_operations_together_keep_markdown_intact(items):
    mix = Mix(weights=dict.fromkeys(RULES, 1), counts={6: 1}, repeat_families=True)
    for item, result in zip(items, Perturber(mix).many(items), strict=True):
        assert_intact(item.text, result.text)


def outputs(name, text, *others):
    return {Perturber([name], seed=seed).many([text, *others])[0].text for seed in range(24)}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("negate", "The claim is **not true**.", ["The claim is **true**."]),
        ("negate", "The claim **is not** true.", ["The claim **is** true."]),
        ("negate", "The claim is ***not*** true.", ["The claim is true."]),
        ("negate", "The pump does **not work**.", ["The pump **works**."]),
        ("negate", "The pump _does not_ work.", ["The pump _works_."]),
        ("negate", "- 🍬 Add the `Sugar`.", ["- 🍬 Do not add the `Sugar`."]),
        ("negate", "`is not` is an operator.", ["`is not` is not an operator."]),
        ("antonym", "It is an **easy** task.", ["It is a **difficult** task."]),
        ("antonym", "See https://a.io/hot for it.", ["See https://a.io/hot for it."]),
        ("shuffle", "Do this:\n- wash\n- dry\n\nDone.", ["Do this:\n- dry\n- wash\n\nDone."]),
        ("shuffle", "冰很轻。水很重！", ["水很重！冰很轻。"]),
        ("shuffle", "a fine film<br />Go see it.", ["Go see it.<br />a fine film"]),
        ("shuffle", "5 fell.It was dull.", ["5 fell.It was dull."]),
        ("repeat-sentence", "- salt", ["- salt\n- salt"]),
        ("repeat-sentence", "1. Wash it.", ["1. Wash it. Wash it."]),
        ("repeat-sentence", "> Ice is\n> cold.", ["> Ice is\n> cold. Ice is cold."]),
        ("repeat-sentence", "冰很轻。", ["冰很轻。冰很轻。"]),
        ("repeat-ngram", "`a b` **cafe\u0301**[1]", ["`a b` **cafe\u0301 cafe\u0301**[1]"]),
        (
            "cut-off",
            "Go. Use **a b** `c d` now.",
            ["Go. Use", "Go. Use **a b**", "Go. Use **a b** `c d`"],
        ),
        ("lowercase", r"`A` is \Delta At www.A.io", [r"`A` is \Delta at www.A.io"]),
    ],
)
def test_known_outputs(name, text, expected):
    assert outputs(name, text) == set(expected)


def test_donors_are_prose():
    lender = "# A big title\n\nRun all this:\n```\nx = y\n```\n- Owls hunt\n  at night.\n\nA **b c."
    assert outputs("replace-sentence", "Go. Go.", lender) == {
        "Owls hunt at night. Go.",
        "Go. Owls hunt at night.",
    }


def test_nothing_is_added_inside_a_fence_that_never_closes():
    text = "The code is short.\n```\nx = 1"
    assert Perturber(["sign-off"])(text).skipped == {"sign-off": "breaks-markup"}


def test_a_text_without_prose_is_left_alone():
    assert Perturber(["lowercase"])(BLOCKS[0]).skipped == {"lowercase": "no-prose"}


def test_the_rule_binds_neither_users_operations_nor_stored_corpora():
    class Unbold(Operation):
        def propose(self, draft, rng):
            return [Edit.replace(start=0, end=2, text="")]

    assert Perturber([Unbold()])("**It** is hot.").text == "It** is hot."
    assert broken_promise("Use `Re`.", [Edit("lowercase", 5, 7, "Re", "re")]) is None


@pytest.mark.parametrize("name", ["opener", "announcement", "closing-summary", "sign-off"])
def test_padding_only_inserts_and_varies(name):
    gold = "Natalia sold the clips. So the box is empty."
    results = Perturber([name]).many(Item(gold, str(n)) for n in range(100))
    at = 0 if name in ("opener", "announcement") else len(gold)
    assert {(e.start, e.end) for result in results for e in result.edits} == {(at, at)}
    added = {result.edits[0].after.strip() for result in results}
    assert len(added) > 20
    assert not any(re.search(r"[{|}]|  |natalia", text) for text in added)
    twice = Mix(weights={name: 1}, counts={2: 1}, repeat_families=True)
    assert Perturber(twice)(gold).operations == [name]
    assert Perturber([name])("Вода замерзает при нуле.").skipped == {name: "not-english"}


def test_padding_stays_outside_a_list_and_in_a_chats_order():
    names = ["sign-off", "closing-summary", "announcement", "opener"]
    gold = "- Ice is a solid.\n- Steam is a gas."
    result = Perturber(names)(gold)
    spans = sorted(result.noise_spans, key=lambda span: span.start)
    assert [span.operation for span in spans] == ["opener", "announcement", *names[1::-1]]
    assert f"\n\n{gold}\n\n" in result.text
