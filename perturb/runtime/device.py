"""The one place that chooses where models run, and in what precision."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from perturb.errors import PerturbError

if TYPE_CHECKING:
    import torch

PRECISIONS = ("float32", "bfloat16")


@dataclass(frozen=True)
class Device:
    name: str
    precision: str

    @property
    def dtype(self) -> "torch.dtype":
        import torch

        return getattr(torch, self.precision)


def choose_device() -> Device:
    """CUDA, else MPS, else the CPU; bf16 only where it is native, as elsewhere it is slower.

    The environment variable MIXEXPL_PRECISION overrides the precision.
    """
    asked = os.environ.get("MIXEXPL_PRECISION")
    if asked and asked not in PRECISIONS:
        raise PerturbError(
            f"MIXEXPL_PRECISION is {asked!r}. Set it to {' or '.join(PRECISIONS)}, or unset it."
        )
    import torch

    if torch.cuda.is_available():
        name, native_bf16 = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    elif torch.backends.mps.is_available():
        name, native_bf16 = "mps", False
    else:
        name, native_bf16 = "cpu", torch.cpu._is_avx512_bf16_supported()
    return Device(name, asked or ("bfloat16" if native_bf16 else "float32"))


def bound_kernel_caches() -> None:
    """oneDNN and torch each keep a kernel for each shape of batch, which would take gigabytes."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "32")
