"""The stored format of a corpus's rows. Needs pyarrow alone, so that training can import it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from corpora.rows import SPLITS
from mixexpl.errors import CorpusError, SettingsError
from mixexpl.storage.manifest import DEFAULT_FOLDER, Shard, read_manifest

if TYPE_CHECKING:
    import pandas as pd

#: Readers can fetch one group without the rest of its shard.
ROW_GROUP_ROWS = 1_000

_SPAN = [("operation", pa.string()), ("start", pa.int32()), ("end", pa.int32())]
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("source_id", pa.string()),
        ("corpus", pa.string()),
        ("task_input", pa.string()),
        ("task_output", pa.string()),
        ("explanation", pa.string()),
        ("hypothesis", pa.string()),
        ("operations", pa.list_(pa.string())),
        ("edits", pa.list_(pa.struct([*_SPAN, ("before", pa.string()), ("after", pa.string())]))),
        ("noise_spans", pa.list_(pa.struct(_SPAN))),
    ]
)


@contextmanager
def open_shard(folder: Path, shard: Shard) -> Iterator[pq.ParquetFile]:
    """Open a shard. A failure to read it, here or in the block, becomes a `CorpusError`."""
    path = folder / shard.file
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise CorpusError(f"{path} is missing or damaged: {error}") from error


def read_shard(folder: Path, shard: Shard, columns: list[str] | None = None) -> pa.Table:
    with open_shard(folder, shard) as file:
        return file.read(columns)


def load(folder: str | Path = DEFAULT_FOLDER, *, split: str | None = None) -> "pd.DataFrame":
    """The rows of a finished corpus, or of one split, with a `split` column added."""
    if split not in (None, *SPLITS):
        raise SettingsError(f"There is no split {split!r}; choose from {', '.join(SPLITS)}.")
    folder = Path(folder)
    tables = [SCHEMA.append(pa.field("split", pa.string())).empty_table()]
    for shard in sorted(read_manifest(folder).shards, key=lambda shard: SPLITS.index(shard.split)):
        if split in (None, shard.split):
            table = read_shard(folder, shard)
            tables.append(table.append_column("split", pa.repeat(shard.split, len(table))))
    return pa.concat_tables(tables).to_pandas()
