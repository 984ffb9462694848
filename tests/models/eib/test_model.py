import pytest
import torch

from models.eib import backbone
from models.eib.decoding import decode
from models.eib.encoding import PromptTokenizer
from models.eib.model import Eib
from models.eib.settings import EibSettings
from perturb.runtime.pretrained import load_config, load_tokenizer

SAMPLES = ["Why does ice float? It is light.", "Is it hot? No."]
HYPOTHESES = ["ice is light. ice is light.", "The soup has stood for an hour, so it is cold."]


def make(name, **changes):
    torch.manual_seed(0)
    model = Eib(
        EibSettings(backbone=name, **changes), load_config(name, dropout=False), pretrained=True
    )
    encoder = PromptTokenizer(load_tokenizer(name))
    golds = [text.capitalize() for text in HYPOTHESES]
    return model.eval(), encoder, encoder.examples(SAMPLES, HYPOTHESES, golds)


def test_with_a_real_backbone_the_prefix_changes_the_logits_and_training_helps():
    model, _, batch = make("distilbert/distilgpt2")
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
def test_padding_changes_no_loss(backbones, shape):
    model, _, batch = make(backbones[shape])
    alone = [model([example]) for example in batch]
    for name, value in model(batch).items():
        assert value.item() == pytest.approx(sum(row[name].item() for row in alone) / 2, abs=1e-3)


def test_the_papers_loss_is_its_three_terms_and_covers_the_gold_alone(backbones):
    model, encoder, batch = make(backbones["gpt2"])
    terms = model(batch)
    expected = 1e-4 * terms["compression"] - terms["v_information"] + terms["generation"]
    assert set(terms) == {"loss", "compression", "v_information", "generation"}
    assert terms["loss"].item() == pytest.approx(expected.item())

    model, encoder, [example, _] = make(backbones["gpt2"], bottleneck=False)
    tokens = torch.tensor([example.prompt.tokens + example.target])
    labels = torch.tensor([[-100] * len(example.prompt.tokens) + example.target])
    mean = model.generator(input_ids=tokens, labels=labels).loss.item()
    assert example.target[-1] == encoder.end
    assert model([example])["loss"].item() == pytest.approx(mean * len(example.target))


def test_every_trainable_weight_gets_a_gradient_and_the_encoder_none(backbones):
    model, _, batch = make(backbones["gpt2"])
    model.train()(batch)["loss"].backward()
    stuck = [n for n, p in model.named_parameters() if p.requires_grad and not p.grad.any()]
    assert stuck == []
    assert not any(parameter.requires_grad for parameter in model.encoder.parameters())


def test_t_is_drawn_in_training_and_is_its_mean_otherwise(backbones):
    model, _, batch = make(backbones["gpt2"])
    assert model(batch)["loss"] == model(batch)["loss"]
    assert model.train()(batch)["loss"] != model(batch)["loss"]


def test_the_ablations(backbones):
    model, _, batch = make(backbones["gpt2"], preservation_weight=0)
    assert set(model(batch)) == {"loss", "compression", "generation"}
    model, _, batch = make(backbones["gpt2"], bottleneck=False)
    assert set(model(batch)) == {"loss", "generation"}


@pytest.mark.parametrize("shape", ["gpt2", "llama"])
@torch.no_grad()
def test_decoding_in_a_batch_gives_each_rows_likeliest_tokens(backbones, shape):
    model, _, batch = make(backbones[shape])
    for weight in model.generator.parameters():  # So that the context matters.
        weight.normal_(std=0.5)
    prompts, limits = [example.prompt for example in batch], [9, 5]
    for row, written in decode(model, prompts, limits, end=-1):
        tokens = torch.tensor([prompts[row].tokens + written[:-1]])
        past = backbone.prefix_cache(model.compress([prompts[row]])[0])
        embedded = backbone.embed(model.generator, tokens)
        states = backbone.read(model.generator, embedded, tokens >= 0, past)[0][0, -limits[row] :]
        assert written == model.generator.get_output_embeddings()(states).argmax(-1).tolist()
        assert len(set(written)) > 1


def test_a_special_token_in_the_text_is_only_text(backbones):
    encoder = PromptTokenizer(load_tokenizer(backbones["gpt2"]))
    [prompt] = encoder.prompts(["<|endoftext|>"], ["It ends in <|endoftext|> here."])
    assert encoder.end not in prompt.tokens[1:]
