from dataclasses import replace

import pytest
import torch

from models.eib.decoding import decode
from models.eib.encoding import PromptTokenizer
from models.eib.model import Eib
from models.eib.settings import PRESETS
from perturb.runtime.pretrained import load_config, load_tokenizer

SAMPLES = ["Why does ice float? It is light.", "Is it hot? No."]
HYPOTHESES = ["ice is light. ice is light.", "The soup has stood for an hour, so it is cold."]
REAL = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]


def make(name, preset="default", **changes):
    torch.manual_seed(0)
    settings = replace(PRESETS[preset][0], backbone=name, **changes)
    model = Eib(settings, load_config(name, dropout=False), pretrained=True).eval()
    encoder = PromptTokenizer(load_tokenizer(name))
    prompts = encoder.prompts(SAMPLES, HYPOTHESES)
    batch = [
        encoder.example(p, [True] * len(p.word_ends), p.hypothesis.capitalize()) for p in prompts
    ]
    return model, encoder, batch


@pytest.mark.parametrize("name", REAL)
def test_with_a_real_backbone_the_prefix_changes_the_logits_and_training_helps(name):
    model, _, batch = make(name)
    before = model(batch)
    before["loss"].backward()
    with torch.no_grad():
        model.bottleneck.to_prefix.bias += 0.5
        moved = model(batch)
        model.bottleneck.to_prefix.bias -= 0.5
    for term in ("generation", "v_information"):
        assert moved[term].item() != pytest.approx(before[term].item(), abs=1e-4)
    torch.optim.SGD(model.parameters(), lr=1e-5).step()
    assert model(batch)["loss"] < before["loss"]


@pytest.mark.parametrize("shape", ["gpt2", "llama"])
@pytest.mark.parametrize("preset", PRESETS)
def test_padding_changes_no_loss(backbones, shape, preset):
    model, _, batch = make(backbones[shape], preset)
    alone = [model([example]) for example in batch]
    for name, value in model(batch).items():
        assert value.item() == pytest.approx(sum(row[name].item() for row in alone) / 2, abs=1e-3)


def test_the_papers_loss_is_its_three_terms_and_covers_the_gold_alone(backbones):
    model, encoder, batch = make(backbones["gpt2"], "paper")
    terms = model(batch)
    expected = 1e-4 * terms["compression"] - terms["v_information"] + terms["generation"]
    assert set(terms) == {"loss", "compression", "v_information", "generation"}
    assert terms["loss"].item() == pytest.approx(expected.item())

    model, encoder, [example, _] = make(backbones["gpt2"], "paper", bottleneck=False)
    tokens = torch.tensor([example.prompt.tokens + example.target])
    labels = torch.tensor([[-100] * len(example.prompt.tokens) + example.target])
    mean = model.generator(input_ids=tokens, labels=labels).loss.item()
    assert example.target[-1] == encoder.vocabulary.end
    assert model([example])["loss"].item() == pytest.approx(mean * len(example.target))


@pytest.mark.parametrize("preset", PRESETS)
def test_every_trainable_weight_gets_a_gradient_and_the_encoder_none(backbones, preset):
    model, _, batch = make(backbones["gpt2"], preset)
    model.train()(batch)["loss"].backward()
    stuck = [n for n, p in model.named_parameters() if p.requires_grad and not p.grad.any()]
    assert stuck == []
    assert not any(parameter.requires_grad for parameter in model.encoder.parameters())


def test_t_is_drawn_in_training_and_is_its_mean_otherwise(backbones):
    model, _, batch = make(backbones["gpt2"], "paper")
    assert model(batch)["loss"] == model(batch)["loss"]
    assert model.train()(batch)["loss"] != model(batch)["loss"]


def test_the_ablations(backbones):
    model, _, batch = make(backbones["gpt2"], preservation_weight=0)
    assert set(model(batch)) == {"loss", "compression", "selection", "generation"}
    model, _, batch = make(backbones["gpt2"], bottleneck=False)
    assert set(model(batch)) == {"loss", "selection", "generation"}


@pytest.mark.parametrize("shape", ["gpt2", "llama"])
def test_guessing_ahead_in_a_batch_gives_plain_greedy_output(backbones, shape):
    model, encoder, batch = make(backbones[shape])
    with torch.no_grad():  # Make it stray from the draft now and then.
        model.hinter.favour.bias.copy_(torch.tensor([9.0, 9.0, 7.0]))
        model.hinter.favour.weight.normal_(std=0.5)
    prompts = [example.prompt for example in batch]
    plain = [decode(model, encoder, [prompt], caution=9, max_guesses=1)[0] for prompt in prompts]
    assert decode(model, encoder, prompts, caution=9) == plain
    assert any(tokens and encoder.text(tokens) not in HYPOTHESES for tokens in plain)


def test_a_special_token_in_the_text_is_only_text(backbones):
    encoder = PromptTokenizer(load_tokenizer(backbones["gpt2"]))
    [prompt] = encoder.prompts(["<|endoftext|>"], ["It ends in <|endoftext|> here."])
    assert encoder.vocabulary.end not in prompt.tokens[1:]
