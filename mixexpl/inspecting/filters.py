"""Choosing rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

FACETS = ("corpus", "split", "operation")
SEARCHED = ("id", "task_input", "task_output", "explanation", "hypothesis", "prediction", "status")

Indices = NDArray[np.int64]


def edit_names(table: pa.Table) -> dict[str, tuple[pa.Array, pa.Array]]:
    """For `operations`, and for any `changes`: all the names in it, and the row of each."""
    import pyarrow.compute as pc

    operations = table["operations"].combine_chunks()
    found = {"operations": (operations.flatten(), pc.list_parent_indices(operations))}
    if "changes" in table.column_names:
        changes = table["changes"].combine_chunks()
        found["changes"] = changes.flatten().field("operation"), pc.list_parent_indices(changes)
    return found


@dataclass(frozen=True, kw_only=True)
class PairFilter:
    """A row must pass every field that is set. Within a field, any one name will do."""

    corpus: tuple[str, ...] = ()
    split: tuple[str, ...] = ()
    #: Operations, or kinds of a refiner's changes.
    operation: tuple[str, ...] = ()
    #: Text to find, in any letter case.
    search: str = ""

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        parts = [f"{facet} {' or '.join(names)}" for facet in FACETS if (names := self[facet])]
        return ", ".join([*parts, f'text "{self.search}"'] if self.search else parts)

    def __getitem__(self, facet: str) -> tuple[str, ...]:
        return getattr(self, facet)

    @property
    def columns(self) -> list[str]:
        """What `rows` reads, besides the corpus and split."""
        return [*(["operations"] if self.operation else []), *(SEARCHED if self.search else [])]

    def admits(self, corpus: str, split: str) -> bool:
        return corpus in (self.corpus or [corpus]) and split in (self.split or [split])

    def rows(self, table: pa.Table) -> Indices:
        """The rows of a table that pass."""
        import pyarrow.compute as pc  # Slow to import, and the first screen doesn't need it.

        keep = np.ones(len(table), dtype=bool)
        for facet in ("corpus", "split"):
            if self[facet]:
                keep &= pc.is_in(table[facet], pa.array(self[facet])).to_numpy()
        if self.operation:
            rows = [
                owners.filter(pc.is_in(names, pa.array(self.operation))).to_numpy()
                for names, owners in edit_names(table).values()
            ]
            keep &= np.isin(np.arange(len(table)), np.concatenate(rows))
        if self.search:
            found = [
                pc.match_substring(table[name], self.search, ignore_case=True).to_numpy()
                for name in SEARCHED
                if name in table.column_names
            ]
            keep &= np.logical_or.reduce(found)
        return np.flatnonzero(keep)
