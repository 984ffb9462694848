"""JSON Lines, and the layouts in which JSON holds a table."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from corpora.errors import DataError
from corpora.tables.cells import cell_text, count_expected, split_named
from corpora.tables.json_values import json_values
from corpora.tables.table import Column, Remarks, Table, batches, refuse_duplicate_names

#: Records that share few keys would otherwise fill the memory with missing cells.
MAX_CELLS = 200_000_000
#: With no more keys than this, a file that is read in chunks may have any number of records.
_FEW_KEYS = 1_000


def read_json(
    lines: Iterable[str],
    *,
    name: str,
    expect: Collection[str],
    one_a_line: bool,
    rows: int | None,
    remarks: Remarks,
) -> Iterator[Table]:
    """Read one JSON document or several in a row. With `one_a_line`, a lone object is a record."""
    values = json_values(iter(lines), name)
    if not (top := list(islice(values, 2))):
        raise DataError(f"{name} is empty.")
    if len(top) > 1 or (one_a_line and isinstance(top[0][1], dict)):
        return _tables(chain(top, values), name=name, unit="line", rows=rows)
    records = _records(top[0][1], name, expect, remarks)
    return _tables(enumerate(records, 1), name=name, unit="record", rows=rows)


def _records(document: Any, name: str, expect: Collection[str], remarks: Remarks) -> list[Any]:
    """The records of a whole document, whichever way it is laid out."""
    if isinstance(document, list):
        if document and _all_are(list, document):
            return _under_header(document[0], document[1:], name)
        return document
    if not isinstance(document, dict):
        raise DataError(f"{name} holds a single value. It needs a list of objects, one a row.")
    if isinstance(document.get("columns"), list) and _all_are(list, document.get("data")):
        _skip(document.keys() - {"columns", "data"}, name, remarks)
        return _under_header(document["columns"], document["data"], name)

    own = count_expected(document, expect)
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and any(isinstance(record, dict) for record in value)
    }
    fits = {
        key: count_expected({k for r in value if isinstance(r, dict) for k in r}, expect)
        for key, value in lists.items()
    }
    if lists and max(fits.values()) >= own:
        chosen = {key: lists[key] for key in lists if fits[key]} or lists
        if all(map(split_named, chosen)):  # Then so is every split, whatever it holds.
            chosen = {key: value for key, value in document.items() if split_named(key) and value}
        _skip(document.keys() - chosen.keys(), name, remarks)
        return _wrapped(chosen, name)
    parts = list(document.values())
    if parts and _all_are(list, parts):
        return _from_columns(document, name)
    if parts and _all_are(dict, parts):
        remarks.extras.append("the keys of its rows")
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


def _skip(keys: Collection[str], name: str, remarks: Remarks) -> None:
    if keys:
        remarks.extras.append(f"the key(s) {', '.join(map(repr, sorted(keys)))}")
        remarks.messages.append(f"{name}: skipped {remarks.extras[-1]}, beside the rows.")


def _wrapped(lists: dict[str, Any], name: str) -> list[Any]:
    """The records under one key, or under the name of each split."""
    for key, records in lists.items():
        if not isinstance(records, list):
            raise DataError(f"{name}: {key!r} must hold a list of objects, one a row.")
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict):
                raise _no_object(record, f"{name}, record {number} of {key!r}")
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


def _no_object(record: Any, where: str) -> DataError:
    found = "null" if record is None else "a list" if isinstance(record, list) else "a value"
    return DataError(
        f'{where}: a row must be an object, such as {{"explanation": "…"}}, and this is {found}. '
        "Mend it or remove it."
    )


def _tables(
    records: Iterable[tuple[int, Any]], *, name: str, unit: str, rows: int | None
) -> Iterator[Table]:
    keys: dict[str, None] = {}
    count = 0
    for batch in batches(records, rows):
        for position, record in batch:
            if not isinstance(record, dict):
                raise _no_object(record, f"{name}, {unit} {position}")
        keys.update(dict.fromkeys(key for _, record in batch for key in record))
        count += len(batch)
        if len(keys) * count > MAX_CELLS and (rows is None or len(keys) > _FEW_KEYS):
            raise DataError(
                f"{name} has {count:,} records with {len(keys):,} different keys, over the limit "
                f"of {MAX_CELLS:,} cells. Give the records the same keys, or split the file."
            )
        columns: dict[str, Column] = {key: [row.get(key) for _, row in batch] for key in keys}
        yield Table(name=name, columns=columns, positions=[at for at, _ in batch], unit=unit)
