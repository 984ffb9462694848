"""Running out of memory, and not wasting time on getting it."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from models.errors import ModelError
from perturb.runtime.device import bound_kernel_caches

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@contextmanager
def clear_when_out_of_memory(remedy: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Torch words it differently for each kind of device.
        signs = ("out of memory", "can't allocate memory", "not enough memory")
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in signs):
            raise ModelError(f"Out of memory. Try {remedy}.") from error
        raise


def keep_freed_memory() -> None:
    """Have glibc reuse the memory of large tensors, and not fault in fresh pages for each.

    It holds for the whole process, so the commands call it and the Python API doesn't.
    """
    bound_kernel_caches()
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
