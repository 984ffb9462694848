"""How a model is trained, whichever model it is."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from mixexpl.errors import SettingsError


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    epochs: int
    #: Rows a step, read `micro_batch_size` at a time.
    batch_size: int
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
        positive = ("epochs", "batch_size", "learning_rate", "patience", "max_minutes", "max_steps")
        for name in positive:
            if (value := getattr(self, name)) is not None and not value > 0:
                raise SettingsError(f"--{name.replace('_', '-')} must be above 0, not {value}.")
        if not 0 <= self.seed < 2**32:
            raise SettingsError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")

    @property
    def rows_at_once(self) -> int:
        """The largest divisor of the batch size that fits in a micro-batch."""
        return max(n for n in range(1, self.micro_batch_size + 1) if self.batch_size % n == 0)

    @property
    def batches_a_step(self) -> int:
        return self.batch_size // self.rows_at_once

    def rate_factor(self, progress: float) -> float:
        """The share of the full learning rate at a point of the run, from 0 to 1."""
        if not self.scheduled:
            return 1.0
        return max(0.0, min(1.0, 0.1 + progress / 0.02, (1 - progress) / 0.6))


def from_preset(
    presets: Mapping[str, tuple[Any, TrainingSettings]], preset: str, overrides: dict[str, Any]
) -> tuple[Any, TrainingSettings]:
    """A preset's model and training settings, with the overrides that aren't None."""
    if preset not in presets:
        raise SettingsError(f"There is no preset {preset!r}; choose from {', '.join(presets)}.")
    shape, training = presets[preset]
    names = [[field.name for field in fields(settings)] for settings in (shape, training)]
    if unknown := set(overrides).difference(*names):
        known = ", ".join([*names[0], *names[1]])
        raise SettingsError(f"There is no setting {min(unknown)!r}; choose from {known}.")
    given = [{n: overrides[n] for n in group if overrides.get(n) is not None} for group in names]
    return replace(shape, **given[0]), replace(training, **given[1])
