"""The training loop. Every process sees the same clock and losses, and so decides alike."""

import math
import time
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars
from rich.table import Column

from mixexpl.terminal import messages, say
from models.common import checkpoint
from models.common.memory import clear_when_out_of_memory
from models.errors import ModelError
from models.training import processes, report, resuming, run
from models.training.batches import Batches
from models.training.learner import Learner
from models.training.settings import TrainingSettings

LOG_STEPS = 20
SECONDS_BETWEEN_LOG_WRITES = 10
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
    speaks = show_progress and processes.is_first()
    found = run.last_checkpoint(folder) if processes.is_first() else (None, run.Progress())
    resume, progress = processes.from_first(found)
    if progress.ended:
        return progress
    remedy = f"a --micro-batch-size below {settings.rows_at_once}, or a smaller --backbone"
    with clear_when_out_of_memory(remedy if settings.rows_at_once > 1 else "a smaller --backbone"):
        learner = Learner(model, settings)
        if resume:
            resuming.load(resume, model, learner.optimizer)
            if speaks:
                say(f"Resuming from step {progress.step:,}.")
        _Loop(learner, train, validation, settings, folder, progress, speaks=speaks).finish()
    return progress


class _Loop:
    def __init__(
        self,
        learner: Learner,
        train: Batches,
        validation: Batches,
        settings: TrainingSettings,
        folder: Path,
        progress: run.Progress,
        *,
        speaks: bool,
    ) -> None:
        self._learner, self._train, self._validation = learner, train, validation
        self._settings, self._folder, self._progress = settings, folder, progress
        self._steps, self._speaks = train.steps(settings.batch_size), speaks
        self._logged_at, self._spoke_in = progress.seconds, -1

    def finish(self) -> None:
        """Take steps until the run ends. After each: log, validate, save or stop, as is due."""
        learner, settings, progress = self._learner, self._settings, self._progress
        started, saved_at = time.monotonic() - progress.seconds, progress.seconds
        with _bars(show=self._speaks) as bars:
            bar = bars.add_task("", total=1.0)
            while not progress.ended:
                before = self._marks()
                learner.train(self._train, progress.step, settings.rate_factor(self._share_done()))
                progress.step += 1
                progress.seconds = processes.from_first(time.monotonic() - started)
                bars.update(bar, completed=self._share_done())
                validates = self._marks() != before
                saves = validates or progress.seconds - saved_at > SECONDS_BETWEEN_CHECKPOINTS
                if saves or progress.step % LOG_STEPS == 0:
                    self._log("train", losses := learner.means.take())
                    bars.update(
                        bar, description=f"step {progress.step:,}, loss {losses['loss']:.4g}"
                    )
                if validates:
                    self._validate()
                    progress.ended = self._reason_to_end()
                if saves:
                    saved_at = progress.seconds
                    if processes.is_first():
                        resuming.save(self._folder, learner.model, learner.optimizer, progress)

    def _share_done(self) -> float:
        """How far the run has come, by the nearest of its limits."""
        of_time = self._progress.seconds / (60 * (self._settings.max_minutes or math.inf))
        of_steps = self._progress.step / min(self._steps, self._settings.max_steps or math.inf)
        return min(1.0, max(of_time, of_steps))

    def _epoch(self) -> float:
        return self._settings.epochs * self._progress.step / self._steps

    def _marks(self) -> tuple[int, int, bool]:
        """A validation is due whenever one of these changes."""
        done = self._share_done()
        return int(self._epoch()), int(done * self._settings.validations), done >= 1

    def _reason_to_end(self) -> str:
        progress, settings = self._progress, self._settings
        if progress.validations_without_gain >= settings.patience:
            return "stopped early, as validation no longer improved"
        if progress.step >= self._steps:
            return "all epochs done"
        if progress.step == settings.max_steps:
            return "steps used up"
        return "time used up" if self._share_done() >= 1 else ""

    def _validate(self) -> None:
        progress, model = self._progress, self._learner.model
        self._log("validation", losses := self._learner.validate(self._validation))
        # A small table has many short epochs, so this speaks once in each tenth of the run.
        if self._speaks and (tenth := int(10 * self._share_done())) > self._spoke_in:
            self._spoke_in = tenth
            summary = "  ".join(f"{name} {value:.4g}" for name, value in losses.items())
            say(f"Validation at step {progress.step:,}: {summary}")
        progress.validations_without_gain += 1
        if progress.best_loss is None or losses["loss"] < progress.best_loss:
            progress.best_loss, progress.best_step = losses["loss"], progress.step
            progress.validations_without_gain = 0
            if processes.is_first():
                checkpoint.write_weights(self._folder, model, scratch=self._folder / run.WORK)

    def _log(self, split: str, losses: dict[str, float]) -> None:
        progress = self._progress
        if broken := [name for name, value in losses.items() if not math.isfinite(value)]:
            kept = f" The best weights so far are in {self._folder}." if progress.best_step else ""
            raise ModelError(
                f"By step {progress.step}, these are NaN or infinite: {', '.join(broken)}. "
                f"Train in a new folder, with a lower --learning-rate.{kept}"
            )
        where = {
            "step": progress.step,
            "epoch": round(self._epoch(), 3),
            "seconds": round(progress.seconds),
            "learning_rate": self._learner.optimizer.param_groups[0]["lr"],
        }
        progress.log.append({"split": split, **where, **losses})
        is_due = progress.seconds - self._logged_at > SECONDS_BETWEEN_LOG_WRITES
        if processes.is_first() and (is_due or split == "validation"):
            report.write_log(self._folder, progress)
            self._logged_at = progress.seconds


def _bars(*, show: bool) -> Bars:
    return Bars(
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False)),
        console=messages,
        refresh_per_second=2,
        disable=not show,
    )
