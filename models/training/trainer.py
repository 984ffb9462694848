"""One thin `transformers.Trainer`: named losses, a time budget, the best weights, exact resume.

A model's `forward(batch)` gives a dict of named losses, each a mean over the batch's rows, among
them `loss`, the one to minimise. Its `fresh_parameters()` are those that start from nothing, and so
want a higher learning rate.
"""

import math
import time
from collections import defaultdict
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars
from rich.table import Column
from safetensors.torch import load_file, save_file
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from mixexpl.hardware import choose_device
from mixexpl.terminal import messages, say
from models import checkpoint
from models.errors import ModelError
from models.memory import clear_when_out_of_memory
from models.training import report, run
from models.training.batches import Batches
from models.training.settings import TrainingSettings

LOG_STEPS = 20
SECONDS_BETWEEN_CHECKPOINTS = 180


def fit(
    model: Any,
    train: Batches,
    validation: Batches,
    settings: TrainingSettings,
    folder: Path,
    *,
    show_progress: bool,
) -> run.Progress:
    """Train in a claimed folder, from its last checkpoint if it has one."""
    resume, progress = run.last_checkpoint(folder)
    if not progress.ended:
        bars = Bars(
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False)),
            console=messages,
            disable=not show_progress,
        )
        supervisor = _Supervisor(model, validation, settings, folder, progress, bars)
        supervisor.trainer = trainer = _Trainer(model, train, settings, folder, supervisor)
        if resume and show_progress:
            say(f"Resuming from step {progress.step:,}.")
        with bars, clear_when_out_of_memory("a smaller --batch-size or --backbone"):
            trainer.train(resume_from_checkpoint=str(resume) if resume else None)
    report.write_log(folder, progress)
    report.write_plot(folder, progress)
    return progress


class _Means:
    """Running means of named losses, over the rows for which each was computed."""

    def __init__(self) -> None:
        self._sums: dict[str, Any] = defaultdict(float)
        self._rows: dict[str, int] = defaultdict(int)

    def add(self, losses: dict[str, torch.Tensor], rows: int) -> None:
        for name, value in losses.items():
            self._sums[name] += value.detach().float() * rows
            self._rows[name] += rows

    def take(self) -> dict[str, float]:
        means = {name: float(total) / self._rows[name] for name, total in self._sums.items()}
        self._sums.clear()
        self._rows.clear()
        return means


class _Trainer(Trainer):
    def __init__(
        self,
        model: Any,
        batches: Batches,
        settings: TrainingSettings,
        folder: Path,
        supervisor: "_Supervisor",
    ) -> None:
        device = choose_device()
        arguments = TrainingArguments(
            output_dir=str(folder / run.WORK),
            # The data set is the whole run's batches, ready made and in order.
            num_train_epochs=1,
            per_device_train_batch_size=1,
            train_sampling_strategy="sequential",
            gradient_accumulation_steps=settings.batch_size // settings.rows_at_once,
            max_grad_norm=settings.max_gradient_norm,
            seed=settings.seed,
            use_cpu=device.name == "cpu",
            bf16=device.precision == "bfloat16",
            dataloader_pin_memory=False,
            remove_unused_columns=False,
            save_strategy="no",
            logging_strategy="no",
            logging_nan_inf_filter=False,
            disable_tqdm=True,
            report_to=[],
        )
        # With several GPUs in view, Trainer would split each batch, which is no tensor, among them.
        arguments._n_gpu = min(arguments.n_gpu, 1)
        super().__init__(model, arguments, itemgetter(0), batches, callbacks=[supervisor])
        self.remove_callback(PrinterCallback)
        self._supervisor = supervisor
        self._trained = {n: p for n, p in model.named_parameters() if p.requires_grad}
        fresh = set(model.fresh_parameters())
        pretrained = [parameter for parameter in self._trained.values() if parameter not in fresh]
        groups = [
            {"params": pretrained, "lr": settings.learning_rate},
            {
                "params": model.fresh_parameters(),
                "lr": settings.fresh_learning_rate,
                "weight_decay": settings.fresh_weight_decay,
            },
        ]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=0.0, fused=True)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        self.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimizer or self.optimizer,
            lambda step: self._supervisor.rate_factor(step / num_training_steps),
        )
        return self.lr_scheduler

    def compute_loss(self, model: Any, inputs: dict[str, Any], **_: Any) -> torch.Tensor:
        losses = model(inputs["batch"])
        self._supervisor.means.add(losses, inputs["rows"])
        return losses["loss"]

    def save_model(self, output_dir: str, **_: Any) -> None:
        """A checkpoint needs only the weights that training moves."""
        Path(output_dir).mkdir(exist_ok=True)
        save_file(self._trained, Path(output_dir, checkpoint.WEIGHTS))

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        weights = load_file(Path(resume_from_checkpoint, checkpoint.WEIGHTS))
        self.model.load_state_dict(weights, strict=False)


class _Supervisor(TrainerCallback):
    """Decides after each step whether to log, validate, save or stop."""

    trainer: _Trainer

    def __init__(
        self,
        model: Any,
        validation: Batches,
        settings: TrainingSettings,
        folder: Path,
        progress: run.Progress,
        bars: Bars,
    ) -> None:
        self.means = _Means()
        self._model, self._validation, self._settings = model, validation, settings
        self._folder, self._progress, self._bars = folder, progress, bars
        self._bar = bars.add_task("", total=1.0)
        self._started = time.monotonic() - progress.seconds
        self._saved_at = progress.seconds

    def rate_factor(self, share_of_steps: float) -> float:
        return self._settings.rate_factor(self._share_done(share_of_steps))

    def _share_done(self, share_of_steps: float) -> float:
        of_time = self._progress.seconds / (60 * (self._settings.max_minutes or math.inf))
        of_limit = self._progress.step / (self._settings.max_steps or math.inf)
        return min(1.0, max(share_of_steps, of_time, of_limit))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        progress, settings = self._progress, self._settings
        before = self._share_done(progress.step / state.max_steps)
        progress.step, progress.seconds = state.global_step, time.monotonic() - self._started
        done = self._share_done(progress.step / state.max_steps)
        epoch = settings.epochs * progress.step / state.max_steps
        validates = int(done * settings.validations) > int(before * settings.validations) or (
            int(epoch) > settings.epochs * (progress.step - 1) // state.max_steps
        )
        if validates or progress.step % LOG_STEPS == 0:
            self._bars.update(self._bar, description=self._log("train", self.means.take(), epoch))
            control.should_save = progress.seconds - self._saved_at > SECONDS_BETWEEN_CHECKPOINTS
        self._bars.update(self._bar, completed=done)
        if validates:
            self._validate(epoch)
            if progress.validations_without_gain >= settings.patience:
                progress.ended = "stopped early, as validation no longer improved"
            elif done >= 1:
                budget = "steps" if progress.step == settings.max_steps else "time"
                is_whole = epoch >= settings.epochs
                progress.ended = "all epochs done" if is_whole else f"{budget} used up"
            control.should_save, control.should_training_stop = True, bool(progress.ended)

    def on_save(self, *_: Any, **__: Any) -> None:
        run.seal_checkpoint(self._folder, self._progress)
        self._saved_at = self._progress.seconds

    def _validate(self, epoch: float) -> None:
        progress, means = self._progress, _Means()
        self._model.eval()
        with torch.no_grad():
            for number in range(len(self._validation)):
                inputs = self._validation[number]
                means.add(self._model(inputs["batch"]), inputs["rows"])
        losses = means.take()
        summary = self._log("validation", losses, epoch)
        if not self._bars.disable:
            say(f"Validation at {summary}")
        progress.validations_without_gain += 1
        if progress.best_loss is None or losses["loss"] < progress.best_loss:
            progress.best_loss, progress.best_step = losses["loss"], progress.step
            progress.validations_without_gain = 0
            checkpoint.write_weights(self._folder, self._model, scratch=self._folder / run.WORK)

    def _log(self, split: str, losses: dict[str, float], epoch: float) -> str:
        progress = self._progress
        if broken := [name for name, value in losses.items() if not math.isfinite(value)]:
            kept = f" The best weights so far are in {self._folder}." if progress.best_step else ""
            raise ModelError(
                f"By step {progress.step}, these are NaN or infinite: {', '.join(broken)}. "
                f"Train in a new folder, with a lower --learning-rate.{kept}"
            )
        where = {
            "step": progress.step,
            "epoch": round(epoch, 3),
            "seconds": round(progress.seconds),
        }
        rate = {"learning_rate": self.trainer.optimizer.param_groups[0]["lr"]}
        progress.log.append({"split": split, **where, **rate, **losses})
        report.write_log(self._folder, progress)
        return f"step {progress.step:,}: " + "  ".join(f"{n} {v:.4g}" for n, v in losses.items())
