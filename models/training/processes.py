"""The processes of a run that torchrun started. Without it there is one, and all this is free."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from mixexpl.storage.locking import differences
from models.errors import ModelError
from perturb.runtime.device import choose_device

Value = TypeVar("Value")

#: How gloo and NCCL say that the other end has gone.
_LOST = ("by peer", "Connection reset", "Broken pipe", "Timed out waiting", "remote process exited")


def number() -> int:
    return int(os.environ.get("RANK", 0)) if count() > 1 else 0


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_first() -> bool:
    """Only the first process writes files and reports progress."""
    return number() == 0


@contextmanager
def joined() -> Iterator[None]:
    """Within it the processes can speak to each other. It may be nested."""
    import torch

    if count() == 1 or torch.distributed.is_initialized():
        yield
        return
    if (device := choose_device().name) == "mps":
        raise ModelError("Several processes can't share MPS. Run one, or set MIXEXPL_DEVICE=cpu.")
    torch.distributed.init_process_group("cpu:gloo,cuda:nccl" if device == "cuda" else "gloo")
    try:
        yield
    except RuntimeError as error:
        if not any(sign in str(error) for sign in _LOST):
            raise
        raise ModelError(
            "Another process of this run has stopped, or can't be reached; see its messages. "
            "The same command resumes from the last checkpoint."
        ) from error
    # Not after an error: the others would fail, and torchrun end this one before it had said why.
    torch.distributed.destroy_process_group()


def from_all(value: Value) -> list[Value]:
    """Each process's value, in order. It waits for them all."""
    if count() == 1:
        return [value]
    import torch

    values: list[Any] = [None] * count()
    torch.distributed.all_gather_object(values, value)
    return values


def from_first(value: Value) -> Value:
    return from_all(value if is_first() else None)[0]  # type: ignore[return-value]


def require_alike(plan: dict[str, Any]) -> None:
    for number, other in enumerate(plans := from_all(plan)):
        if differing := differences(plans[0], other):
            raise ModelError(
                f"Process {number} differs from the first in: {differing}. "
                "Give every machine the same command and the same data."
            )
