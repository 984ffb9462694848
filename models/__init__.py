"""Models that mend explanations, and their scorers."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mixexpl.errors import SettingsError
from mixexpl.lazy import lazy_names

if TYPE_CHECKING:
    from models.eib.refiner import Refiner
    from models.eib.tables import refine_table
    from models.metrics.explanations import score_explanations
    from models.metrics.rationales import score_rationales
    from models.training.run import Progress

__all__ = ["Refiner", "refine_table", "score_explanations", "score_rationales", "train"]
__getattr__ = lazy_names(
    __name__,
    Refiner="eib.refiner",
    refine_table="eib.tables",
    score_explanations="metrics.explanations",
    score_rationales="metrics.rationales",
)

#: Each kind of model's module and function for training.
_TRAINERS = {
    "eib": ("eib.training", "train_eib"),
}


def train(kind: str, data: Any, out: str | Path, **options: Any) -> "Progress":
    """Train a model of a kind, such as "eib". `options` are those of its `models train` command."""
    if kind not in _TRAINERS:
        kinds = ", ".join(_TRAINERS)
        raise SettingsError(f"There is no kind of model {kind!r}; choose from {kinds}.")
    module, function = _TRAINERS[kind]
    return getattr(import_module(f"{__name__}.{module}"), function)(data, out, **options)
