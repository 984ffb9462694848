"""Low-rank adapters (Hu et al. 2021), by which a frozen encoder learns in few weights."""

import torch
from torch import Tensor, nn


class Adapted(nn.Module):
    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, rank, bias=False)
        self.up = nn.Linear(rank, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, states: Tensor) -> Tensor:
        return self.base(states) + self.up(self.down(states))


def adapt(encoder: nn.Module, rank: int) -> None:
    """Freeze the encoder, and give each of its linear layers an adapter."""
    encoder.requires_grad_(False)
    for parent in list(encoder.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear:
                setattr(parent, name, Adapted(layer, rank))


@torch.no_grad()
def merge(encoder: nn.Module) -> None:
    """Fold the adapters into their layers, where they cost no time."""
    for parent in list(encoder.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, Adapted):
                layer.base.weight += layer.up.weight @ layer.down.weight
                setattr(parent, name, layer.base)
