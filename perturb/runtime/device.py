"""The one place that chooses where models run, in what precision, and how much at once."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from perturb.errors import DeviceError

if TYPE_CHECKING:
    import torch

DEVICES = ("cuda", "mps", "cpu")
PRECISIONS = ("float32", "bfloat16")
#: An accelerator trains on a CPU's micro-batch for each this much of its memory.
_MICRO_BATCH_BYTES = 6 * 2**30


class BatchSizes(NamedTuple):
    """Small batches stay in a processor's cache, and large ones keep an accelerator busy."""

    #: An encoder's tokens in one pass, padding included.
    read_tokens: int
    #: Past this many tokens, training recomputes an encoder's activations instead of holding them.
    held_tokens: int
    #: The sentences that a retriever embeds, and the rows whose source an infiller reads.
    sentences: int
    sources: int
    #: A decoder's rows, and the tokens of their prompts.
    written_rows: int
    prompt_tokens: int
    #: Texts that are read as one row. Attention's cost grows with the square of this.
    tree_tokens: int


_CPU = BatchSizes(1_024, 4_096, 32, 16, 96, 4_096, 448)
_ACCELERATOR = BatchSizes(16_384, 32_768, 256, 384, 384, 16_384, 2_048)


def batch_sizes(device: "str | torch.device") -> BatchSizes:
    """They depend on the kind of device alone, so that results round alike on all of a kind."""
    return _CPU if str(device) == "cpu" else _ACCELERATOR


@dataclass(frozen=True)
class Device:
    name: str
    precision: str

    @property
    def dtype(self) -> "torch.dtype":
        import torch

        return getattr(torch, self.precision)

    def micro_batch_size(self, on_cpu: int) -> int:
        """How many rows to train on at once here, given the number that suits a CPU."""
        import torch

        if self.name == "cpu":
            return on_cpu
        if self.name == "cuda":
            memory = torch.cuda.get_device_properties().total_memory
        else:
            memory = torch.mps.recommended_max_memory()
        return on_cpu * max(1, memory // _MICRO_BATCH_BYTES)


def choose_device() -> Device:
    """CUDA, else MPS, else the CPU; bf16 only where it is native, as elsewhere it is slower.

    The environment variables MIXEXPL_DEVICE and MIXEXPL_PRECISION override each. Under torchrun,
    "cuda" means this process's own GPU from here on.
    """
    name, precision = _asked("MIXEXPL_DEVICE", DEVICES), _asked("MIXEXPL_PRECISION", PRECISIONS)
    import torch

    is_here = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    name = name or next(kind for kind in DEVICES if is_here.get(kind, True))
    if not is_here.get(name, True):
        raise DeviceError(
            f"MIXEXPL_DEVICE is {name!r}, and torch finds no such device. Unset it, or say cpu."
        )
    if name == "cuda":
        if "LOCAL_RANK" in os.environ:
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = name == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return Device(name, precision or ("bfloat16" if has_bf16 else "float32"))


def _asked(variable: str, choices: tuple[str, ...]) -> str | None:
    if (value := os.environ.get(variable)) and value not in choices:
        raise DeviceError(
            f"{variable} is {value!r}. Set it to {' or '.join(choices)}, or unset it."
        )
    return value


def bound_kernel_caches() -> None:
    """oneDNN and torch each keep a kernel for each shape of batch, which would take gigabytes."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "32")
