import pytest
import torch
from torch.distributions import Bernoulli, kl_divergence

from models.sparse_ib import gates


def test_the_kl_is_a_mean_over_real_units():
    logits = torch.tensor([[0.3, -2.0, 40.0], [-1.0, 9.0, 9.0]])
    is_real = torch.tensor([[True, True, False], [True, False, False]])
    each = kl_divergence(Bernoulli(logits=logits), Bernoulli(probs=torch.tensor(0.2)))
    expected = torch.stack([each[0, :2].mean(), each[1, 0]])
    torch.testing.assert_close(gates.sparsity_kl(logits, is_real, 0.2), expected)


def test_a_draw_is_over_a_half_with_probability_p():
    torch.manual_seed(0)
    drawn = gates.relaxed_mask(torch.full((1, 20_000), 0.3).logit(), 0.7)
    assert (drawn > 0.5).float().mean() == pytest.approx(0.3, abs=0.01)


def test_the_controlled_norm_is_free_up_to_pi():
    mask, is_real = torch.tensor([[0.1, 0.1], [0.9, 0.5]]), torch.ones(2, 2, dtype=torch.bool)
    assert gates.norm(mask, is_real, 0.2).tolist() == pytest.approx([0, 0.5])
    assert gates.norm(mask, is_real, 0.0).tolist() == pytest.approx([0.1, 0.7])
