"""Dropout for the CPU, where torch draws a number for each value on one thread."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode


class QuickDropout(TorchFunctionMode):
    """Within it, one draw serves four values, and attention with dropout stays in bf16."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _QUICKER.get(func, func)(*args, **(kwargs or {}))


def _dropout(values: Tensor, p: float, training: bool = True, inplace: bool = False) -> Tensor:
    if not (training and values.is_cpu and 0.001 < p < 0.999):
        return functional.dropout(values, p, training, inplace)
    bits = torch.empty(math.ceil(values.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: values.numel()].view(values.shape)
    # 0 below the bar and 1 from it on. Comparing would give booleans, which convert slowly.
    bar = round(p * 2**16) - 2**15
    kept = draws.clamp_(bar - 1, bar).sub_(bar - 1).to(values.dtype)
    return values * kept.mul_(1 / (1 - p))


def _attention(query: Tensor, key: Tensor, value: Tensor, **options: Any) -> Tensor:
    """Torch's fused kernel has no dropout, and its fallback computes in fp32."""
    mask, p = options.get("attn_mask"), options.get("dropout_p")
    if not (p and query.is_cpu) or mask is None or key.shape[1] != query.shape[1]:
        return functional.scaled_dot_product_attention(query, key, value, **options)
    if mask.dtype == torch.bool:
        mask = torch.where(mask, 0.0, torch.finfo(query.dtype).min).to(query.dtype)
    scores = (query * (options.get("scale") or query.shape[-1] ** -0.5)) @ key.mT
    return _dropout(scores.add_(mask).softmax(-1), p) @ value


_QUICKER: dict[Any, Any] = {
    functional.dropout: _dropout,
    functional.scaled_dot_product_attention: _attention,
}
