"""Tables that have types: Parquet, Arrow files, and frames in memory."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpora.errors import DataError
from corpora.tables import opening
from corpora.tables.table import Column, Table, refuse_duplicate_names

#: Past `MAX_BYTES`, a Parquet file may expand to this many times its size.
_MAX_EXPANSION = 100
#: The least that a row takes in memory once a command holds it, and that a value takes.
_ROW_BYTES, _VALUE_BYTES = 100, 8


def read_parquet(path: Path, *, rows: int | None) -> Iterator[Table]:
    with opening.seekable(path) as stream, _reading(path, "Parquet"):
        file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
        _refuse_expanding(stream, file.metadata, path)
        if rows is None or not file.metadata.num_rows:
            yield from _numbered([file.read()], str(path))
        else:
            batches = file.iter_batches(rows, use_threads=False)
            yield from _numbered((pa.Table.from_batches([b]) for b in batches), str(path))


def read_arrow(path: Path) -> Iterator[Table]:
    """A shard that `save_to_disk` wrote."""
    with opening.seekable(path) as stream, _reading(path, "a data set's Arrow file"):
        batches = pa.ipc.open_stream(stream)
        yield _with_label_names(_table(batches.schema.empty_table(), str(path)), batches.schema)
        for table in _numbered((pa.Table.from_batches([b]) for b in batches), str(path)):
            yield _with_label_names(table, batches.schema)


def read_frame(frame: Any, name: str) -> Table:
    if isinstance(frame, pa.Table):
        return _table(frame, name)
    if hasattr(frame, "with_format"):
        table = _table(frame.with_format("arrow")[:], name)
        return _with_label_names(table, frame.features.arrow_schema)
    if not hasattr(frame, "select_dtypes"):
        raise DataError(f"Can't read {name}. Give a path, a pandas DataFrame or a Dataset.")
    frame = frame.rename(columns=str)
    refuse_duplicate_names(list(frame.columns), name)
    mixed: dict[str, Column] = {}
    for column, cells in frame.items():
        try:
            pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            mixed[column] = cells.astype(object).where(cells.notna(), None).tolist()
    for column in mixed:
        frame[column] = None
    return _table(pa.Table.from_pandas(frame), name).with_columns(mixed)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{path} is damaged, or isn't {kind}: {error}") from error


def _numbered(tables: Any, name: str) -> Iterator[Table]:
    start = 0
    for table in tables:
        table.validate(full=True)
        yield _table(table, name, start)
        start += len(table)


def _table(table: pa.Table, name: str, start: int = 0) -> Table:
    refuse_duplicate_names(table.column_names, name)
    return Table(
        name=name,
        columns=dict(zip(table.column_names, table.columns, strict=True)),
        positions=range(start + 1, start + len(table) + 1),
        metadata=table.schema.metadata,
    )


def _with_label_names(table: Table, schema: pa.Schema) -> Table:
    """A `datasets` class label is stored as a number, and its names in the schema."""
    named: dict[str, Column] = {}
    try:
        stored = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
        for column, feature in stored.get("info", {}).get("features", {}).items():
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                names = dict(enumerate(feature["names"]))  # An unlabelled row has -1.
                named[column] = [names.get(label) for label in table.values(column)]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DataError(f"{table.name} has a damaged list of features: {error!r}.") from error
    return replace(table.with_columns(named), metadata=None)


def _refuse_expanding(stream: Any, metadata: pq.FileMetaData, path: Path) -> None:
    """Parquet stores a repeated value once, so a small file can fill any memory."""
    limit = max(opening.MAX_BYTES, _MAX_EXPANSION * path.stat().st_size)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    parts = [group.column(n) for group in groups for n in range(group.num_columns)]
    size = metadata.num_rows * _ROW_BYTES
    size += sum(part.num_values * _VALUE_BYTES + part.total_uncompressed_size for part in parts)
    texts = [part for part in parts if part.physical_type.endswith("BYTE_ARRAY")]
    # No text is longer than the part that holds it, so most small files need no closer look.
    most = size + sum(part.num_values * part.total_uncompressed_size for part in texts)
    if size <= limit < most and limit == opening.MAX_BYTES:
        for more in _text_sizes(stream, texts):
            if (size := size + more) > limit:
                break
    if size > limit:
        raise opening.too_large(path)


def _text_sizes(stream: Any, texts: list[pq.ColumnChunkMetaData]) -> Iterator[int]:
    """The bytes of text, a few rows at a time, with no repeated value spelled out."""
    plain = {
        part.path_in_schema
        for part in texts
        if part.physical_type != "BYTE_ARRAY" or any("DELTA" in name for name in part.encodings)
    }
    leaves = {part.path_in_schema for part in texts}
    file = pq.ParquetFile(stream, read_dictionary=list(leaves - plain))
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(64 if plain else 65_536, [group], use_threads=False):
            yield sum(map(_spelled_out, batch.columns))


def _spelled_out(array: pa.Array) -> int:
    if isinstance(array, pa.ExtensionArray):
        return _spelled_out(array.storage)
    if isinstance(array, pa.StructArray):
        return sum(map(_spelled_out, array.flatten()))
    if pa.types.is_nested(array.type):
        return _spelled_out(array.values)
    if isinstance(array, pa.DictionaryArray) and not pa.types.is_primitive(array.dictionary.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return array.nbytes
