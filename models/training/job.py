"""A whole run: from a new model and its batches to a finished folder."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mixexpl.storage.plans import differences
from models.common import checkpoint
from models.errors import ModelError
from models.training import processes, report, run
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
    Under torchrun every process calls this, and gets the same outcome.
    """
    plan = {**asdict(shape), **asdict(training), **data}
    is_first = processes.is_first()
    with processes.joined(), run.claimed(out, plan) if is_first else nullcontext():
        _require_one_plan(plan)
        if finished := processes.from_first(run.outcome(out) if is_first else None):
            return finished
        if is_first and not (out / checkpoint.WEIGHTS).is_file():  # A usable model is left alone.
            checkpoint.describe(out, kind, shape, config, tokenizer)
        outcome = fit(model, train, validation, training, out, show_progress=show_progress)
        if is_first:
            report.write_card(out, about, plan, outcome)
            outcome = run.finish(out, outcome)
        return processes.from_first(outcome)


def _require_one_plan(plan: dict[str, Any]) -> None:
    for number, other in enumerate(plans := processes.from_all(plan)):
        if differing := differences(plans[0], other):
            raise ModelError(
                f"Process {number} differs from the first in: {differing}. "
                "Give every machine the same command and the same data."
            )
