"""Running the editor, EIB's generator, Supervised or BottleSum on every row of a table."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING, Any, Protocol, Unpack

from corpora.columns import EXPECTED
from corpora.pairs import read_pairs
from corpora.samples import locate_samples, read_samples
from corpora.tables import Table, read_table
from corpora.tables.source import HowToRead, Place, as_source
from mixexpl.errors import SettingsError
from models.baselines.settings import BOTTLESUM, LANGUAGE_MODEL, SUPERVISED
from models.common.checkpoint import model_digest
from models.common.streaming import stream_table
from models.editor.settings import CAUTION
from models.refined import Refined, with_changes
from models.refiner import Refiner
from models.refiner_names import DEFAULT, find_refiner

if TYPE_CHECKING:
    import pandas as pd

ADDED_COLUMNS = ("prediction", "status", "changes")
#: Rows between two checkpoints.
_CHUNK_ROWS = 256


class AnyRefiner(Protocol):
    def many(
        self,
        hypotheses: Sequence[str],
        task_inputs: Sequence[str] | None = None,
        task_outputs: Sequence[str] | None = None,
        *,
        progress: bool = False,
    ) -> list[Refined]: ...


def load_refiner(
    model: str | Path = DEFAULT,
    *,
    caution: float | None = None,
    keep: float | None = None,
    language_model: str | None = None,
) -> AnyRefiner:
    """`model` is "default", "bottlesum", or the folder or Hub id of a trained model."""
    kind, folder = find_refiner(model)
    if kind in (BOTTLESUM, SUPERVISED) and (caution, keep) != (None, None):
        option = "--keep" if caution is None else "--caution"
        raise SettingsError(f"{option} is for EIB models, and {model} isn't one.")
    if language_model is not None and kind != BOTTLESUM:
        raise SettingsError(f"--language-model is for {BOTTLESUM}; {model} has its own.")
    if kind == BOTTLESUM:
        from models.baselines.bottlesum import BottleSum

        return BottleSum(language_model or LANGUAGE_MODEL)
    if kind == SUPERVISED:
        from models.baselines.supervised import Supervised

        return Supervised(folder)
    return Refiner(model, caution=CAUTION if caution is None else caution, keep=keep)


def refine_table(
    model: str | Path,
    file: Place,
    out: str | Path | None = None,
    *,
    caution: float | None = None,
    keep: float | None = None,
    language_model: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **how: Unpack[HowToRead],
) -> "list[str] | pd.DataFrame":
    """Write the table's rows and columns to `out`, plus three, and return each row's status.

    After an interruption, the same call resumes. Without `out`, the rows come back as a DataFrame.
    """
    source = as_source(file, **how)
    kind, folder = find_refiner(model)
    source = locate_samples(source)
    options: dict[str, Any] = {"caution": caution, "keep": keep, "language_model": language_model}
    # Slow, so it waits until all that could be wrong with the files has been checked.
    refiner = cache(partial(load_refiner, model, **options))

    def refine(table: Table, *, progress: bool = False) -> dict[str, list[Any]]:
        table.refuse_replacing(*ADDED_COLUMNS, by="refining")
        hypotheses, inputs, outputs = _texts(table, kind)
        results = refiner().many(hypotheses, inputs, outputs, progress=progress)
        rows = [asdict(with_changes(*pair)) for pair in zip(hypotheses, results, strict=True)]
        return {name: [row[name] for row in rows] for name in ADDED_COLUMNS}

    if out is None:
        table = read_table(source, expect=EXPECTED)
        return table.with_columns(refine(table, progress=progress)).to_frame()
    statuses: list[str] = []
    stream_table(
        source,
        Path(out),
        refine,
        settings={"model": kind if kind == BOTTLESUM else model_digest(folder), **options},
        expect=EXPECTED,
        rows=_CHUNK_ROWS,
        on_chunk=lambda chunk: statuses.extend(map(intern, chunk.values("status"))),
        label="Refining",
        overwrite=overwrite,
        progress=progress,
    )
    return statuses


def _texts(table: Table, kind: str) -> tuple[list[str], list[str] | None, list[str] | None]:
    """The hypotheses, the task inputs and the task outputs."""
    if kind == SUPERVISED:  # It reads what it was trained on, which has no hypothesis.
        found = read_samples(table)
        inputs = [sample.task_input for sample in found.samples]
        outputs = [sample.task_output for sample in found.samples]
        return found.hypothesis or [""] * len(found), inputs, outputs
    pairs = read_pairs(table)
    hypotheses = pairs.require("hypothesis")
    if kind == BOTTLESUM and pairs.samples() is None:
        pairs.require("task_input")
    return hypotheses, pairs.task_input or pairs.sample, pairs.task_output
