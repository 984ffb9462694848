"""One run at a time in a place, and resuming only with the settings that it began with."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

LOCK = "lock"


@contextmanager
def locked(path: Path, *, busy: Exception, reentrant: bool = False) -> Iterator[None]:
    """Hold the lock file `path`, or raise `busy` at once. A killed process holds no lock."""
    from filelock import FileLock, Timeout  # Not at the top, which `--help` would wait for.

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.absolute(), blocking=False, is_singleton=reentrant)
    try:
        lock.acquire()
    except Timeout:
        raise busy from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows keeps an open file; releasing removes it there.
                path.unlink()
        lock.release()


@contextmanager
def locked_folder(work: Path, *, busy: Exception, is_spent: Callable[[], bool]) -> Iterator[None]:
    """Hold a folder of unfinished work. However the block ends, it is removed if `is_spent()`."""
    with locked(work / LOCK, busy=busy):
        try:
            yield
        finally:
            if is_spent():
                shutil.rmtree(work, ignore_errors=True)


def differences(plan: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    """The names of the settings that differ once stored as JSON; empty if there are none."""
    plan, other = json.loads(json.dumps([plan, other]))
    return ", ".join(name for name in {**plan, **other} if plan.get(name) != other.get(name))
