from itertools import combinations

import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM

from corpora.errors import DataError
from mixexpl.errors import SettingsError
from models.baselines import bottlesum
from models.baselines.bottlesum import BottleSum
from models.baselines.likelihood import Likelihood
from models.refining import load_refiner, refine_table
from perturb.runtime import device


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")


@torch.no_grad()
def plain_log_p(model, context, tokens):
    log_odds = model(torch.tensor([context + tokens])).logits[0].log_softmax(-1)
    return sum(log_odds[len(context) + n - 1, token].item() for n, token in enumerate(tokens))


@pytest.mark.parametrize("shape", ["gpt2", "llama"])
def test_sharing_prefixes_changes_no_score(backbones, shape, monkeypatch, tmp_path):
    model = AutoModelForCausalLM.from_pretrained(backbones[shape])
    for weight in model.parameters():  # So that the context matters.
        torch.nn.init.normal_(weight, std=0.3)
    model.save_pretrained(tmp_path)
    Likelihood(backbones[shape])._tokenizer.save_pretrained(tmp_path)
    monkeypatch.setattr(device, "_CPU", device.batch_sizes("cpu")._replace(tree_tokens=30))
    texts = [[5], [5], *map(list, combinations(range(5, 11), 4)), [5, 6]]
    scorer = Likelihood(str(tmp_path))
    alone = [plain_log_p(model, [0], text) for text in texts]
    after = [plain_log_p(model, [0, *text], [7, 3]) for text in texts]
    assert scorer(texts) == pytest.approx(alone, abs=1e-3)
    assert scorer(texts, [7, 3]) == pytest.approx(after, abs=1e-3)


def test_the_search_is_that_of_west_et_al_one_text_at_a_time():
    name, sample = "distilbert/distilgpt2", "Why does ice float?"
    system, model = BottleSum(name), AutoModelForCausalLM.from_pretrained(name)
    start, encode = [system._likelihood.start], lambda text: system._likelihood.tokens([text])[0]

    def tokens(words):
        return encode(" ".join(words).capitalize())

    def relevance(words):
        return plain_log_p(model, start + tokens(words), encode(f" {sample}"))

    words = tuple("lol ice is is light".split())
    found = {words: relevance(words)}
    for length in range(len(words), 1, -1):
        if parent := max((w for w in found if len(w) == length), key=found.get, default=None):
            bar = plain_log_p(model, start, tokens(parent))
            for i, j in combinations(range(length + 1), 2):
                child = parent[:i] + parent[j:]
                if child and j - i <= 3 and plain_log_p(model, start, tokens(child)) > bar:
                    found[child] = relevance(child)
    [result] = system.many([" ".join(words)], [sample])
    expected = " ".join(max(found, key=found.get)).capitalize()
    assert (result.prediction, result.status) == (expected, "refined")
    assert len(found) > 5


def test_a_deletion_never_joins_two_words_or_leaves_only_signs():
    texts = {bottlesum._text(w) for w in bottlesum._deletions(("see", " (", "it's", ")"))}
    assert {"See it's)", "See (it's", "It's)", "See"} < texts and ")" not in texts


def test_rows_that_it_cannot_shorten_come_back_as_they_were(backbones):
    texts = [" ", "No sample.", "word " * 101, "x" * 10**6, "ok", " ok\n"]
    samples = ["Why?", "", "Why?", "Why?", "why " * 300, "Why?"]
    results = BottleSum(backbones["gpt2"]).many(texts, samples)
    assert [result.prediction for result in results] == texts
    assert [r.status for r in results] == ["empty"] * 2 + ["too-long"] * 3 + ["unchanged"]


def test_refine_runs_it_by_name(backbones, stored_model, tmp_path):
    file, out = tmp_path / "in.csv", tmp_path / "out.csv"
    file.write_text("hypothesis\nIce is light.\n")
    with pytest.raises(DataError, match="no column 'task_input'"):
        refine_table("bottlesum", file, out)
    file.write_text("sample,hypothesis\nWhy?,Light\n")
    folder, _ = stored_model("supervised-format-1")
    with pytest.raises(SettingsError, match="--language-model is for bottlesum"):
        load_refiner(folder, language_model="gpt2")
    refine_table("bottlesum", file, out, language_model=backbones["llama"])
    assert out.read_text() == (
        "sample,hypothesis,prediction,status,changes\nWhy?,Light,Light,unchanged,[]\n"
    )


def test_a_frame_gives_its_rows_and_not_its_names(backbones):
    system = BottleSum(backbones["gpt2"])
    frame = pd.DataFrame({"task_input": "Why?", "hypothesis": ["it is is", None, "so"]})
    assert system.many(frame) == system.many(["it is is", "", "so"], ["Why?"] * 3)
