"""The one reader of users' tables, for every command."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Unpack

import pyarrow as pa
import pyarrow.parquet as pq

from corpora.errors import DataError
from corpora.tables.delimited import read_delimited
from corpora.tables.json_table import read_json
from corpora.tables.source import HowToRead, Place, as_source
from corpora.tables.table import Table, refuse_duplicate_names

#: A table is read whole, so a file is refused past this size.
MAX_BYTES = 2 * 1024**3

_DELIMITED = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FENCED = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)
_SUFFIXES = (*_DELIMITED, *_JSON, ".parquet", *_WORKBOOKS)


def read_table(place: Place, *, expect: Collection[str] = (), **how: Unpack[HowToRead]) -> Table:
    """Read a table in the format that its extension names, or raise `DataError`.

    `expect` holds names of columns that may be there. They help to find the header, the separator
    and the sheet.
    """
    source = as_source(place, **how)
    path, suffix = source.path, source.path.suffix.lower()
    if not path.exists():
        raise DataError(f"{path} doesn't exist.")
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name a file in it.")
    if suffix not in _SUFFIXES:
        raise DataError(f"Can't read {path}: its name must end in one of {', '.join(_SUFFIXES)}.")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise DataError(
            f"{path} has {size:,} bytes, over the limit of {MAX_BYTES:,}. Split it into parts."
        )
    if suffix == ".parquet":
        return _read_parquet(path)
    if suffix in _WORKBOOKS:
        from corpora.tables.workbook import read_workbook

        return read_workbook(path, expect=expect, sheet=source.sheet)
    text = _read_text(path, source.encoding)
    if suffix in _JSON:
        return read_json(text, name=str(path), expect=expect, one_a_line=suffix != ".json")
    return read_delimited(text, name=str(path), expect=expect, usual=_DELIMITED[suffix])


def arrow_table(table: pa.Table, *, name: str) -> Table:
    refuse_duplicate_names(table.column_names, name)
    columns = dict(zip(table.column_names, table.columns, strict=True))
    return Table(name=name, columns=columns, positions=range(1, len(table) + 1))


def _read_parquet(path: Path) -> Table:
    with path.open("rb") as file:
        try:
            table = pq.ParquetFile(file).read()
            table.validate(full=True)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{path} is damaged, or isn't Parquet: {error}") from error
    return arrow_table(table, name=str(path))


def _read_text(path: Path, encoding: str) -> str:
    """The file's text with no byte-order mark, and with `\\n` for each line end."""
    advice = "Name its encoding with --encoding, such as cp1252 or utf-16, or save it as UTF-8."
    try:
        text = path.read_text(encoding=encoding)
    except LookupError as error:
        raise DataError(f"There is no text encoding {encoding!r}. {advice}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}: the text isn't {encoding}. {advice}") from error
    except UnicodeError as error:
        raise DataError(f"{path} isn't {encoding} ({error}). {advice}") from error
    if "\0" in text[:2]:
        raise DataError(f"{path}, line 1: the text isn't {encoding}. {advice}")
    text = text.lstrip("\ufeff")
    # A table copied from a chat comes in a Markdown fence. Its lines keep their numbers.
    return fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
