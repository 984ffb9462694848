"""Writing a table, whole or in chunks, in the format that a file's extension names."""

import base64
import csv
import json
import logging
import math
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from types import SimpleNamespace
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from corpora.errors import DataError
from corpora.tables.cells import cell_text
from corpora.tables.formulas import guarded
from corpora.tables.table import Column, Table, column_values

log = logging.getLogger(__name__)

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")

Chunk: TypeAlias = Mapping[str, Column]
#: Each call gives all the chunks again, and each chunk has all the columns.
_Chunks: TypeAlias = Callable[[], Iterable[Chunk]]
_NO_SUCH_TYPE = (pa.ArrowException, OverflowError, TypeError)


def write_table(table: Table | Chunk, path: Path, *, suffix: str | None = None) -> None:
    """Write a table, or columns of equal length. `suffix` picks the format of a temporary name.

    To give a table back with more columns: `write_table(table.with_columns({"new": cells}), path)`.
    """
    columns, metadata = _unpacked(table)
    _warn_of_guards(_write(lambda: [columns], list(columns), metadata, path, suffix, guard=True))


def write_chunks(
    chunks: Iterable[Table | Chunk],
    path: Path,
    *,
    suffix: str | None = None,
    verbatim: bool = False,
    quiet: bool = False,
) -> int:
    """Write what `write_table` would write of all the chunks together, with one in memory.

    Gives the number of CSV cells that got an apostrophe, which `verbatim` leaves off and `quiet`
    leaves the caller to report.
    """
    names: dict[str, None] = {}
    count, metadata = 0, None
    # The last chunk may bring a column or a type, so all wait on disk, in a file with no name.
    with TemporaryFile(dir=path.parent) as spool:
        for chunk in chunks:
            columns, own = _unpacked(chunk)
            pickle.dump({name: _compact(cells) for name, cells in columns.items()}, spool)
            names.update(dict.fromkeys(columns))
            count, metadata = count + 1, metadata or own

        def again() -> Iterator[Chunk]:
            spool.seek(0)
            for _ in range(count):
                held = pickle.load(spool)
                blank = [None] * len(next(iter(held.values()), ()))
                yield {name: held.get(name, blank) for name in names}

        guards = _write(again, list(names), metadata, path, suffix, guard=not verbatim)
    if not quiet:
        _warn_of_guards(guards)
    return guards


def output_suffix(path: Path) -> str:
    """The extension of `path` in lower case, or an error if no such table can be written."""
    if path.suffix.lower() not in SUFFIXES:
        raise DataError(f"Can't write {path}: end its name in one of {', '.join(SUFFIXES)}.")
    return path.suffix.lower()


def _unpacked(table: Table | Chunk) -> tuple[Chunk, dict[bytes, bytes] | None]:
    return (table.columns, table.metadata) if isinstance(table, Table) else (table, None)


def _compact(cells: Column) -> Column:
    """A slice of an Arrow column would be pickled with all the rest of it."""
    if isinstance(cells, pa.ChunkedArray) and cells.num_chunks:
        return pa.chunked_array([pa.concat_arrays(cells.chunks)])
    return cells


def _write(
    chunks: _Chunks,
    names: list[str],
    metadata: dict[bytes, bytes] | None,
    path: Path,
    suffix: str | None,
    *,
    guard: bool,
) -> int:
    suffix = output_suffix(path if suffix is None else path.with_suffix(suffix))

    def rows() -> Iterator[tuple[Any, ...]]:
        for chunk in chunks():
            yield from zip(*map(column_values, chunk.values()), strict=True)

    if suffix in (".csv", ".tsv"):
        return _write_delimited(names, rows, path, "," if suffix == ".csv" else "\t", guard=guard)
    if suffix == ".parquet":
        _write_parquet(chunks, names, metadata, path)
    else:
        _write_json(names, rows(), path, one_a_line=suffix != ".json")
    return 0


def _warn_of_guards(count: int) -> None:
    if count:
        log.warning(
            "Put an apostrophe before %d cell(s) that a spreadsheet would run as a formula. "
            "Our commands take it off again; for other programs, write .jsonl or .parquet.",
            count,
        )


def _jsonable(value: Any) -> Any:
    match value:
        case None | str() | int():
            return value
        case dict():
            return {key: _jsonable(item) for key, item in value.items()}
        case list() | tuple():
            return [_jsonable(item) for item in value]
        case float():
            return None if math.isnan(value) else value
        case bytes():
            return base64.b64encode(value).decode()
    return cell_text(value) or str(value)


def _flat(value: Any) -> str:
    """Any cell as text; a nested one as JSON."""
    if (text := cell_text(value)) is not None:
        return text
    plain = _jsonable(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _write_delimited(
    names: list[str],
    rows: Callable[[], Iterable[Iterable[Any]]],
    path: Path,
    separator: str,
    *,
    guard: bool,
) -> int:
    # A cell with tabs could pass for the rows of a TSV with no quoting, unless the header has some.
    has_tabs = separator == "\t" and any("\t" in _flat(cell) for row in rows() for cell in row)
    guards = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        # Rows end in a bare \n, which tells the reader that a \r in a cell is the cell's own.
        # Told so, the csv module of early Python 3.11 would leave such a cell without quotes.
        lines = SimpleNamespace(write=lambda line: file.write(line.removesuffix("\r\n") + "\n"))
        for group, is_quoted in (([names], has_tabs), (rows(), False)):
            writer = csv.writer(
                lines,
                delimiter=separator,
                quoting=csv.QUOTE_ALL if is_quoted else csv.QUOTE_MINIMAL,
            )
            for row in group:
                cells = [_flat(value) for value in row]
                safe = list(map(guarded, cells)) if guard else cells
                guards += sum(map(str.__ne__, safe, cells))
                writer.writerow(safe)
    return guards


def _write_json(
    names: list[str], rows: Iterable[Iterable[Any]], path: Path, *, one_a_line: bool
) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with path.open("w", encoding="utf-8") as file:
        file.write("" if one_a_line else "[\n")
        for number, row in enumerate(rows):
            record = encode(dict(zip(names, map(_jsonable, row), strict=True)))
            for line_end in "\x85\u2028\u2029":  # Some readers end a line at these.
                record = record.replace(line_end, f"\\u{ord(line_end):04x}")
            file.write(f"{record}\n" if one_a_line else ",\n" * bool(number) + record)
        file.write("" if one_a_line else "\n]\n")


def _write_parquet(
    chunks: _Chunks, names: list[str], metadata: dict[bytes, bytes] | None, path: Path
) -> None:
    types = _parquet_types(chunks, names)
    for name in (name for name, kind in types.items() if kind is None):
        log.warning("Wrote %r as text, because no one Parquet type holds all its values.", name)
    fields = [(name, pa.string() if kind is None else kind) for name, kind in types.items()]
    schema = pa.schema(fields, metadata)
    with pq.ParquetWriter(path, schema) as writer:
        for chunk in chunks():
            arrays = [_as_array(chunk[name], kind) for name, kind in types.items()]
            writer.write_table(pa.table(arrays, schema=schema))


def _parquet_types(chunks: _Chunks, names: list[str]) -> dict[str, pa.DataType | None]:
    """For each column, the type that holds the cells of every chunk, or None."""
    found: dict[str, dict[pa.DataType | None, None]] = {name: {} for name in names}
    for chunk in chunks():
        for name, cells in chunk.items():
            found[name][_tried(partial(_type_of, cells))] = None
    types = {name: _tried(partial(_common_type, list(kinds))) for name, kinds in found.items()}
    # A wider type may not hold every value: a float has fewer digits than an integer.
    if widened := [name for name in names if len(found[name]) > 1]:
        for chunk in chunks():
            for name in widened:
                if _tried(partial(_as_array, chunk[name], types[name])) is None:
                    types[name] = None
    return types


def _tried(make: Callable[[], Any]) -> Any:
    try:
        return make()
    except _NO_SUCH_TYPE:
        return None


def _type_of(cells: Column) -> pa.DataType:
    return (cells if isinstance(cells, pa.ChunkedArray | pa.Array) else pa.array(cells)).type


def _common_type(kinds: list[pa.DataType | None]) -> pa.DataType | None:
    if any(kind is None for kind in kinds):
        return None
    schemas = [pa.schema([("cells", kind)]) for kind in kinds]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    # Arrow has types that Parquet lacks, such as that of an object with no keys.
    pq.ParquetWriter(pa.BufferOutputStream(), schema).close()
    return schema.field(0).type


def _as_array(cells: Column, kind: pa.DataType | None) -> pa.Array | pa.ChunkedArray:
    if kind is None:
        texts = [None if cell is None else _flat(cell) for cell in column_values(cells)]
        return pa.array(texts, pa.string())
    if isinstance(cells, pa.ChunkedArray | pa.Array) and cells.type == kind:
        return cells
    return pa.array(column_values(cells), kind)
