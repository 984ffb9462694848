"""Making a trained model fast to run. It can't be trained, moved or saved afterwards."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from perturb.runtime.device import Device
from perturb.runtime.packing import PackedLinear, pack

#: Where GPT-2 and BERT keep a linear layer and the GELU that follows it.
_BEFORE_GELU = {"c_fc": "act", "dense": "intermediate_act_fn"}
_GELUS = {"GELUTanh": "tanh", "GELUActivation": "none"}


def speed_up(model: Any, device: Device) -> None:
    """Move a model to its device and precision, and pack its weights for a CPU."""
    model.eval().requires_grad_(False).to(device.name, device.dtype)
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, Conv1D):  # GPT-2's linear layer, with its weight transposed.
                setattr(parent, name, _linear(layer.weight.T, layer.bias))
    pack(model)
    for parent in list(model.modules()):
        for name, next_name in _BEFORE_GELU.items():
            layer, gelu = getattr(parent, name, None), type(getattr(parent, next_name, None))
            if isinstance(layer, PackedLinear) and gelu.__name__ in _GELUS:
                setattr(parent, name, _WithGelu(layer, _GELUS[gelu.__name__]))
                setattr(parent, next_name, nn.Identity())


def centre_logits(model: Any) -> None:
    """Shift a language model's logits to a mean of zero, which changes no probability.

    GPT-2's lie near −100, where bf16 has steps of half a nat.
    """
    head = model.get_output_embeddings()
    weight = head.weight.detach()
    model.set_output_embeddings(_linear(weight - weight.mean(0), head.bias))


def _linear(weight: Tensor, bias: Any) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight.contiguous(), requires_grad=False), bias
    return layer


class _WithGelu(nn.Module):
    """The kernel applies the GELU as it writes each product, which saves a pass over them."""

    def __init__(self, layer: PackedLinear, approximation: str) -> None:
        super().__init__()
        self._arguments: tuple[Any, ...] = (layer._weight, layer._bias, "gelu", [], approximation)

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, *self._arguments)
