"""The column `changes` of a refined table: the edits that turn a hypothesis into its prediction."""

from dataclasses import asdict

import pyarrow as pa
from pydantic import TypeAdapter

from corpora.pairs import Pairs
from corpora.tables.cells import is_blank
from mixexpl.storage.store import SCHEMA
from mixexpl.terminal import say
from perturb.text.edits import Edit, replay

_EDITS = TypeAdapter(list[Edit])


def read_changes(pairs: Pairs) -> pa.Array | None:
    """Each row's changes, or null where they are missing or don't fit. None without the column."""
    table = pairs.table
    if pairs.hypothesis is None or pairs.prediction is None or not (name := table.find("changes")):
        return None
    cells = table.values(name)
    rows = list(map(_fitting, cells, pairs.hypothesis, pairs.prediction))
    if unfit := [n for n, row in enumerate(rows) if row is None and not is_blank(cells[n])]:
        say(
            f"{len(unfit):,} row(s), from {table.where(unfit[0])}: {name!r} doesn't turn the "
            "hypothesis into the prediction, so a word diff is shown."
        )
    return pa.array(rows, SCHEMA.field("edits").type)


def _fitting(cell: object, hypothesis: str, prediction: str) -> list[dict[str, object]] | None:
    try:
        edits = (
            _EDITS.validate_json(cell) if isinstance(cell, str) else _EDITS.validate_python(cell)
        )
        return list(map(asdict, edits)) if replay(hypothesis, edits) == prediction else None
    except ValueError:
        return None
