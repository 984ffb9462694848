"""A model on its device, with its optimiser: a step of training, and a pass of validation.

A model's `forward(batch)` gives a dict of named losses, each a mean over the batch's rows, among
them `loss`, the one to minimise. It moves the batch to its own device. Its `fresh_parameters()` are
those that start from nothing, and so want a higher learning rate.
"""

import os
from collections import Counter
from contextlib import nullcontext
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor

from models.training import processes
from models.training.batches import Batches, Piece
from models.training.settings import TrainingSettings
from perturb.runtime.device import choose_device


class Means:
    """Running means of named losses, over the rows for which each was computed."""

    def __init__(self) -> None:
        #: Read only when they are taken, as reading one waits for the device.
        self._losses: list[tuple[str, Tensor, int]] = []

    def add(self, losses: dict[str, Tensor], rows: int) -> None:
        self._losses += [(name, value.detach(), rows) for name, value in losses.items() if rows]

    def take(self) -> dict[str, float]:
        """The means over all processes, each of which must ask."""
        own = [(name, float(value), rows) for name, value, rows in self._losses]
        self._losses.clear()
        sums: dict[str, float] = {}
        counts: Counter[str] = Counter()
        for part in processes.from_all(own):
            for name, value, rows in part:
                sums[name] = sums.get(name, 0.0) + value * rows
                counts[name] += rows
        return {name: sums[name] / counts[name] for name in sums}


class Learner:
    def __init__(self, model: Any, settings: TrainingSettings) -> None:
        self._device, self._settings = choose_device(), settings
        self.model = model.to(self._device.name)
        self.optimizer = _optimizer(model, settings)
        #: The losses of the steps since they were last taken.
        self.means = Means()
        self._rates = [group["lr"] for group in self.optimizer.param_groups]
        self._accelerator = Accelerator(
            cpu=self._device.name == "cpu" and "LOCAL_RANK" in os.environ,
            device_placement=False,
            # A batch may train only a part of the model.
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        model.register_forward_hook(_detach_all_but_the_loss)
        self._shared, self._stepper = self._accelerator.prepare(model, self.optimizer)

    def train(self, batches: Batches, step: int, rate_factor: float) -> None:
        self._shared.train()
        pieces = self._deal(batches, step)
        # Autocast keeps its bf16 copies of the weights until its outermost block ends.
        with torch.autocast(self._device.name, enabled=False):
            for piece in pieces:
                is_last = piece is pieces[-1]
                with nullcontext() if is_last else self._accelerator.no_sync(self._shared):
                    losses = self._losses(self._shared, piece)
                    # The processes' gradients are averaged, where we want their sum.
                    self._accelerator.backward(losses["loss"] * (piece.weight * processes.count()))
                self.means.add(losses, piece.rows)
        if limit := self._settings.max_gradient_norm:
            self._accelerator.clip_grad_norm_(self.model.parameters(), limit)
        for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * rate_factor
        self._stepper.step()
        self._stepper.zero_grad()

    @torch.no_grad()
    def validate(self, batches: Batches) -> dict[str, float]:
        self.model.eval()
        means = Means()
        for step in range(batches.steps(self._settings.batch_size)):
            for piece in self._deal(batches, step):
                means.add(self._losses(self.model, piece), piece.rows)
        return means.take()

    def _deal(self, batches: Batches, step: int) -> list[Piece]:
        return batches.deal(step, self._settings.batch_size, processes.number(), processes.count())

    def _losses(self, model: Any, piece: Piece) -> dict[str, Tensor]:
        # `torch.manual_seed` would record a stack trace for each kind of device that isn't here.
        torch.default_generator.manual_seed(piece.seed)
        if self._device.name != "cpu":
            torch.get_device_module(self._device.name).manual_seed(piece.seed)
        in_bf16 = self._device.precision == "bfloat16"
        with torch.autocast(self._device.name, torch.bfloat16, enabled=in_bf16):
            return model(piece.batch)


def _optimizer(model: Any, settings: TrainingSettings) -> torch.optim.Optimizer:
    fresh = model.fresh_parameters()
    others = set(model.parameters()).difference(fresh)
    pretrained = [each for each in model.parameters() if each.requires_grad and each in others]
    groups: list[dict[str, Any]] = [
        {"params": pretrained, "lr": settings.learning_rate, "weight_decay": 0.0},
        {
            "params": fresh,
            "lr": settings.fresh_learning_rate,
            "weight_decay": settings.fresh_weight_decay,
        },
    ]
    return torch.optim.AdamW([group for group in groups if group["params"]], fused=True)


def _detach_all_but_the_loss(_: Any, __: Any, losses: dict[str, Any]) -> dict[str, Any]:
    """Or the processes would wait for the gradients of a term that is only reported."""
    return {name: value if name == "loss" else value.detach() for name, value in losses.items()}
