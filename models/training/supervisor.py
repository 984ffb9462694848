"""What happens between steps. Every process sees the same clock and losses, and decides alike."""

import math
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from rich.progress import Progress as Bars
from transformers import TrainerCallback

from mixexpl.terminal import say
from models.common import checkpoint
from models.errors import ModelError
from models.training import processes, report, resuming, run
from models.training.batches import Batches
from models.training.settings import TrainingSettings

LOG_STEPS = 20
SECONDS_BETWEEN_LOG_WRITES = 10
SECONDS_BETWEEN_CHECKPOINTS = 180


class Means:
    """Running means of named losses, over the rows for which each was computed."""

    def __init__(self) -> None:
        self._values: dict[str, list[torch.Tensor]] = defaultdict(list)
        self._rows: dict[str, list[int]] = defaultdict(list)

    def add(self, losses: dict[str, torch.Tensor], rows: int) -> None:
        for name, value in losses.items() if rows else ():
            self._values[name].append(value.detach())
            self._rows[name].append(rows)

    def take(self) -> dict[str, float]:
        """The means over all processes, each of which must ask."""
        own = [
            (name, float(value), rows)
            for name in self._values
            for value, rows in zip(self._values[name], self._rows[name], strict=True)
        ]
        self._values.clear()
        self._rows.clear()
        sums: dict[str, float] = defaultdict(float)
        counts: dict[str, int] = defaultdict(int)
        for part in processes.from_all(own):
            for name, value, rows in part:
                sums[name] += value * rows
                counts[name] += rows
        return {name: sums[name] / counts[name] for name in sums}


class Supervisor(TrainerCallback):
    """Decides after each step whether to log, validate, save or stop."""

    def __init__(
        self,
        model: Any,
        validation: Batches,
        settings: TrainingSettings,
        folder: Path,
        progress: run.Progress,
        *,
        steps: int,
        bars: Bars,
    ) -> None:
        self.means = Means()
        self._model, self._validation, self._settings = model, validation, settings
        self._folder, self._progress, self._steps, self._bars = folder, progress, steps, bars
        self._bar = bars.add_task("", total=1.0)
        self._saved_at = self._logged_at = progress.seconds
        self._spoke_in = -1

    def share_done(self, step: int) -> float:
        """How far the run has come, by the nearest of its limits."""
        of_time = self._progress.seconds / (60 * (self._settings.max_minutes or math.inf))
        of_steps = step / min(self._steps, self._settings.max_steps or math.inf)
        return min(1.0, max(of_time, of_steps))

    def on_train_begin(self, *_: Any, optimizer: Any, **__: Any) -> None:
        self._optimizer = optimizer
        self._started = time.monotonic() - self._progress.seconds
        self._model.train()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        progress, settings = self._progress, self._settings
        before = self.share_done(progress.step)
        progress.step += 1
        progress.seconds = processes.from_first(time.monotonic() - self._started)
        done = self.share_done(progress.step)
        self._bars.update(self._bar, completed=done)
        epoch = settings.epochs * progress.step / self._steps
        validates = (
            done >= 1
            or int(done * settings.validations) > int(before * settings.validations)
            or int(epoch) > settings.epochs * (progress.step - 1) // self._steps
        )
        is_due = progress.seconds - self._saved_at > SECONDS_BETWEEN_CHECKPOINTS
        if validates or is_due or progress.step % LOG_STEPS == 0:
            self._log("train", losses := self.means.take(), epoch)
            summary = f"step {progress.step:,}, loss {losses['loss']:.4g}"
            self._bars.update(self._bar, description=summary)
        if validates:
            self._validate(epoch)
            if progress.validations_without_gain >= settings.patience:
                progress.ended = "stopped early, as validation no longer improved"
            elif done >= 1:
                budget = "steps" if progress.step == settings.max_steps else "time"
                is_whole = epoch >= settings.epochs
                progress.ended = "all epochs done" if is_whole else f"{budget} used up"
            control.should_training_stop = bool(progress.ended)
        if validates or is_due:
            self._saved_at = progress.seconds
            if processes.is_first():
                resuming.save(self._folder, self._model, self._optimizer, progress)

    def _validate(self, epoch: float) -> None:
        progress, means = self._progress, Means()
        self._model.eval()
        with torch.no_grad():
            for number in range(processes.number(), len(self._validation), processes.count()):
                inputs = self._validation[number]
                means.add(self._model(inputs["batch"]), inputs["rows"])
        self._model.train()
        losses = means.take()
        self._log("validation", losses, epoch)
        # A small table has many short epochs, so this speaks once in each tenth of the run.
        tenth = int(10 * self.share_done(progress.step))
        if tenth > self._spoke_in and not self._bars.disable:
            self._spoke_in = tenth
            summary = "  ".join(f"{name} {value:.4g}" for name, value in losses.items())
            say(f"Validation at step {progress.step:,}: {summary}")
        progress.validations_without_gain += 1
        if progress.best_loss is None or losses["loss"] < progress.best_loss:
            progress.best_loss, progress.best_step = losses["loss"], progress.step
            progress.validations_without_gain = 0
            if processes.is_first():
                checkpoint.write_weights(self._folder, self._model, scratch=self._folder / run.WORK)

    def _log(self, split: str, losses: dict[str, float], epoch: float) -> None:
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
        rate = {"learning_rate": self._optimizer.param_groups[0]["lr"]}
        progress.log.append({"split": split, **where, **rate, **losses})
        is_due = progress.seconds - self._logged_at > SECONDS_BETWEEN_LOG_WRITES
        if processes.is_first() and (is_due or split == "validation"):
            report.write_log(self._folder, progress)
            self._logged_at = progress.seconds
