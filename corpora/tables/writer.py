"""Writing a table in the format that a file's extension names."""

import base64
import csv
import json
import logging
import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from corpora.errors import DataError
from corpora.tables.cells import cell_text
from corpora.tables.table import Column, column_values

log = logging.getLogger(__name__)

_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
_NUMBER = re.compile(r"\s*[+-](\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?%?\s*")


def write_table(columns: Mapping[str, Column], path: Path, *, suffix: str | None = None) -> None:
    """Write columns of equal length. `suffix` picks the format if `path` is a temporary name.

    To give a table back with more columns: `write_table({**table.columns, "new": cells}, path)`.
    """
    _WRITERS[output_suffix(path if suffix is None else path.with_suffix(suffix))](columns, path)


def output_suffix(path: Path) -> str:
    """The extension of `path` in lower case, or an error if no such table can be written."""
    if path.suffix.lower() not in _WRITERS:
        raise DataError(f"Can't write {path}: end its name in one of {', '.join(_WRITERS)}.")
    return path.suffix.lower()


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run this cell of a CSV file."""
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def _rows(columns: Mapping[str, Column]) -> Iterator[tuple[Any, ...]]:
    return zip(*map(column_values, columns.values()), strict=True)


def _jsonable(value: Any) -> Any:
    match value:
        case dict():
            return {key: _jsonable(item) for key, item in value.items()}
        case list() | tuple():
            return [_jsonable(item) for item in value]
        case float():
            return None if math.isnan(value) else value
        case None | str() | int():
            return value
        case bytes():
            return base64.b64encode(value).decode()
    return cell_text(value) or str(value)


def _flat(value: Any) -> str:
    """Any cell as text; a nested one as JSON."""
    if (text := cell_text(value)) is not None:
        return text
    plain = _jsonable(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _write_delimited(columns: Mapping[str, Column], path: Path, *, separator: str) -> None:
    marked = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for row in (tuple(columns), *_rows(columns)):
            cells = [_flat(value) for value in row]
            for index, cell in enumerate(cells):
                if is_formula(cell):
                    cells[index] = f"'{cell}"
                    marked += 1
            writer.writerow(cells)
    if marked:
        log.warning(
            "Put an apostrophe before %d cell(s) that a spreadsheet would run as a formula. "
            "For the exact text, write .jsonl or .parquet.",
            marked,
        )


def _json_records(columns: Mapping[str, Column]) -> Iterator[str]:
    for row in _rows(columns):
        yield json.dumps(_jsonable(dict(zip(columns, row, strict=True))), ensure_ascii=False)


def _write_json(columns: Mapping[str, Column], path: Path) -> None:
    path.write_text("[\n" + ",\n".join(_json_records(columns)) + "\n]\n", encoding="utf-8")


def _write_json_lines(columns: Mapping[str, Column], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{record}\n" for record in _json_records(columns))


def _write_parquet(columns: Mapping[str, Column], path: Path) -> None:
    pq.write_table(pa.table({name: _typed(name, cells) for name, cells in columns.items()}), path)


def _typed(name: str, cells: Column) -> pa.Array | pa.ChunkedArray:
    if isinstance(cells, pa.ChunkedArray | pa.Array):
        return cells
    try:
        array = pa.array(cells)
        # Arrow has types that Parquet lacks, such as that of an object with no keys.
        pq.write_table(pa.table({name: array[:0]}), pa.BufferOutputStream())
    except (pa.ArrowException, OverflowError, TypeError):
        log.warning("Wrote %r as text, because no one Parquet type holds all its values.", name)
        return pa.array([None if cell is None else _flat(cell) for cell in cells], pa.string())
    return array


_WRITERS: dict[str, Callable[[Mapping[str, Column], Path], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
