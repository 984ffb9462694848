"""A gate for each unit: drawing masks, choosing the top units, and the losses that shape them.

Every tensor is (batch, units), and every loss is (batch,): a mean over a row's real units.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from models.metrics.eraser.baselines import sentences_to_keep
from models.sparse_ib.encoding import TokenizedRow
from models.sparse_ib.inputs import masked_mean


def relaxed_mask(logits: Tensor, temperature: float) -> Tensor:
    """A draw from the relaxed Bernoulli distribution (Maddison et al. 2017)."""
    return ((logits + torch.rand_like(logits).logit(eps=1e-6)) / temperature).sigmoid()


def top_mask(scores: Tensor, examples: Sequence[TokenizedRow], share: float) -> Tensor:
    """1 for the ⌈share · n⌉ best of each document's n units. The earlier unit wins a tie."""
    mask = torch.zeros(scores.shape)
    for row, kept, example in zip(scores.cpu(), mask, examples, strict=True):
        start = 0
        for count in map(len, example.documents):
            order = row[start : start + count].argsort(descending=True, stable=True)
            kept[start + order[: sentences_to_keep(share, count)]] = 1
            start += count
    return mask.to(scores.device)


def sparsity_kl(logits: Tensor, is_real: Tensor, prior: float) -> Tensor:
    """KL from each gate to Bernoulli(prior)."""
    p = logits.sigmoid()
    kept = p * (logsigmoid(logits) - math.log(prior))
    dropped = (1 - p) * (logsigmoid(-logits) - math.log1p(-prior))
    return masked_mean(kept + dropped, is_real)


def norm(mask: Tensor, is_real: Tensor, free_share: float) -> Tensor:
    """The mask's mean beyond a share that costs nothing: 0 for Sparse Norm, π for Norm-C."""
    return (masked_mean(mask, is_real) - free_share).relu()


def rationale_loss(logits: Tensor, gold: Tensor, is_real: Tensor) -> Tensor:
    return masked_mean(binary_cross_entropy_with_logits(logits, gold, reduction="none"), is_real)


def mean_and_spread(logits: Tensor, is_real: Tensor) -> tuple[Tensor, Tensor]:
    """The mean of p in each row, and its standard deviation there."""
    p = logits.detach().sigmoid()
    mean = masked_mean(p, is_real)
    return mean, masked_mean((p - mean[:, None]).square(), is_real).sqrt()
