"""The terms of the objective (Li et al. 2023, equations 2 to 10). Each gives a value a row."""

import torch
from torch import Tensor
from torch.nn import functional


def pool_by_attention(states: Tensor, attention: Tensor, is_real: Tensor) -> Tensor:
    """One layer's states, weighted by its attention and averaged over the real tokens.

    `states`: (batch, tokens, width). `attention`: (batch, heads, tokens, tokens).
    `is_real`: (batch, tokens). Gives (batch, width).
    """
    queries = is_real / is_real.sum(1, keepdim=True)
    weights = torch.einsum("bq,bqk->bk", queries, attention.mean(1).float())
    return (weights[..., None] * states).sum(1)


def compression(mean: Tensor, log_deviation: Tensor) -> Tensor:
    """KL from the Gaussian T to N(0, 1), summed over T's values. Both: (batch, layers, width)."""
    variance = (2 * log_deviation).exp()
    return (0.5 * (mean**2 + variance - 1) - log_deviation).sum((1, 2))


def log_likelihood(logits: Tensor, tokens: Tensor, is_scored: Tensor) -> Tensor:
    """The sum of log p over each row's scored tokens.

    `is_scored`: (batch, length). `logits`: (scored, vocabulary) and `tokens`: (scored,), in the
    order of the true values of `is_scored`.
    """
    losses = functional.cross_entropy(logits.float(), tokens, reduction="none")
    return -losses.new_zeros(is_scored.shape).masked_scatter(is_scored, losses).sum(1)


def v_information(given_t: Tensor, alone: Tensor) -> Tensor:
    """log p(z | T) − log p(z). No gradient reaches p(z), or the model would win by spoiling it."""
    return given_t - alone.detach()
