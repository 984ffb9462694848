"""The column `units`: which stretches of each hypothesis are needed, optional or needless."""

import json
from contextlib import suppress
from typing import Literal, Self

from pydantic import model_validator

from corpora.errors import DataError
from corpora.pairs import Pairs
from corpora.records import Record
from corpora.tables.cells import cell_text

UNIT_LABELS = ("needed", "optional", "needless")


class LabelledUnit(Record):
    start: int
    end: int
    label: Literal["needed", "optional", "needless"]

    @model_validator(mode="after")
    def _is_forwards(self) -> Self:
        if not 0 <= self.start <= self.end:
            raise ValueError("a unit needs 0 <= start <= end")
        return self


def read_units(pairs: Pairs) -> list[list[LabelledUnit]] | None:
    """Each row's units, which a blank cell has none of. None if the table lacks the column."""
    table = pairs.table
    if (column := table.find("units")) is None:
        return None
    rows = []
    cells = zip(table.values(column), pairs.require("hypothesis"), strict=True)
    for row, (cell, hypothesis) in enumerate(cells):
        if (text := cell_text(cell)) is not None:
            with suppress(ValueError, RecursionError):  # pandas prints a list with single quotes.
                cell = json.loads(text.replace("'", '"').strip() or "[]")
        if not isinstance(cell, list) or not all(isinstance(unit, dict) for unit in cell):
            raise DataError(
                f"{table.where(row)}: {column!r} must hold a list, such as "
                '[{"start": 0, "end": 12, "label": "needed"}].'
            )
        units = [LabelledUnit.checked(unit, table.where(row)) for unit in cell]
        if (end := max((unit.end for unit in units), default=0)) > len(hypothesis):
            raise DataError(
                f"{table.where(row)}: a unit ends at {end}, but the hypothesis has only "
                f"{len(hypothesis)} characters. Offsets count code points."
            )
        rows.append(units)
    return rows
