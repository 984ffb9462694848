"""Running EIB, Supervised or BottleSum on every row of a table."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Unpack

from corpora.errors import DataError
from corpora.pairs import read_pairs
from corpora.samples import read_samples
from corpora.tables.source import HowToRead, Place, Source, as_source
from corpora.tables.table import Table
from corpora.tables.writer import output_suffix, write_table
from mixexpl.errors import SettingsError
from mixexpl.storage.files import atomic, refuse_existing
from models.baselines.settings import BOTTLESUM, LANGUAGE_MODEL, SUPERVISED
from models.common import checkpoint
from models.errors import ModelError

if TYPE_CHECKING:
    from models.refined import Refined


class AnyRefiner(Protocol):
    def many(
        self,
        hypotheses: Sequence[str],
        task_inputs: Sequence[str] | None = None,
        task_outputs: Sequence[str] | None = None,
        *,
        progress: bool = False,
    ) -> list["Refined"]: ...


def refiner_kind(model: str | Path) -> str:
    """Which of "bottlesum", "supervised" and "eib" it is. Nothing is loaded."""
    if str(model).lower() == BOTTLESUM and not Path(model, checkpoint.CONFIG).exists():
        return BOTTLESUM
    with suppress(ModelError):  # Loading it as EIB will say what is wrong.
        return checkpoint.read_config(Path(model), SUPERVISED)["kind"]
    return "eib"


def load_refiner(
    model: str | Path, *, caution: float | None = None, language_model: str | None = None
) -> AnyRefiner:
    """`model` is the folder of an EIB or Supervised model, or "bottlesum"."""
    kind = refiner_kind(model)
    if caution is not None and kind != "eib":
        raise SettingsError(f"--caution is for EIB models, and {model} isn't one.")
    if language_model is not None and kind != BOTTLESUM:
        raise SettingsError(f"--language-model is for {BOTTLESUM}; {model} has its own.")
    if kind == BOTTLESUM:
        from models.baselines.bottlesum import BottleSum

        return BottleSum(language_model or LANGUAGE_MODEL)
    if kind == SUPERVISED:
        from models.baselines.supervised import Supervised

        return Supervised(model)
    from models.eib.generator import Generator

    return Generator(model)


Refiner = load_refiner


def refine_table(
    model: str | Path,
    file: Place,
    out: str | Path,
    *,
    caution: float | None = None,
    language_model: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **how: Unpack[HowToRead],
) -> list[str]:
    """Write the table's rows and columns to `out`, plus two. Returns each row's status."""
    out, kind = Path(out), refiner_kind(model)
    suffix = output_suffix(out)
    refuse_existing(out, overwrite=overwrite)
    table, hypotheses, inputs, outputs = _read(as_source(file, **how), kind)
    if taken := table.find("prediction", "status"):
        raise DataError(f"{file} has a column {taken!r}, which refining would replace. Rename it.")

    with atomic(out) as temporary:
        temporary.touch()
        # Slow, so after all that could be wrong with the call.
        refiner = load_refiner(model, caution=caution, language_model=language_model)
        results = refiner.many(hypotheses, inputs, outputs, progress=progress)
        statuses = [result.status for result in results]
        added = {"prediction": [result.prediction for result in results], "status": statuses}
        write_table({**table.columns, **added}, temporary, suffix=suffix)
    return statuses


def _read(source: Source, kind: str) -> tuple[Table, list[str], list[str] | None, list[str] | None]:
    """The table, its hypotheses, its task inputs and its task outputs."""
    if kind == SUPERVISED:  # It reads what it was trained on, which has no hypothesis.
        found = read_samples(source)
        inputs = [sample.task_input for sample in found.samples]
        outputs = [sample.task_output for sample in found.samples]
        return found.table, [""] * len(found), inputs, outputs
    pairs = read_pairs(source)
    hypotheses = pairs.require("hypothesis")
    if kind == BOTTLESUM and pairs.samples() is None:
        pairs.require("task_input")
    return pairs.table, hypotheses, pairs.task_input or pairs.sample, pairs.task_output
