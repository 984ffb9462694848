"""A run's folder: its lock, its resumable checkpoints, and the record of how far it has come."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mixexpl.storage.files import atomic
from mixexpl.storage.locking import differences, locked_folder
from models.common.checkpoint import WEIGHTS, writing
from models.errors import ModelError

#: What the run was started with. It marks the folder as a run's.
PLAN = "training.json"
WORK = ".work"
#: Written last of all: it marks the run as finished.
OUTCOME = "outcome.json"
#: Written last into a checkpoint, which is whole only if it has one.
_PROGRESS = "progress.json"


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    best_loss: float | None = None
    best_step: int = 0
    validations_without_gain: int = 0
    #: Why the run ended, once it has.
    ended: str = ""
    #: What is wrong with the finished model, if its kind found anything.
    warning: str = ""
    #: The lines of `metrics.jsonl`.
    log: list[dict[str, Any]] = field(default_factory=list)

    def best_validation(self) -> dict[str, Any]:
        """The log's line for the weights that were kept."""
        lines = (line for line in self.log if line["split"] == "validation")
        return next(line for line in lines if line["step"] == self.best_step)


def usable_folder(out: str | Path) -> Path:
    """Refuse, before any slow work, a folder that is neither new, empty nor a run's."""
    folder = Path(out)
    is_empty = not folder.is_file() and all(path.name == WORK for path in folder.glob("*"))
    if not is_empty and not (folder / PLAN).is_file():
        raise ModelError(f"{folder} holds other files. Name a new or empty folder with --out.")
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise ModelError(f"{nearest} is read-only, or no folder. Name another place with --out.")
    return folder


@contextmanager
def claimed(folder: Path, plan: dict[str, Any]) -> Iterator[None]:
    """Hold the lock of a folder that is new, empty, or a run's with the same plan."""
    busy = ModelError(f"Another run is still training in {folder}.")
    with locked_folder(
        usable_folder(folder) / WORK, busy=busy, is_spent=(folder / OUTCOME).is_file
    ):
        _adopt(folder, plan)
        yield


def _adopt(folder: Path, plan: dict[str, Any]) -> None:
    """Record the plan. One that failed before it trained anything may be replaced."""
    if (folder / WEIGHTS).is_file() or last_checkpoint(folder)[0]:
        if differing := differences(plan, _read(folder / PLAN)):
            raise ModelError(
                f"{folder} holds another run (it differs in: {differing}). "
                "Name another folder with --out."
            )
    else:
        _write(folder / PLAN, plan, scratch=folder / WORK)


def outcome(folder: Path) -> Progress | None:
    """How the run ended, without its log, if it has."""
    path = folder / OUTCOME
    return Progress(**_read(path)) if path.is_file() else None


def finish(folder: Path, progress: Progress) -> Progress:
    ended = replace(progress, log=[])
    _write(folder / OUTCOME, asdict(ended), scratch=folder / WORK)
    return ended


def last_checkpoint(folder: Path) -> tuple[Path | None, Progress]:
    """The newest whole checkpoint, and the progress up to it."""
    marks = (folder / WORK).glob(f"checkpoint-*/{_PROGRESS}")
    whole = [(mark.parent, Progress(**_read(mark))) for mark in marks]
    return max(whole, key=lambda pair: pair[1].step, default=(None, Progress()))


def checkpoint_folder(folder: Path, progress: Progress) -> Path:
    return folder / WORK / f"checkpoint-{progress.step}"


def damaged(path: Path, error: Exception) -> ModelError:
    cause = str(error).partition("\n")[0] or "it is empty"
    return ModelError(
        f"{path} is damaged ({cause}), so the run can't go on. The best model so far is "
        "untouched. Restore the file from a copy, or train in a new folder."
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise damaged(path, error) from error


def _write(path: Path, record: dict[str, Any], *, scratch: Path) -> None:
    with writing(path), atomic(path, scratch=scratch) as temporary:
        temporary.write_text(json.dumps(record, indent=2) + "\n")


def seal_checkpoint(folder: Path, progress: Progress) -> None:
    """Mark the checkpoint of this step as whole, and only then remove the others."""
    newest = checkpoint_folder(folder, progress)
    _write(newest / _PROGRESS, asdict(progress), scratch=newest)
    for checkpoint in set((folder / WORK).glob("checkpoint-*")) - {newest}:
        shutil.rmtree(checkpoint)
