"""Models that mend explanations, and their scorers."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpora.lazy import lazy_names
from corpora.tables.source import Places, as_sources, take_how
from mixexpl.errors import SettingsError

if TYPE_CHECKING:
    from models.explain.pipeline import explain_table
    from models.filter.ranking import Filter
    from models.filter.scoring import score_filter
    from models.metrics.explanations import score_explanations
    from models.metrics.rationales import score_rationales
    from models.refiner import Refiner
    from models.refining import load_refiner, refine_table
    from models.sparse_ib.extractor import Extractor
    from models.sparse_ib.files import extract_file
    from models.training.run import Progress

__all__ = [
    "Extractor",
    "Filter",
    "Refiner",
    "explain_table",
    "extract_file",
    "load_refiner",
    "refine_table",
    "score_explanations",
    "score_filter",
    "score_rationales",
    "train",
]
__getattr__ = lazy_names(
    __name__,
    Extractor="sparse_ib.extractor",
    extract_file="sparse_ib.files",
    Refiner="refiner",
    explain_table="explain.pipeline",
    Filter="filter.ranking",
    score_filter="filter.scoring",
    load_refiner="refining",
    refine_table="refining",
    score_explanations="metrics.explanations",
    score_rationales="metrics.rationales",
)

#: Each kind of model's module and function for training.
_TRAINERS = {
    "eib": ("refiner_training", "train_refiner"),
    "sparse-ib": ("sparse_ib.training", "train_sparse_ib"),
    "filter": ("filter.training", "train_filter"),
    "supervised": ("baselines.supervised_training", "train_supervised"),
}


def train(kind: str, data: Places, out: str | Path, **options: Any) -> "Progress":
    """Train a model of a kind, such as "eib". `options` are those of its `models train` command."""
    if kind not in _TRAINERS:
        kinds = ", ".join(_TRAINERS)
        raise SettingsError(f"There is no kind of model {kind!r}; choose from {kinds}.")
    how = take_how(options)
    for name in options.keys() & {"validation", "exclude"}:
        options[name] = as_sources(options[name], **how)
    module, function = _TRAINERS[kind]
    return getattr(import_module(f"{__name__}.{module}"), function)(
        as_sources(data, **how), out, **options
    )
