"""Each fast path against the plain one, among them the baselines of the benchmarks."""

from dataclasses import replace

import pytest
import torch
from torch.nn import functional
from transformers import AutoModelForCausalLM

from benchmarks.speed.cases import eib_training
from models.common.batching import by_token_count
from models.common.inference import centre_logits, speed_up
from models.eib.encoding import PromptTokenizer
from models.eib.model import Eib
from models.training.dropout import QuickDropout
from perturb.runtime.device import Device
from perturb.runtime.pretrained import load_config, load_model, load_tokenizer


def test_the_paper_preset_has_the_gradients_of_the_authors_shapes(backbones):
    name = backbones["gpt2"]
    shape, encoder = (
        replace(eib_training.SHAPE, backbone=name),
        PromptTokenizer(load_tokenizer(name)),
    )
    model = Eib(shape, load_config(name, dropout=False), pretrained=True).train()
    [row] = encoder.examples(
        ["Why does ice float?"], ["it is light. it is light."], ["It is light."]
    )
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    found = []
    for loss_of in (lambda: model([row])["loss"], lambda: eib_training.plain_loss(model, row)):
        torch.manual_seed(0)
        found.append([loss := loss_of(), *torch.autograd.grad(loss, trained)])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("shape", ["gpt2", "llama"])
def test_packing_and_centring_change_no_probability(backbones, shape):
    model = load_model(AutoModelForCausalLM, load_config(backbones[shape]), backbones[shape])
    tokens = torch.arange(20).view(2, 10)
    expected = model(tokens).logits.log_softmax(-1)
    centre_logits(model)
    speed_up(model, Device("cpu", "float32"))
    torch.testing.assert_close(model(tokens).logits.log_softmax(-1), expected)


def test_quick_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    with QuickDropout():
        dropped = torch.nn.Dropout(0.1)(torch.ones(1001, 999))
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.9])
    for quarter in range(4):  # Each is a different part of the draws.
        assert dropped.flatten()[quarter::4].mean().item() == pytest.approx(1, abs=0.003)


def test_attention_with_quick_dropout_is_right_on_average():
    torch.manual_seed(0)
    parts = [part.expand(20_000, -1, -1, -1) for part in torch.randn(3, 1, 2, 4, 8)]
    mask = torch.ones(4, 4, dtype=torch.bool).tril()
    expected = functional.scaled_dot_product_attention(*parts, attn_mask=mask, scale=0.5)
    with QuickDropout():
        found = functional.scaled_dot_product_attention(
            *parts, attn_mask=mask, scale=0.5, dropout_p=0.2
        )
    assert not torch.allclose(found[0], expected[0], atol=0.1)
    torch.testing.assert_close(found.mean(0), expected[0], rtol=0, atol=0.04)


def test_batches_keep_to_their_budgets():
    batches = by_token_count([2, 30, 5, 0, 4, 2, 1], tokens=10, max_rows=3)
    assert list(batches) == [[1], [2, 4], [0, 5, 6], [3]]
