"""Every model through a step, a save, a load and inference, on the simulated accelerator."""

import json
from functools import partial
from random import Random

import pytest
import torch
from safetensors.torch import load_file, save_model
from torch import nn
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration

import models
from corpora.eraser.rows import Document, RationaleRow
from models.baselines.bottlesum import BottleSum
from models.baselines.supervised import Supervised
from models.common import weights
from models.eib.generator import Generator
from models.eib.selector import StoredSelector
from models.metrics.bertscore import BertScorer
from models.sparse_ib.inputs import Scale
from models.training import resuming
from perturb.neural.bart import BartDecoding
from perturb.neural.infiller import Blank, Infiller
from perturb.neural.retriever import Retriever

TEXTS = ["the apple is good. we sat near the door.", "it is bad. the road went over the river."]
SAMPLES = ["is there a tiger?", "is it good?"]


@pytest.fixture
def train(accelerator, tmp_path, monkeypatch):
    """Takes a step, is stopped at its checkpoint, and resumes for another."""
    monkeypatch.setattr("models.training.report.write_plot", lambda *_: None)

    def save_and_stop(*arguments, save=resuming.save):
        save(*arguments)
        raise KeyboardInterrupt

    def train(kind, rows, **options):
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        options |= {"max_steps": 2, "validations": 2, "batch_size": 2, "micro_batch_size": 1}
        call = partial(models.train, kind, tmp_path / "rows.jsonl", tmp_path / "model", **options)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(resuming, "save", save_and_stop)
            call()
        assert (call().step, accelerator.layers_here > 0) == (2, True)
        return tmp_path / "model"

    return train


@pytest.fixture
def on_both(accelerator, monkeypatch):
    """What a function gives on the accelerator, which must do the work, and on the CPU."""

    def on_both(work):
        before = accelerator.layers_here
        here = work()
        assert accelerator.layers_here > before
        monkeypatch.setenv("MIXEXPL_DEVICE", "cpu")
        return here, work()

    return on_both


def pairs():
    texts = [{"task_input": f"Why {n}?", "hypothesis": TEXTS[n % 2]} for n in range(5)]
    return [row | {"explanation": f"It is {n}."} for n, row in enumerate(texts)]


def labelled():
    texts = [
        {"text": f"{TEXTS[n % 2]} {'day ' * n}.", "query": SAMPLES[n % 3 % 2]} for n in range(6)
    ]
    return [row | {"label": "ab"[n % 2]} for n, row in enumerate(texts)]


def test_the_editor(train, on_both, encoder):
    folder = train("eib", pairs(), backbone=encoder)
    here, on_cpu = on_both(lambda: models.Refiner(folder, keep=0.5).many(TEXTS, SAMPLES))
    assert here == on_cpu


@pytest.mark.parametrize("shape", ["gpt2", "llama"])
def test_the_papers_eib(train, on_both, backbones, shape):
    folder = train("eib", pairs(), preset="paper", backbone=backbones[shape], samples=2)
    here, on_cpu = on_both(lambda: Generator(folder).many(["a b", "c"], SAMPLES))
    assert here == on_cpu


def test_supervised(train, on_both, backbones, monkeypatch):
    folder = train(
        "supervised", [row | {"task_output": "So."} for row in pairs()], backbone=backbones["gpt2"]
    )
    monkeypatch.setattr("models.baselines.supervised.MAX_TOKENS", 4)
    here, on_cpu = on_both(lambda: Supervised(folder).many(["", ""], SAMPLES))
    assert here == on_cpu


@pytest.mark.parametrize("options", [{}, {"fine_tunes": True}, {"granularity": "word"}], ids=str)
def test_sparse_ib(train, on_both, encoder, options):
    folder = train("sparse-ib", labelled(), backbone=encoder, **options)
    documents = (Document(id="text", sentences=(("it", "is", "good"), ("we", "sat"))),)
    row = RationaleRow(id="row", query="is it", label="a", documents=documents, gold={"text": ()})

    def extract():
        extractor = models.Extractor(folder)
        found = [result.probabilities["a"] for result in extractor.many(TEXTS, SAMPLES)]
        return [*found, extractor.eraser([row])[0]["comprehensiveness_classification_scores"]["a"]]

    here, on_cpu = on_both(extract)
    assert here == pytest.approx(on_cpu, abs=1e-4)


def test_the_filter(train, on_both, accelerator, backbones):
    item = {"Input.gold_label": "use", "Answer.acceptable": "1"}
    item |= {"Input.explanation_1": TEXTS[0], "Input.explanation_2": TEXTS[1]}
    rows = [item | {"Input.question": f"Why keep {n}?"} for n in range(5)]
    folder = train("filter", rows, backbone=backbones["llama"])
    assert accelerator.layers_on_cpu == 0  # Nor to calibrate.
    here, on_cpu = on_both(lambda: models.Filter(folder).scores(SAMPLES[0], TEXTS))
    assert here == pytest.approx(on_cpu, abs=1e-3)


def test_a_stored_selector(on_both, stored_model):
    folder, _ = stored_model("eib-format-1")
    here, on_cpu = on_both(lambda: StoredSelector(folder).odds(TEXTS, SAMPLES)[0])
    torch.testing.assert_close(torch.tensor(here), torch.tensor(on_cpu), rtol=0, atol=2e-3)


def test_bottlesum(on_both, backbones):
    here, on_cpu = on_both(lambda: BottleSum(backbones["gpt2"]).many(["it is is good"], ["Why?"]))
    assert here == on_cpu


def test_bertscore(on_both, encoder):
    here, on_cpu = on_both(lambda: BertScorer(encoder).score(TEXTS, SAMPLES))
    assert here == pytest.approx(on_cpu, abs=1e-4)


def test_the_retriever(on_both, encoder):
    class FewDonors:
        sentences = TEXTS + SAMPLES

    here, on_cpu = on_both(lambda: Retriever(encoder).search([TEXTS[0], "a door"], FewDonors(), 2))
    assert here == on_cpu


@pytest.fixture
def bart(tmp_path, encoder):
    """Writes a tiny BART of some depth."""

    def bart(layers):
        folder = str(tmp_path / f"bart-{layers}")
        tokenizer = AutoTokenizer.from_pretrained(encoder, bos_token="[CLS]", eos_token="[SEP]")
        tokenizer.save_pretrained(folder)
        sizes = {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "d_model": 16, "encoder_layers": 1}
        torch.manual_seed(0)
        config = BartConfig(vocab_size=len(tokenizer), decoder_layers=layers, **sizes)
        BartForConditionalGeneration(config).save_pretrained(folder)
        return folder

    return bart


def blanks():
    return [Blank("we sat" + " near" * (n % 2), " the door", Random(n)) for n in range(4)]


@pytest.mark.parametrize("plain", [False, True])
def test_the_infiller(on_both, bart, plain):
    folder = bart(2)

    def tokens_written():
        infiller = Infiller(folder, plain=plain)
        rows = [*map(infiller._row, blanks())]
        rows[0].written = [9] * 17  # So that one row leaves the batch early.
        for batch in infiller._batches(rows):
            infiller._generate(batch)
        return [row.written for row in rows]

    here, on_cpu = on_both(tokens_written)
    assert here == on_cpu


def test_no_layer_of_bart_waits_for_the_device(accelerator, bart):
    model = Infiller(bart(3))._model
    before = accelerator.waits
    with torch.inference_mode():
        decoding = BartDecoding(model, [[5, 6, 7], [8]], [[2], [2, 9]], steps=2)
        decoding.keep([1])
        decoding.read([7])
    assert (accelerator.waits, decoding.states.device.type) == (before, "mps")


def test_a_recurrent_layer_and_tied_weights_are_saved_from_the_device(accelerator, tmp_path):
    def make():
        model = nn.ModuleList([nn.LSTM(4, 4), nn.Embedding(3, 4), nn.Linear(4, 3)])
        model[2].weight = model[1].weight
        return model.to("mps")

    saved, loaded, path = make(), make(), tmp_path / "model.safetensors"
    with pytest.raises(RuntimeError, match="None is covering the entire storage"):
        save_model(saved, str(path))
    weights.save(saved, path, only_trained=False)
    weights.load(loaded, path, only_trained=False)
    assert all(map(torch.equal, saved.parameters(), loaded.parameters()))
    assert len(load_file(path)) == 6


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda self, values: (values - self.mean) / self.spread, "on the same device, in sub"),
        (lambda self, values: values.to(self.mean.device).double().float(), "no float64"),
        (lambda self, values: torch.from_numpy(self.mean.numpy()), "to numpy"),
    ],
    ids=["left on the CPU", "float64", "numpy"],
)
def test_a_planted_fault_is_caught(train, encoder, monkeypatch, fault, message):
    monkeypatch.setattr(Scale, "forward", fault)
    with pytest.raises((RuntimeError, TypeError), match=message):
        train("sparse-ib", labelled(), backbone=encoder)
