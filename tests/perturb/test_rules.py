import json
from pathlib import Path

import pytest

from corpora.published.reading import DEMO_DIR, read_corpus
from perturb import Item, Perturber
from perturb.english import parsing

# Model-written. `accept` lists the right outputs for any seed; null means "doesn't apply".
CASES = [
    json.loads(line) for line in (Path(__file__).parent / "cases.jsonl").open(encoding="utf-8")
]


def outputs(operation, text, seeds=8):
    results = [Perturber([operation], seed=seed)(text) for seed in range(seeds)]
    assert all(bool(result.edits) != (operation in result.skipped) for result in results)
    return {result.text if result.edits else None for result in results}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['operation']} {case['text']}")
def test_known_cases(case):
    assert outputs(case["operation"], case["text"]) <= set(case["accept"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The buyer must sign.", "The buyer must not sign."),
        ("Birds can fly.", "Birds cannot fly."),
        ("A key can only open one door.", "A key cannot open one door."),
        ("It will only rain at night.", "It will not rain at night."),
        ("Fish cannot walk.", "Fish can walk."),
        ("The tenant shan't pay.", "The tenant shall pay."),
        ("The pump isn’t broken.", "The pump is broken."),
        ("They weren't there.", "They were there."),
        ("I'm tired.", "I'm not tired."),
        ("She’s finished the work.", "She’s not finished the work."),
        ("He did the dishes.", "He did not do the dishes."),
        ("She has a car.", "She does not have a car."),
        ("The dog doesn't have fleas.", "The dog has fleas."),
        ("The baby doesn't cry.", "The baby cries."),
        ("We don't yet know the cause.", "We already know the cause."),
        ("They do not know.", "They know."),
        ("We didn't buy any bread.", "We bought some bread."),
        ("It doesn't eat or drink.", "It eats or drinks."),
        ("Don't touch the stove.", "Touch the stove."),
        ("Add the numbers.", "Do not add the numbers."),
        ("He always wins.", "He does not always win."),
        ("The price is still high.", "The price is still not high."),
        ("Nobody saw it.", "Somebody saw it."),
        ("There is no evidence.", "There is some evidence."),
        ("The car has no engine.", "The car has an engine."),
        ("He put the key on the shelf.", "He did not put the key on the shelf."),
        ("They told us not to swim.", "They did not tell us not to swim."),
        ("The river  rises.", "The river  does not rise."),
        ("THE DOOR IS OPEN.", "THE DOOR IS NOT OPEN."),
        ("Ice floats.", "Ice does not float."),
        ("Owls hunt at night.", "Owls do not hunt at night."),
        ("She didn't lie.", "She lied."),
        ("A bus stop.", None),
        ("Let's go.", None),
        ("It hardly rains.", None),
        ("It is not only cheap but also good.", None),
        ("A red door.", None),
    ],
)
def test_negation(text, expected):
    assert outputs("negate", text, seeds=1) == {expected}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is an easy task.", "It is a difficult task."),
        ("An empty jar.", "A full jar."),
        ("It is the biggest planet.", "It is the smallest planet."),
        ("Sales are increasing.", "Sales are decreasing."),
        ("The team won.", "The team lost."),
        ("The rate has risen.", "The rate has fallen."),
        ("Hot soup is on the table.", "Cold soup is on the table."),
        ("This road is better.", "This road is worse."),
        ("This task is easier.", "This task is more difficult."),
        ("IT IS HOT.", "IT IS COLD."),
        ("We need more chairs.", "We need fewer chairs."),
        ("She teaches at a high school.", None),
        ("They moved to New York.", None),
        ("He is ten years old.", None),
        ("It is a long-term plan.", None),
        ("It is a table.", None),
    ],
)
def test_antonyms(text, expected):
    assert outputs("antonym", text) == {expected}


@pytest.mark.parametrize(
    "text",
    [
        "Die Luft war warm.",
        "Die Kinder sind in der Schule, weil es dort warm ist.",
        "Il a un long nez, et il est content.",
        "El agua es natural y no tiene color.",
        "Het water is warm en de dag is lang.",
        "A casa é grande e tem um jardim popular.",
        "Вода замерзает при нуле градусов.",
        "水は零度で凍ります。",
    ],
)
def test_other_languages_get_no_english_grammar(text):
    result = Perturber(["negate", "antonym"])(text)
    assert result.skipped == {"antonym": "not-english", "negate": "not-english"}


def test_antonym_and_negation_keep_out_of_one_clause():
    both = Perturber(["antonym", "negate"])
    assert both("The soup is hot.").text == "The soup is cold."
    assert both("The soup is hot.").skipped == {"negate": "clause-already-opposed"}
    assert both("The soup is hot. Cats purr.").text == "The soup is cold. Cats do not purr."


def test_shuffle_keeps_line_ends_and_never_runs_sentences_together():
    assert outputs("shuffle", "a = 1\r\nb = 2\r\n") == {"b = 2\r\na = 1\r\n"}
    assert outputs("shuffle", "Ice melts. Water boils. So it goes") == {
        "Water boils. Ice melts. So it goes"
    }


def test_an_added_sentence_brings_its_own_separator():
    assert outputs("repeat-sentence", "ice is cold") == {"ice is cold. ice is cold"}
    assert outputs("repeat-sentence", "x = 2\nx = 2") == {"x = 2\nx = 2\nx = 2"}


def test_donors_are_never_of_the_same_sample_or_gold():
    items = [
        Item("Ice melts. Heat does it.", "a", "Why water?", "Heat."),
        Item("The sun is warm. It shines.", "b", "why water", "heat"),
        Item("Cats purr when happy.", "c", "Why purr?", "Joy."),
    ]
    for seed in range(8):
        first = Perturber(["replace-sentence"], seed=seed).many(items)[0]
        assert first.edits[0].after == "Cats purr when happy."
    assert Perturber(["replace-sentence"]).many(items[:2])[0].skipped == {
        "replace-sentence": "no-donor"
    }


def test_faults_of_real_model_output():
    item = Item("Ice floats on Lake Erie. It is lighter than water.", "a", "Why?", "It floats.")
    [lowered] = outputs("lowercase", item, seeds=20) - {"i" + item.text[1:]}
    assert lowered == item.text.lower()
    assert outputs("cut-off", item, seeds=20) <= {
        "Ice floats on Lake Erie. It" + rest
        for rest in ("", " is", " is lighter", " is lighter than")
    }
    assert all("Why?" in text or "It floats" in text for text in outputs("echo", item))
    assert all(text.startswith(item.text + " ") for text in outputs("loop", item))
    assert all(text.startswith(item.text + " ") for text in outputs("ramble", item))
    assert outputs("echo", "No sample here.") == {None}
    assert outputs("cut-off", "One sentence only.") == {None}


def test_our_short_cut_gives_spacys_own_parts_of_speech_and_lemmas():
    golds = [row.explanation for row in read_corpus("pubhealth", DEMO_DIR).records]
    for doc in parsing.parse([*golds, "There is no one who's got the mice's best cheese."]):
        ours = [(token.pos_, parsing.lemma_of(token)) for token in doc]
        for name in ("attribute_ruler", "lemmatizer"):
            parsing.pipeline().get_pipe(name)(doc)
        assert ours == [(token.pos_, token.lemma_) for token in doc]
