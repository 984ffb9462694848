"""How a model is trained, whichever model it is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from mixexpl.errors import SettingsError
from perturb.runtime.device import choose_device


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    epochs: int
    #: Rows a step.
    batch_size: int
    #: The most rows read at once. A preset has the number for a CPU.
    micro_batch_size: int
    learning_rate: float
    #: For the parameters that the model lists in `fresh_parameters`.
    fresh_learning_rate: float
    #: AdamW's, for the fresh parameters.
    fresh_weight_decay: float = 0.0
    #: Warm up, hold, then decay to zero. Otherwise the rate is constant.
    scheduled: bool = True
    #: 0 leaves gradients unclipped.
    max_gradient_norm: float = 1.0
    #: Stop after this many validations in a row without a new best.
    patience: int = 3
    #: Validations in the whole run, besides the one after each epoch.
    validations: int = 6
    max_minutes: float | None = None
    max_steps: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        positive = ("epochs", "batch_size", "micro_batch_size", "learning_rate", "patience")
        for name in (*positive, "max_minutes", "max_steps"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise SettingsError(f"--{name.replace('_', '-')} must be above 0, not {value}.")
        if not 0 <= self.seed < 2**32:
            raise SettingsError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")

    @property
    def rows_at_once(self) -> int:
        """A step's rows go into as few micro-batches as hold them, of about one size."""
        return math.ceil(self.batch_size / math.ceil(self.batch_size / self.micro_batch_size))

    def rate_factor(self, progress: float) -> float:
        """The share of the full learning rate at a point of the run, from 0 to 1."""
        if not self.scheduled:
            return 1.0
        return max(0.0, min(1.0, 0.1 + progress / 0.02, (1 - progress) / 0.6))


def from_preset(
    presets: Mapping[str, tuple[Any, TrainingSettings]], preset: str, overrides: dict[str, Any]
) -> tuple[Any, TrainingSettings]:
    """A preset's model and training settings, fitted to the device, with the overrides not None."""
    if preset not in presets:
        raise SettingsError(f"There is no preset {preset!r}; choose from {', '.join(presets)}.")
    shape, training = presets[preset]
    names = [[field.name for field in fields(settings)] for settings in (shape, training)]
    if unknown := set(overrides).difference(*names):
        known = ", ".join([*names[0], *names[1]])
        raise SettingsError(f"There is no setting {min(unknown)!r}; choose from {known}.")
    given = [{n: overrides[n] for n in group if overrides.get(n) is not None} for group in names]
    sized: dict[str, Any] = {
        "micro_batch_size": choose_device().micro_batch_size(training.micro_batch_size)
    }
    return replace(shape, **given[0]), replace(training, **sized | given[1])
