"""One thin `transformers.Trainer`: named losses, a time budget, the best weights, exact resume.

A model's `forward(batch)` gives a dict of named losses, each a mean over the batch's rows, among
them `loss`, the one to minimise. Its `fresh_parameters()` are those that start from nothing, and so
want a higher learning rate.
"""

import math
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars
from rich.table import Column
from torch.utils.data import DataLoader
from transformers import PrinterCallback, Trainer, TrainingArguments

from mixexpl.terminal import messages, say
from models.common.memory import clear_when_out_of_memory
from models.training import processes, report, resuming, run
from models.training.batches import Batches
from models.training.settings import TrainingSettings
from models.training.supervisor import Supervisor
from perturb.runtime.device import choose_device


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
    show_progress = show_progress and processes.is_first()
    found = run.last_checkpoint(folder) if processes.is_first() else (None, run.Progress())
    resume, progress = processes.from_first(found)
    if not progress.ended:
        bars = Bars(
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False)),
            console=messages,
            refresh_per_second=2,
            disable=not show_progress,
        )
        steps = math.ceil(len(train) / settings.batches_a_step)
        supervisor = Supervisor(
            model, validation, settings, folder, progress, steps=steps, bars=bars
        )
        with clear_when_out_of_memory("a smaller --batch-size or --backbone"):
            trainer = _Trainer(
                model, train, range(progress.step, steps), settings, folder, supervisor
            )
            if resume:
                resuming.load(resume, model, trainer.optimizer)
                if show_progress:
                    say(f"Resuming from step {progress.step:,}.")
            with bars:
                trainer.train()
    if processes.is_first():
        report.write_log(folder, progress)
        report.write_plot(folder, progress)
    return progress


class _Trainer(Trainer):
    """Its data set is the numbers of the steps still to take."""

    def __init__(
        self,
        model: Any,
        batches: Batches,
        steps: range,
        settings: TrainingSettings,
        folder: Path,
        supervisor: Supervisor,
    ) -> None:
        device = choose_device()
        arguments = TrainingArguments(
            output_dir=str(folder / run.WORK),
            num_train_epochs=1,
            max_grad_norm=settings.max_gradient_norm,
            seed=settings.seed,
            use_cpu=device.name == "cpu",
            bf16=device.precision == "bfloat16",
            ddp_find_unused_parameters=True,  # A batch may train only a part of the model.
            save_strategy="no",
            logging_strategy="no",
            logging_nan_inf_filter=False,
            disable_tqdm=True,
            report_to=[],
        )
        # With several GPUs in view, Trainer would split each batch, which is no tensor, among them.
        arguments._n_gpu = min(arguments.n_gpu, 1)
        super().__init__(model, arguments, callbacks=[supervisor])
        self.remove_callback(PrinterCallback)
        model.register_forward_hook(_detach_all_but_the_loss)
        self._batches, self._steps = batches, steps
        self._settings, self._supervisor = settings, supervisor
        fresh = model.fresh_parameters()
        others = set(model.parameters()).difference(fresh)
        groups = [
            {
                "params": [p for p in model.parameters() if p.requires_grad and p in others],
                "lr": settings.learning_rate,
            },
            {
                "params": fresh,
                "lr": settings.fresh_learning_rate,
                "weight_decay": settings.fresh_weight_decay,
            },
        ]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=0.0, fused=True)

    def get_train_dataloader(self) -> DataLoader:
        steps: Any = self._steps
        return DataLoader(steps, collate_fn=lambda numbers: {"step": numbers[0]})

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        def factor(taken: int) -> float:
            share = self._supervisor.share_done(self._steps.start + taken)
            return self._settings.rate_factor(share)

        self.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer or self.optimizer, factor)
        return self.lr_scheduler

    def training_step(self, model: Any, inputs: dict[str, int], *_: Any, **__: Any) -> torch.Tensor:
        size = self._settings.batches_a_step
        numbers = range(len(self._batches))[inputs["step"] * size :][:size]
        pieces = self._batches.deal(numbers, processes.number(), processes.count())
        # Autocast keeps its bf16 copies of the weights until its outermost block ends.
        with torch.autocast("cpu", enabled=False):
            for piece in pieces:
                _seed_noise(piece.seed, self.args.device)
                with nullcontext() if piece is pieces[-1] else self.accelerator.no_sync(model):
                    losses = model(piece.batch)
                    # The processes' gradients are averaged, where we want their sum.
                    (losses["loss"] * (piece.weight * processes.count())).backward()
                self._supervisor.means.add(losses, piece.rows)
        return losses["loss"].detach()


def _detach_all_but_the_loss(_: Any, __: Any, losses: dict[str, Any]) -> dict[str, Any]:
    """Or the processes would wait for the gradients of a term that is only reported."""
    return {name: value if name == "loss" else value.detach() for name, value in losses.items()}


def _seed_noise(seed: int, device: torch.device) -> None:
    """`torch.manual_seed` would record a stack trace for each kind of device that isn't here."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)
