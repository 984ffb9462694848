"""Linear layers whose weights are laid out once for an x86 processor, and not on every call."""

import torch
from torch import Tensor, nn

from perturb.runtime.device import bound_kernel_caches

_PRIVATE_CALLS = ("_reorder_linear_weight", "_linear_pointwise", "_is_mkldnn_bf16_supported")


class PackedLinear(nn.Module):
    """For inference only. It calls the oneDNN kernels that `torch.compile` would choose."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), None)
        self._bias = None if linear.bias is None else linear.bias.detach()

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self._weight, self._bias, "none", [], "")


def pack(model: nn.Module) -> None:
    """Pack each linear layer that is on a processor with kernels for its precision.

    A torch that lacks one of the private calls keeps its own layers.
    """
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    has_calls = all(hasattr(torch.ops.mkldnn, name) for name in _PRIVATE_CALLS)
    if not (is_x86 and torch.backends.mkldnn.is_available() and has_calls):
        return
    bound_kernel_caches()
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and _has_kernels(layer.weight):
                setattr(parent, name, PackedLinear(layer))


def _has_kernels(weight: Tensor) -> bool:
    return weight.is_cpu and (
        weight.dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
