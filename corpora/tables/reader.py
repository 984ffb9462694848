"""The one reader of users' tables, for every command."""

import logging
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Unpack

import pyarrow as pa

from corpora.errors import DataError
from corpora.tables import finding, opening
from corpora.tables.columnar import read_arrow, read_frame, read_parquet
from corpora.tables.delimited import read_delimited
from corpora.tables.json_table import read_json
from corpora.tables.source import HowToRead, Place, Source, as_source
from corpora.tables.table import Column, Origin, Remarks, Table, column_values

log = logging.getLogger(__name__)

CHUNK_ROWS = 1_000


def read_table(place: Place, *, expect: Collection[str] = (), **how: Unpack[HowToRead]) -> Table:
    """Read a file, a folder or glob of shards, or a frame, or raise `DataError`.

    `expect` holds names of columns that may be there. They help to find the header, the separator
    and the sheet.
    """
    source, remarks = as_source(place, **how), Remarks()
    files, size = _files(source), 0
    for file in files:
        if (size := size + opening.plain_size(file)) > opening.MAX_BYTES:
            raise opening.too_large(source)
    pieces = list(_pieces(source, files, expect, None, remarks))
    _tell(remarks)
    table = pieces[0] if len(pieces) == 1 else _joined(pieces)
    return replace(table, files=files, extras=tuple(remarks.extras))


def read_chunks(
    place: Place, *, rows: int = CHUNK_ROWS, expect: Collection[str] = (), **how: Unpack[HowToRead]
) -> Iterator[Table]:
    """What `read_table` gives, in tables of at most `rows` rows; one, if there is no row.

    The source is read through once beforehand. So every chunk has all the columns, and a fault
    anywhere is raised before the first.
    """
    if rows < 1:
        raise ValueError(f"rows must be at least 1, not {rows}.")
    source, remarks = as_source(place, **how), Remarks()
    files, dotted = _files(source), {name for name in expect if "." in name}
    names: dict[str, None] = {}
    nested: set[str] = set()
    total = start = 0
    for piece in _pieces(source, files, expect, rows, remarks):
        names.update(dict.fromkeys(piece.columns))
        nested.update(name for name in dotted - nested if piece.find(name) == name)
        total += len(piece)
    _tell(remarks)
    for piece in _pieces(source, files, expect, rows, Remarks()):
        for first in range(0, len(piece) if total else 1, rows):
            chunk = piece.rows(first, first + rows)
            yield replace(
                chunk,
                columns={name: chunk.columns.get(name, [None] * len(chunk)) for name in names},
                files=files,
                extras=tuple(remarks.extras),
                start=start,
                total=total,
                nested=frozenset(nested),
            )
            start += len(chunk)
        if not total:
            return


def _files(source: Source) -> tuple[Path, ...]:
    return () if source.frame is not None else tuple(finding.table_files(source.path))


def _tell(remarks: Remarks) -> None:
    for message in remarks.messages:
        log.warning("%s", message)


def _pieces(
    source: Source,
    files: tuple[Path, ...],
    expect: Collection[str],
    rows: int | None,
    remarks: Remarks,
) -> Iterator[Table]:
    """The rows of each part of the source, in tables of about `rows` where the format allows."""
    root = finding.root_of(source.path)
    parts: list[tuple[str | None, Mapping[str, str], Iterator[Table]]]
    if isinstance(source.frame, dict):
        parts = [
            (finding.split_in(key), {"split": key}, iter([read_frame(frame, f"{source}[{key!r}]")]))
            for key, frame in source.frame.items()
        ]
    elif source.frame is not None:
        parts = [(None, {}, iter([read_frame(source.frame, source.name)]))]
    else:
        splits = [finding.split_of(file, root) for file in files]
        # Where files differ in their splits, a column keeps that in whatever is written from them.
        parts = [
            (
                split,
                ({"split": split or ""} if len(set(splits)) > 1 else {})
                | finding.partitions(file, root),
                _read_file(source.at(file), expect, rows, remarks),
            )
            for file, split in zip(files, splits, strict=True)
        ]
    if not parts:
        raise DataError(f"{source} is empty.")
    usual: set[str] = set()
    for split, constants, tables in parts:
        names: set[str] = set()
        for table in tables:
            missing = {n: [cell] * len(table) for n, cell in constants.items() if not table.find(n)}
            origin = Origin(table.name, table.unit, split)
            names.update(table.columns)
            yield replace(
                table.with_columns(missing),
                name=table.name if len(parts) == 1 else source.name,
                origins=[origin] * len(table),
            )
        if odd := names ^ (usual := usual or names):
            remarks.messages.append(
                f"{origin.name} differs from the first file in its columns "
                f"({', '.join(sorted(odd))}). A missing cell is empty."
            )


def _read_file(
    source: Source, expect: Collection[str], rows: int | None, remarks: Remarks
) -> Iterator[Table]:
    path, name, suffix = source.path, str(source.path), finding.format_of(source.path)
    if suffix == ".parquet":
        yield from read_parquet(path, rows=rows)
    elif suffix == ".arrow":
        yield from read_arrow(path)
    elif suffix in finding.WORKBOOKS:
        from corpora.tables.workbook import read_workbook

        yield from read_workbook(path, expect=expect, sheet=source.sheet, remarks=remarks)
    elif suffix in finding.JSON:
        lines, one_a_line = opening.Lines(path, source.encoding), suffix != ".json"
        yield from read_json(
            lines, name=name, expect=expect, one_a_line=one_a_line, rows=rows, remarks=remarks
        )
    else:
        lines, usual = opening.Lines(path, source.encoding), finding.DELIMITED[suffix]
        yield from read_delimited(
            lines, name=name, expect=expect, usual=usual, rows=rows, remarks=remarks
        )


def _joined(pieces: list[Table]) -> Table:
    columns: dict[str, Column] = {}
    for name in dict.fromkeys(name for piece in pieces for name in piece.columns):
        parts = [piece.columns.get(name, [None] * len(piece)) for piece in pieces]
        arrays = [part for part in parts if isinstance(part, pa.ChunkedArray)]
        if len(arrays) == len(parts) and len({array.type for array in arrays}) == 1:
            columns[name] = pa.chunked_array([c for a in arrays for c in a.chunks], arrays[0].type)
        else:
            columns[name] = list(chain.from_iterable(map(column_values, parts)))
    return replace(
        pieces[0],
        columns=columns,
        positions=[position for piece in pieces for position in piece.positions],
        origins=[origin for piece in pieces for origin in piece.origins],
    )
