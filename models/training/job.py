"""A whole run: from a new model and its batches to a finished folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from models import checkpoint
from models.training import report, run
from models.training.batches import Batches
from models.training.settings import TrainingSettings
from models.training.trainer import fit


def train_model(
    model: Any,
    train: Batches,
    validation: Batches,
    training: TrainingSettings,
    out: Path,
    *,
    kind: str,
    shape: Any,
    config: Any,
    tokenizer: Any,
    data: dict[str, Any],
    about: str,
    show_progress: bool,
) -> run.Progress:
    """Train into `out`, resume there, or give the outcome of the run that has finished there.

    `shape` is the dataclass of the model's own settings, and `config` is its backbone's. `data`
    tells these rows from others, as counts and a digest do. `about` opens the model card.
    """
    plan = {**asdict(shape), **asdict(training), **data}
    with run.claimed(out, plan):
        if finished := run.outcome(out):
            return finished
        checkpoint.describe(out, kind, shape, config, tokenizer)
        outcome = fit(model, train, validation, training, out, show_progress=show_progress)
        report.write_card(out, about, plan, outcome)
        return run.finish(out, outcome)
