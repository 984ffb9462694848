import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.published.reading import read_corpus
from corpora.rows import SourceRow
from perturb.text.markup import literals, mark_pairs
from perturb.text.units import split
from perturb.text.words import word_bounds


def texts(text):
    return [text[unit.start : unit.end] for unit in split(text)]


@pytest.mark.parametrize(
    "parts",
    [
        ["Jobs in the U. S.  economy grew 3. 3 percent.", "Wages fell."],
        ["He lives in the U.S.", "The rent is high."],
        ["Sen. John F. Smith spoke on Jan. 5.", "Nobody came."],
        ["Metals, e.g. Iron, conduct.", "Wood doesn't."],
        ['He asked "why?" and left.', "She said “go.”", "(So he went.)"],
        ["Whisk 3 tbsp. oil by photo-\nsynthesis.", "Then wait."],
        ["Step 1. Add them.", "Go to Step 2.", "Then stop."],
        ["it rains a lot.", "the roads are wet."],
        ["See Fig. 3 and No. 7 for more."],
        ["*Slow down. Look twice.*", "Then cross.[^2]", "__Never__ run."],
        ["Well done! 🎉", "Next is option C.", "Copper fits."],
        ['The pipe is 5" long.', 'It is 2" wide.', "It cost $5.", "$3 was left."],
        ["Call `os.Path. Join` first.", r"Then $x. Y$ and \(a. B\) hold.", "See https://a.io/x.Y"],
        ["It moves at 3 m/s.", "So 4! = 24 holds.", "Use .NET here."],
        ["It takes 36 min.", "Bikes, cars, etc.", "Walking is slower."],
        ["यह बर्फ़ है।", "वह पानी है।"],
    ],
)
def test_sentence_ends(parts):
    assert texts(" ".join(parts)) == parts


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("冰很轻。水很重！对吗？是的。", ["冰很轻。", "水很重！", "对吗？", "是的。"]),
        ("It was dull.The end came late.", ["It was dull.", "The end came late."]),
        ("a fine film<br /><br />Go see it.<br>", ["a fine film", "Go see it."]),
        ("The tag `<br>` breaks a line.", ["The tag `<br>` breaks a line."]),
        (
            "Moss grows on the\nnorth side.\nIt is damp.",
            ["Moss grows on the\nnorth side.", "It is damp."],
        ),
        ("let it be x\nso x = 2\nthat is all", ["let it be x", "so x = 2", "that is all"]),
        ("1. 4 pens\n2. 12 cups", ["4 pens", "12 cups"]),
        ("3. 3 percent is the rate.", ["3. 3 percent is the rate."]),
        ("# of ways = 6\nso it is B", ["# of ways = 6", "so it is B"]),
        ("- [x] Wash it\n- [ ] Dry it", ["Wash it", "Dry it"]),
        ("1) Wash it. 2) Dry it.", ["Wash it.", "Dry it."]),
    ],
)
def test_breaks_that_are_no_plain_space(text, parts):
    assert texts(text) == parts


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_markdown_blocks(line_end):
    rows = [
        ("heading", "## ", "Why. And how", 0),
        ("sentence", "1. ", "Soak them.", 1),
        ("sentence", "   - ", "Use cold water.", 2),
        ("code", "   ", "```sh\n   a. B\n\n   - c\n   ```", 1),
        ("formula", "", "\\[\nx\n- y\n\\]", 0),
        ("table", "", "| a. B | c |\n|---|---|\n| 1 | 2 |", 0),
        ("rule", "", "---", 0),
        ("sentence", "> ", "A quote.", 0),
        ("code", "", "def f(x):\n    return g(x)", 0),
    ]
    text = "\n\n".join(marker + body for _, marker, body, _ in rows).replace("\n", line_end)
    found = [(u.kind, text[u.lead : u.start], text[u.start : u.end], u.depth) for u in split(text)]
    assert found == [(k, m.lstrip(), b.replace("\n", line_end), d) for k, m, b, d in rows]


@pytest.mark.parametrize(
    ("kind", "block"),
    [
        ("code", "----------\nimport os\n\n# Where we are.\nhome = os.getcwd()\n----------"),
        ("code", "size = 3\nplot.save(name, size)"),
        ("formula", "\\[\nx = 3\n\\] feet."),
    ],
)
def test_blocks_that_markdown_does_not_know(kind, block):
    text = f"See:\n{block}\n\nThat is all."
    assert [(u.kind, text[u.start : u.end]) for u in split(text)][1:-1] == [(kind, block)]


def test_prose_between_rules_stays_prose():
    text = "----------\nThe call is short.\nprint(x)\n----------"
    assert [unit.kind for unit in split(text)] == ["rule", "sentence", "code", "rule"]


PIECES = [
    *'ab .!?\n\r\t*_`$\\[]()"|#>-1。\x0c\x00\ud800',
    "The ",
    "```",
    "$$",
    "\n\n",
    "1. ",
    "    ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_units_are_in_order_and_hold_all_but_space(text):
    units = split(text)
    assert all(u.lead <= u.start < u.end for u in units)
    assert all(a.end <= b.lead for a, b in pairwise(units))
    assert "".join("".join(text[u.lead : u.end] for u in units).split()) == "".join(text.split())


def test_words_keep_their_marks_and_emoji():
    words = [
        "किताब",
        "cafe\u0301",
        "don't",
        "5.7",
        "👩🏽\u200d🚀",
        "🇮🇳",
        "1\ufe0f\u20e3",
        "ℹ\ufe0f",
        "?",
        "冰",
        "水",
    ]
    text = " ".join(words[:-1]) + words[-1]
    assert [text[start:end] for start, end in word_bounds(text)] == words


def test_literals_and_pairs():
    text = r"**Pay *$5* or $6** for `a*b`, $x_1$ (2*3*4) and \frac{a}{b} at [it](http://a.b/c_d)."
    assert [text[a:b] for a, b in literals(text)] == [
        "`a*b`",
        "$x_1$",
        r"\frac{a}{b}",
        "(http://a.b/c_d)",
    ]
    assert [text[pair.opening[0] : pair.closing[1]] for pair in mark_pairs(text)] == [
        "*$5*",
        "**Pay *$5* or $6**",
        "(2*3*4)",
        "[it]",
    ]


def test_more_literals():
    found = [r"\sqrt[3]{X}", "<code>Big</code>", "&amp;", r"\*", "<BR>"]
    text = " and ".join(found)
    assert [text[a:b] for a, b in literals(text)] == found


def test_the_splitter_imports_nothing_heavy():
    heavy = "{'spacy', 'numpy', 'torch'} & set(sys.modules)"
    program = f"import sys, perturb.text.units as u; u.split('- A. B'); print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_line_of_a_rationale_stays_a_step(data_dir):
    records = read_corpus("aqua_rat", data_dir).records
    golds = [row.explanation for row in records if isinstance(row, SourceRow)]
    joined = sum("\n" in part for gold in golds for part in texts(gold))
    assert joined < sum(gold.count("\n") for gold in golds) / 400  # A few are really wrapped.
