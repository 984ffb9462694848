import re
from random import Random

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from corpora.published.reading import DEMO_DIR, read_corpus
from perturb import Item, Perturber, PerturbError
from perturb.neural.infiller import Blank, Infiller
from perturb.neural.retriever import Retriever
from perturb.operations.infill import DEFAULT_INFILLER, Infill
from perturb.operations.retrieve import DEFAULT_RETRIEVER, Retrieve
from perturb.runtime import checkpoints, device

TEXTS = [
    "Ice floats on water.  It is lighter than the liquid.",
    "plants need light to grow",
    "The rate rose to 5.7 percent.\nIt then fell again.",
    "The tag <mask> is written as <extra_id_0> in the other model.",
    " ".join([row.explanation for row in read_corpus("pubhealth", DEMO_DIR).records] * 3),
]


@pytest.mark.parametrize("model", ["facebook/bart-base", "google-t5/t5-small"])
def test_a_fill_only_adds_words_and_repeats_with_its_seed(model):
    items = [Item(text, f"{number}{copy}") for number, text in enumerate(TEXTS) for copy in "abc"]
    results = Perturber([Infill(model)]).many(items)
    filled = [result for result in results if result.edits]
    assert len(filled) >= 10
    assert any(len(result.text) > 9_000 for result in filled)
    for result in filled:
        [edit] = result.edits
        assert edit.before == ""
        assert re.search(r"[A-Za-z]{2}", edit.after)
        assert not re.search(r"[<>\n�]|extra_id", edit.after)
    assert Perturber([Infill(model)]).many(items) == results


def test_the_fast_path_gives_the_fills_of_barts_own_forward(monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    monkeypatch.setattr(device, "_CPU", device.batch_sizes("cpu")._replace(sources=4))
    words = TEXTS[-1].split()
    sides = [(words[n * 9 : n * 11], words[n * 11 : n * 11 + 12 - n]) for n in range(10)]

    def fills(infiller):
        return infiller.fill(
            [
                Blank(" ".join(left), " " + " ".join(right), Random(seed))
                for seed, (left, right) in enumerate(sides)
            ]
        )

    fast = fills(Infiller(DEFAULT_INFILLER))
    assert fast == fills(Infiller(DEFAULT_INFILLER, plain=True))
    assert len({len(fill.split()) for fill in fast}) > 2


def test_retrieval_finds_related_sentences_of_other_texts():
    cats = [
        f"A cat {does}." for does in ("purrs", "meows", "naps", "hunts mice", "has paws", "licks")
    ]
    taxes = [f"The tax rate rose in {year}." for year in range(1990, 2010)]
    result = Perturber(["retrieve"]).many([*cats, *taxes])[0]
    added = re.findall(r"\S.*?\.", result.edits[0].after)
    assert 1 <= len(added) <= 2
    assert set(added) <= set(cats[1:])
    assert Perturber(["retrieve"])("Alone in here.").skipped == {"retrieve": "no-donor"}


def test_a_bare_encoder_gets_mean_pooling_and_keeps_its_lengths(tmp_path):
    """Contriever is published so: a BERT in `pytorch_model.bin`, with no pooling files."""
    source = checkpoints.locate(DEFAULT_RETRIEVER)
    model, tokenizer = AutoModel.from_pretrained(source), AutoTokenizer.from_pretrained(source)
    model.config.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    expected = model(**tokenizer("Ice floats.", return_tensors="pt"))[0].mean(1)[0]
    found = Retriever(str(tmp_path)).embed(["Ice floats.", "A longer one, to pad the first."])[0]
    assert (found.cpu() - expected).norm() < 0.05 * expected.norm()
    assert expected.norm() > 2


def test_a_folder_without_a_model_is_named(tmp_path):
    for operation in (Infill(str(tmp_path)), Retrieve(str(tmp_path))):
        with pytest.raises(PerturbError, match=f"Couldn't load the model {tmp_path}"):
            Perturber([operation]).many(TEXTS[:2])
