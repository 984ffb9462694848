"""Writing files so that a crash never leaves half of one, and two commands never share one."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from mixexpl.errors import CorpusError, SettingsError
from mixexpl.storage.locking import locked

if TYPE_CHECKING:
    from corpora.tables import Table


@contextmanager
def sole_writer(path: Path, *, overwrite: bool = True) -> Iterator[None]:
    """Keep other commands from writing `path`. The holder may enter again."""
    busy = CorpusError(f"Another run is still writing {path}. Wait for it, or name another path.")
    with locked(path.with_name(f".{path.name}.lock"), busy=busy, reentrant=True):
        refuse_existing(path, overwrite=overwrite)  # Another may have just finished it.
        yield


@contextmanager
def atomic(path: Path, *, scratch: Path | None = None, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` when the block ends without an error.

    It lies beside `path`, which is locked meanwhile, or in `scratch`, a folder that the caller
    has to itself. What killed writers of `path` left there is removed.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = (scratch or path.parent) / f".{path.name}.{os.getpid()}.part"
    with nullcontext() if scratch else sole_writer(path, overwrite=overwrite):
        for stale in temporary.parent.glob(f".{glob.escape(path.name)}.*.part"):
            if stale.name.removeprefix(f".{path.name}.").removesuffix(".part").isdigit():
                stale.unlink(missing_ok=True)
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def refuse_lossy_rewrite(table: "Table", out: Path) -> None:
    """Refuse to write a table, or the chunks of one, over a file that holds more than its rows."""
    if not out.exists() or not any(map(out.samefile, table.files)):
        return
    if len(table.files) > 1:
        raise SettingsError(f"{out} is one of the files that are read. Name another path.")
    if table.extras:
        raise SettingsError(
            f"{out} is the input, and writing over it would lose {' and '.join(table.extras)}. "
            "Name another path."
        )


def refuse_existing(path: Path, *, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise SettingsError(f"{path} exists. Name another path, or pass --overwrite.")
