"""A folder of format 1 keeps opening, and keeps its meaning.

The code that wrote that format recorded format_1_outputs.json. Never record it again.
"""

import json
import os
from itertools import groupby
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from models.eib import stored
from models.eib.decoding import decode, load_for_decoding
from models.eib.encoding import PromptTokenizer
from models.eib.generator import Generator
from models.eib.selector import StoredSelector
from models.errors import ModelError

RECORDED = json.loads(Path(__file__).with_name("format_1_outputs.json").read_text())


@pytest.fixture
def folder_with(stored_model, monkeypatch):
    """The stored model with other settings and without some weights, and the rows to try."""
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")

    def folder_with(*gone, **settings):
        folder, rows = stored_model("eib-format-1")
        config = json.loads((folder / "config.json").read_text())
        config["settings"] |= settings
        (folder / "config.json").write_text(json.dumps(config))
        tensors = load_file(folder / "model.safetensors").items()
        kept = {name: each.clone() for name, each in tensors if not name.startswith(gone)}
        save_file(kept, folder / "model.safetensors")
        return folder, *([row[name] for row in rows] for name in ("hypothesis", "sample", "gold"))

    return folder_with


@pytest.mark.parametrize("case", ["selector", "selector without a bottleneck"])
def test_a_selector_gives_its_recorded_odds(folder_with, case):
    made = folder_with() if case == "selector" else folder_with("bottleneck.", bottleneck=False)
    folder, hypotheses, samples, _ = made
    texts = [f"{' ' * number}{text}\n" for number, text in enumerate(hypotheses)]
    *found, blank = StoredSelector(folder).odds([*texts, " "], [*samples, ""])
    assert (stored.has_selector(folder), blank) == (True, [])
    for text, words, recorded in zip(texts, found, RECORDED[case], strict=True):
        for (start, end, *odds), (word, *expected) in zip(words, recorded, strict=True):
            assert (text[start:end], odds) == (word, pytest.approx(expected, abs=2e-3))


def test_a_long_text_is_read_in_windows_of_whole_units(folder_with):
    selector = StoredSelector(folder_with()[0])
    units = [
        f"The {'big ' * 40}kite {number} needs wind." for number in range(4)
    ]  # One fills most.
    whole, *apart = selector.odds([" ".join(units), *units], ["Why?"] * 5)
    expected = [value for words in apart for word in words for value in word[2:]]
    assert [value for word in whole for value in word[2:]] == pytest.approx(expected, abs=2e-3)
    assert len(list(groupby(word.sentence for word in whole))) == 4


@pytest.mark.parametrize("text", ["word " * 700, f"a {'x' * 900} b.", "é😀\ud800). " * 90], ids=len)
def test_every_word_gets_its_odds_however_long_its_unit(folder_with, text):
    [words] = StoredSelector(folder_with()[0]).odds([text], ["Why? " * 900])
    assert "".join(text[word.start : word.end] for word in words) == "".join(text.split())
    assert torch.tensor(words).isfinite().all()


def test_a_generator_gives_its_recorded_outputs(folder_with):
    folder, hypotheses, samples, golds = folder_with("selector.", "hinter.", selects_words=False)
    settings, config, tokenizer = stored.read_description(folder)
    model, encoder = load_for_decoding(folder, settings, config), PromptTokenizer(tokenizer)
    rows, examples = RECORDED["generator"], encoder.examples(samples, hypotheses, golds)
    for example, row in zip(examples, rows, strict=True):
        losses = model([example])
        for name in ("compression", "generation"):
            assert losses[name].item() == pytest.approx(row[name], abs=2e-3)
    limits = [len(row["written"]) for row in rows]
    written = dict(decode(model, [example.prompt for example in examples], limits, encoder.end))
    assert written == {number: row["written"] for number, row in enumerate(rows)}
    statuses = [result.status for result in Generator(folder).many(hypotheses, samples)]
    assert statuses == [row["status"] for row in rows]


def test_a_generator_that_needs_its_selector_is_refused(stored_model):
    with pytest.raises(ModelError, match="refines by its selector"):
        Generator(stored_model("eib-format-1")[0])


@pytest.mark.parametrize(
    "name", ["model.safetensors", "config.json", "backbone/config.json", "backbone/tokenizer.json"]
)
@pytest.mark.parametrize("fault", ["cut", "empty", "missing"])
def test_a_file_that_is_cut_or_missing_is_named(stored_model, name, fault):
    folder, _ = stored_model("eib-format-1")
    os.truncate(folder / name, (folder / name).stat().st_size // 2 if fault == "cut" else 0)
    if fault == "missing":
        (folder / name).unlink()
    with pytest.raises(ModelError, match=f"{name} is (damaged|missing)|holds no trained model"):
        StoredSelector(folder)
