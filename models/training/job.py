"""A whole run: from a new model and its batches to a finished folder."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from models.common import checkpoint
from models.training import processes, report, run
from models.training.batches import Batches
from models.training.loop import fit
from models.training.settings import TrainingSettings
from perturb.runtime.checkpoints import fingerprint, is_local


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
    revision: str | None = None,
    only_trained: bool = False,
    warn: Callable[[run.Progress], str | None] = lambda progress: None,
) -> run.Progress:
    """Train into `out`, resume there, or give the outcome of the run that has finished there.

    `shape` is the dataclass of the model's own settings. Its `backbone` was loaded at `revision`,
    and has `config`. `data` tells these rows from others, as counts and a digest do. `about` opens
    the model card. `only_trained` stores no frozen weights if the backbone is on the Hub; see
    `checkpoint.fetched_backbone`. `warn` may find fault with the finished run.
    Under torchrun every process calls this, and gets the same outcome.
    """
    version = fingerprint(shape.backbone, revision)
    plan = {**checkpoint.public_settings(shape), "backbone_version": version}
    plan |= {**asdict(training), **data}
    del plan["micro_batch_size"]  # It suits the device, on which a run needn't stay.
    commit = version if only_trained and not is_local(shape.backbone) else None
    is_first = processes.is_first()
    with processes.joined(), run.claimed(out, plan) if is_first else nullcontext():
        processes.require_alike(plan | {"micro_batch_size": training.rows_at_once})
        if finished := processes.from_first(run.outcome(out) if is_first else None):
            return finished
        if is_first and not (out / checkpoint.WEIGHTS).is_file():  # A usable model is left alone.
            checkpoint.describe(out, kind, shape, config, tokenizer, commit=commit)
        outcome = fit(model, train, validation, training, out, show_progress=show_progress)
        if is_first:
            outcome.warning = warn(outcome) or ""
            report.write_log(out, outcome)
            report.write_plot(out, outcome)
            report.write_card(out, about, plan, outcome)
            outcome = run.finish(out, outcome)
        return processes.from_first(outcome)
