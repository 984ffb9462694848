"""The processes of a run that torchrun started. Without it there is one, and all this is free."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from models.errors import ModelError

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
    if count() == 1:
        yield
        return
    import torch

    if not torch.distributed.is_initialized():
        if has_cuda := torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        torch.distributed.init_process_group("cpu:gloo,cuda:nccl" if has_cuda else "gloo")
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
