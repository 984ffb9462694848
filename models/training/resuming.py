"""The checkpoint that a run resumes from: the weights that it moves, and the optimiser's state."""

import os
import pickle
import shutil
from pathlib import Path
from typing import Any

import torch

from models.common import weights
from models.common.checkpoint import WEIGHTS, writing
from models.errors import ModelError
from models.training import run

_OPTIMIZER = "optimizer.pt"


def save(folder: Path, model: Any, optimizer: Any, progress: run.Progress) -> None:
    """The last checkpoint stays until this one is whole. An ended run needs only its progress."""
    target = run.checkpoint_folder(folder, progress)
    try:
        with writing(target):
            target.mkdir(exist_ok=True)
            if not progress.ended:
                weights.save(model, target / WEIGHTS, only_trained=True)
                # Given a path, torch doesn't say why a write failed.
                with (target / _OPTIMIZER).open("wb") as file:
                    torch.save(optimizer.state_dict(), file)
            for path in target.iterdir():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
    except ModelError:
        shutil.rmtree(target, ignore_errors=True)
        raise
    run.seal_checkpoint(folder, progress)


def load(source: Path, model: Any, optimizer: Any) -> None:
    if not source.is_dir():
        raise ModelError(f"{source} is missing here. Put --out on storage that all machines share.")
    try:
        weights.load(model, source / WEIGHTS, only_trained=True)
        state = torch.load(source / _OPTIMIZER, map_location="cpu", weights_only=True)
        optimizer.load_state_dict(state)
    except (ValueError, RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
        raise run.damaged(source, error) from error
