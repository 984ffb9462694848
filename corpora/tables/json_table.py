"""JSON Lines, and the layouts in which JSON holds a table."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from corpora.errors import DataError
from corpora.tables.cells import cell_text, count_expected, split_named
from corpora.tables.table import Column, Table, refuse_duplicate_names

#: Records that share few keys would otherwise fill the memory with missing cells.
MAX_CELLS = 200_000_000

_NOT_SPACE = re.compile(r"\S")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(text: str, *, name: str, expect: Collection[str], one_a_line: bool) -> Table:
    """Read one JSON document or several in a row. With `one_a_line`, a lone object is a record."""
    values, lines = _parse(text, name)
    if not values:
        raise DataError(f"{name} is empty.")
    if len(values) > 1 or (one_a_line and isinstance(values[0], dict)):
        return _records_table(values, lines, name=name, unit="line")
    records = _records(values[0], name, expect)
    if _SURROGATE_ESCAPE.search(text):
        for number, record in enumerate(records, 1):
            _refuse_surrogates(record, f"{name}, record {number}")
    return _records_table(records, range(1, len(records) + 1), name=name, unit="record")


def _parse(text: str, name: str) -> tuple[list[Any], list[int]]:
    """Each top-level value, and the line on which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    values, lines = [], []
    line, start, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            begun = f" in the value that starts on line {line}" if error.lineno > line else ""
            raise DataError(
                f"{name}, line {error.lineno}, column {error.colno}: not valid JSON{begun} "
                f"({error.msg.removesuffix(' at')})."
            ) from error
        except (ValueError, RecursionError) as error:
            raise DataError(f"{name}, in the value that starts on line {line}: {error}.") from error
        if isinstance(value, dict) and _SURROGATE_ESCAPE.search(text, start, end):
            _refuse_surrogates(value, f"{name}, in the value that starts on line {line}")
        values.append(value)
        lines.append(line)
    return values, lines


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key!r} twice")
    return record


def _refuse_surrogates(value: Any, where: str) -> None:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise DataError(
            f"{where}: {error.object[error.start]!a} is half of a character (a lone surrogate). "
            "Complete it or remove it."
        ) from error


def _records(document: Any, name: str, expect: Collection[str]) -> list[Any]:
    """The records of a whole document, whichever way it is laid out."""
    if isinstance(document, list):
        if document and _all_are(list, document):
            return _under_header(document[0], document[1:], name)
        return document
    if not isinstance(document, dict):
        raise DataError(f"{name} holds a single value. It needs a list of objects, one a row.")
    if isinstance(document.get("columns"), list) and _all_are(list, document.get("data")):
        return _under_header(document["columns"], document["data"], name)

    own = count_expected(document, expect)
    lists = {key: value for key, value in document.items() if value and _all_are(dict, value)}
    fitting = {key: value for key, value in lists.items() if count_expected(value[0], expect)}
    inner = max((count_expected(value[0], expect) for value in fitting.values()), default=0)
    if lists and inner >= own:
        return _wrapped(fitting or lists, name)
    parts = list(document.values())
    if parts and _all_are(list, parts):
        return _from_columns(document, name)
    if parts and _all_are(dict, parts):
        if own or all(key.isdigit() for key in parts[0]):
            labels = dict.fromkeys(label for part in parts for label in part)
            return [{key: part.get(label) for key, part in document.items()} for label in labels]
        return [
            record if count_expected(record, ["id"]) else {"id": key, **record}
            for key, record in document.items()
        ]
    return [document]


def _all_are(kind: type, values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)


def _wrapped(lists: dict[str, list[Any]], name: str) -> list[Any]:
    """The records under one key, or under the name of each split."""
    if all(map(split_named, lists)):
        return [
            record if count_expected(record, ["split"]) else {**record, "split": key}
            for key, records in lists.items()
            for record in records
        ]
    if len(lists) > 1:
        raise DataError(
            f"{name} has lists of records under {', '.join(map(repr, lists))}. "
            "Save the one to read as a file of its own."
        )
    return next(iter(lists.values()))


def _under_header(header: list[Any], rows: list[list[Any]], name: str) -> list[Any]:
    names = [cell_text(cell) or "" for cell in header]
    refuse_duplicate_names(names, name)
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise DataError(
                f"{name}, record {number}: {len(row)} value(s) for {len(names)} column(s)."
            )
    return [dict(zip(names, row, strict=True)) for row in rows]


def _from_columns(columns: dict[str, list[Any]], name: str) -> list[Any]:
    if len({len(cells) for cells in columns.values()}) > 1:
        lengths = ", ".join(f"{key!r} has {len(cells)}" for key, cells in columns.items())
        raise DataError(f"{name} has columns of different lengths: {lengths}.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _records_table(records: list[Any], positions: Sequence[int], *, name: str, unit: str) -> Table:
    for position, record in zip(positions, records, strict=True):
        if not isinstance(record, dict):
            raise DataError(
                f"{name}, {unit} {position}: a row must be an object, "
                'such as {"explanation": "…"}.'
            )
    keys = dict.fromkeys(key for record in records for key in record)
    if len(keys) * len(records) > MAX_CELLS:
        raise DataError(
            f"{name} has {len(records):,} records with {len(keys):,} different keys, over the "
            f"limit of {MAX_CELLS:,} cells. Give the records the same keys, or split the file."
        )
    columns: dict[str, Column] = {key: [record.get(key) for record in records] for key in keys}
    return Table(name=name, columns=columns, positions=positions, unit=unit)
