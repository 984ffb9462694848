import math

import pytest
from torch import tensor

from models.eib import losses


def test_compression_is_the_kl_to_a_standard_normal_summed_over_t():
    mean = tensor([[[0.0, 0.0]], [[2.0, 0.0]]])
    log_deviation = tensor([[[0.0, 0.0]], [[0.0, math.log(2)]]])
    # (4 + 1 - 1) / 2 for the first value, and (0 + 4 - 1) / 2 - log 2 for the second.
    assert losses.compression(mean, log_deviation).tolist() == pytest.approx([0, 3.5 - math.log(2)])


def test_pooling_averages_heads_and_ignores_padding():
    states = tensor([[[1.0], [3.0], [99.0]]])
    first = [[1.0, 0, 0], [1, 0, 0], [0, 0, 1]]
    second = [[1.0, 0, 0], [0, 1, 0], [0, 0, 1]]
    pooled = losses.pool_by_attention(
        states, tensor([[first, second]]), tensor([[True, True, False]])
    )
    assert pooled.item() == pytest.approx((1 + 2) / 2)


def test_log_likelihood_sums_each_rows_scored_tokens():
    logits = tensor([[1.0, 1.0], [3.0, 1.0], [1.0, 4.0]]).log()
    is_scored = tensor([[True, True, False], [False, True, False]])
    found = losses.log_likelihood(logits, tensor([0, 0, 0]), is_scored)
    assert found.exp().tolist() == pytest.approx([1 / 2 * 3 / 4, 1 / 5])


def test_v_information_cannot_be_won_by_spoiling_the_plain_model():
    given_t, alone = tensor(-2.0, requires_grad=True), tensor(-5.0, requires_grad=True)
    gain = losses.v_information(given_t, alone)
    gain.backward()
    assert (gain.item(), given_t.grad.item(), alone.grad) == (3, 1, None)
