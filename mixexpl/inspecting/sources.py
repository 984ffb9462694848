"""Where pairs come from: a built corpus, read a piece at a time, or a table file."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from corpora.rows import SPLITS
from corpora.tables.finding import is_glob
from corpora.tables.source import Place, Source, as_source
from mixexpl.errors import CorpusError, SettingsError
from mixexpl.inspecting.filters import FACETS, Indices, PairFilter, edit_names
from mixexpl.inspecting.pair import Pair
from mixexpl.storage.manifest import MANIFEST, PLAN, Shard, Tally, read_manifest
from mixexpl.storage.store import SCHEMA, open_shard


class PairStore(ABC):
    """Rows numbered from 0, with `corpus` and `split` among their columns."""

    name: str
    total: int
    #: The names that each of `FACETS` can take.
    choices: dict[str, list[str]]
    #: The build's record of each corpus. A table has none.
    tallies: dict[str, Tally]
    #: How much room the ids need in a list.
    id_width: int
    unfinished = False

    @abstractmethod
    def record(self, index: int) -> dict[str, Any]:
        """One row, as stored."""

    @abstractmethod
    def _tables(
        self, wanted: PairFilter, columns: list[str] | None
    ) -> Iterator[tuple[int, pa.Table]]:
        """Stretches of rows that may pass the filter, each after the number of its first row."""

    def pair(self, index: int) -> Pair:
        return Pair.from_record(self.record(index))

    def scan(
        self, wanted: PairFilter, columns: Sequence[str] | None = None
    ) -> Iterator[tuple[Indices, pa.Table]]:
        """The rows that pass a filter, and their numbers, a shard at a time."""
        needed = None if columns is None else ["corpus", *columns, *wanted.columns]
        for start, table in self._tables(wanted, needed):
            rows = wanted.rows(table)
            yield start + rows, table if len(rows) == len(table) else table.take(rows)

    def locate(self, name: str) -> Iterator[int | None]:
        """For each shard, its first row with this id or source id, or else None."""
        import pyarrow.compute as pc

        for indices, table in self.scan(PairFilter(), ["id", "source_id"]):
            columns = [table[key] for key in ("id", "source_id") if key in table.column_names]
            rows = [row for column in columns if (row := pc.index(column, name).as_py()) >= 0]
            yield int(indices[rows[0]]) if rows else None

    def check(self, wanted: PairFilter) -> None:
        """Refuse a name that no row has: it is more often a slip than a question."""
        if re.search("[\ud800-\udfff]", wanted.search):
            raise SettingsError(f"The search text {wanted.search!r} has bytes that aren't UTF-8.")
        for facet in FACETS:
            choices = self.choices[facet]
            for name in wanted[facet]:
                if name not in choices:
                    hint = f"choose from {', '.join(choices)}" if choices else "it names none"
                    raise SettingsError(f"{self.name} has no {facet} {name!r}; {hint}.")


class CorpusPairs(PairStore):
    """Opening reads the manifest alone, and a row costs one row group."""

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder, allow_unfinished=True)
        self.name = str(folder)
        self.total = manifest.rows
        self.tallies = manifest.corpora
        self.unfinished = not manifest.finished
        self.shards = sorted(manifest.shards, key=lambda shard: SPLITS.index(shard.split))
        self.starts = list(accumulate((shard.rows for shard in self.shards), initial=0))
        self.choices = {
            "corpus": sorted({shard.corpus for shard in self.shards}),
            "split": list(dict.fromkeys(shard.split for shard in self.shards)),
            "operation": sorted({name for t in self.tallies.values() for name in +t.operations}),
        }
        self.id_width = max(map(len, self.tallies), default=0) + len("/1234567890#0")
        self._folder = folder
        self._group_starts = lru_cache(maxsize=64)(self._read_group_starts)
        self._group = lru_cache(maxsize=4)(self._read_group)

    def record(self, index: int) -> dict[str, Any]:
        number = bisect_right(self.starts, index) - 1
        shard, row = self.shards[number], index - self.starts[number]
        starts = self._group_starts(shard)
        group = bisect_right(starts, row) - 1
        (record,) = self._group(shard, group).slice(row - starts[group], 1).to_pylist()
        return record | {"split": shard.split}

    def _tables(
        self, wanted: PairFilter, columns: list[str] | None
    ) -> Iterator[tuple[int, pa.Table]]:
        names = [name for name in SCHEMA.names if columns is None or name in columns]
        for start, shard in zip(self.starts, self.shards, strict=False):
            if wanted.admits(shard.corpus, shard.split):
                with self._open(shard) as file:
                    table = file.read(names, use_threads=False)
                yield start, table.append_column("split", pa.repeat(shard.split, len(table)))

    def _read_group_starts(self, shard: Shard) -> list[int]:
        with self._open(shard) as file:
            sizes = (file.metadata.row_group(n).num_rows for n in range(file.num_row_groups))
            return list(accumulate(sizes, initial=0))

    def _read_group(self, shard: Shard, group: int) -> pa.Table:
        with self._open(shard) as file:
            return file.read_row_group(group, use_threads=False)

    @contextmanager
    def _open(self, shard: Shard) -> Iterator[pq.ParquetFile]:
        with open_shard(self._folder, shard) as file:
            if file.metadata.num_rows != shard.rows or file.schema_arrow.names != SCHEMA.names:
                raise CorpusError(
                    f"{self._folder / shard.file} is not what the manifest describes. "
                    f"`mixexpl verify {self._folder}` says more."
                )
            yield file


class TablePairs(PairStore):
    """A file of pairs, held in memory."""

    _STRETCH = 5_000

    def __init__(self, name: str, table: pa.Table) -> None:
        self.name = name
        self.total = len(table)
        self.tallies = {}
        self.choices = {
            "corpus": _names(table["corpus"]),
            "split": _names(table["split"]),
            "operation": _names(pa.chunked_array([n for n, _ in edit_names(table).values()])),
        }
        self.id_width = max(map(len, table["id"].to_pylist()), default=0)
        self._table = table

    def record(self, index: int) -> dict[str, Any]:
        return self._table.slice(index, 1).to_pylist()[0]

    def _tables(
        self, wanted: PairFilter, columns: list[str] | None
    ) -> Iterator[tuple[int, pa.Table]]:
        for start in range(0, self.total, self._STRETCH):
            yield start, self._table.slice(start, self._STRETCH)


def _names(column: pa.Array) -> list[str]:
    return sorted(filter(None, column.unique().to_pylist()))


def open_pairs(place: Place) -> PairStore:
    """Open a corpus folder, finished or not, or a table of pairs."""
    source = as_source(place)
    path = source.path
    if source.frame is not None or not _is_corpus(path):
        return TablePairs(source.name, _read_table(source))
    if source != Source(source.name):
        raise SettingsError(f"--encoding and --sheet are for table files, and {path} is not one.")
    return CorpusPairs(path)


def _is_corpus(path: Path) -> bool:
    """A name with nothing in it counts as one, so that the error says how to build it."""
    if (path / MANIFEST).exists() or (path / PLAN).exists():
        return True
    if path.is_dir():
        return not any(path.iterdir())
    return not (path.exists() or path.suffix or is_glob(path))


def _read_table(source: Source) -> pa.Table:
    from corpora.pairs import read_pairs
    from mixexpl.inspecting.changes import read_changes

    pairs = read_pairs(source)
    if pairs.prediction is None:
        pairs.require("hypothesis")
    blank = [""] * len(pairs)
    ids = enumerate(pairs.id or blank, start=1)
    texts = {
        "id": [name or str(number) for number, name in ids],
        "corpus": pairs.corpus or blank,
        "split": pairs.split or blank,
        "task_input": pairs.sample if pairs.task_input is None else pairs.task_input,
        "task_output": pairs.task_output,
        "explanation": pairs.explanation,
        "hypothesis": pairs.hypothesis,
        "prediction": pairs.prediction,
        "status": pairs.status,
    }
    columns = {
        name: pa.array(cells, pa.string()) for name, cells in texts.items() if cells is not None
    }
    operations = pairs.operations or [[] for _ in blank]
    columns["operations"] = pa.array(operations, pa.list_(pa.string()))
    if (changes := read_changes(pairs)) is not None:
        columns["changes"] = changes
    return pa.table(columns)
