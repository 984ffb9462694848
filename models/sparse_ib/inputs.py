"""Readings padded into a batch, and brought to one scale."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from models.sparse_ib.encoding import TokenizedRow
from models.sparse_ib.reading import MATCH_KINDS, Reading

PLACE_KINDS = 5


class Inputs(NamedTuple):
    """`Reading`'s tensors with a batch dimension before the others."""

    vectors: Tensor
    query: Tensor
    matches: Tensor
    places: Tensor
    #: (batch, units): the tokens of each unit, and 0 for padding
    lengths: Tensor
    #: (batch, query tokens)
    is_query: Tensor

    @property
    def is_real(self) -> Tensor:
        return self.lengths > 0


class Scale(nn.Module):
    """An encoder's dimensions differ widely in mean and spread, which slows a linear head."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, values: Tensor) -> None:
        if len(values) > 1:
            spread, mean = torch.std_mean(values.float(), dim=0)
            self.mean.copy_(mean)
            self.spread.copy_(spread.where(spread > 1e-4, 1.0))

    def forward(self, values: Tensor) -> Tensor:
        return (values.to(self.mean.device) - self.mean) / self.spread


class Gatherer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.vectors, self.query = Scale(width), Scale(width)
        self.matches, self.places = Scale(MATCH_KINDS), Scale(PLACE_KINDS)

    def fit(self, readings: Sequence[Reading]) -> None:
        for name in Reading._fields:
            values = torch.cat([getattr(reading, name).flatten(0, -2) for reading in readings])
            getattr(self, name).fit(values)

    def forward(self, examples: Sequence[TokenizedRow], readings: Sequence[Reading]) -> Inputs:
        vectors, query, places = (
            pad_sequence([getattr(reading, name) for reading in readings], batch_first=True)
            for name in ("vectors", "query", "places")
        )
        matches = torch.zeros(len(readings), vectors.shape[1], query.shape[1], MATCH_KINDS)
        for row, reading in zip(matches, readings, strict=True):
            row[: len(reading.vectors), : len(reading.query)] = reading.matches
        lengths = pad_sequence([example.lengths for example in examples], batch_first=True)
        query_lengths = torch.tensor([len(reading.query) for reading in readings])
        device = self.vectors.mean.device
        return Inputs(
            self.vectors(vectors),
            self.query(query),
            self.matches(matches),
            self.places(places),
            lengths.to(device),
            (torch.arange(query.shape[1]) < query_lengths[:, None]).to(device),
        )


def masked_mean(values: Tensor, weights: Tensor) -> Tensor:
    """The weighted mean over dimension 1. `values`: (batch, n, …); `weights`: (batch, n)."""
    weights = weights.to(values.dtype).reshape(*weights.shape, *[1] * (values.dim() - 2))
    return (values * weights).sum(1) / weights.sum(1).clamp(min=1e-6)


class SlowLinear(nn.Linear):
    """Starts at zero and moves `pace` times as fast as its neighbours.

    A map from a whole encoder vector would otherwise learn the training rows by heart.
    """

    def __init__(self, inputs: int, outputs: int, *, pace: float = 1.0) -> None:
        super().__init__(inputs, outputs)
        self.pace = pace
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, values: Tensor) -> Tensor:
        return self.pace * super().forward(values)
