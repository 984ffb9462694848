"""The JSON values in a text, one after another, with only a block of the text in memory."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from corpora.errors import DataError
from corpora.tables import opening

#: Of lists and objects inside one another. Parquet can't be read back much deeper.
MAX_DEPTH = 40

_BLOCK_CHARACTERS = 1 << 16
_NOT_SPACE = re.compile(r"\S")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_TOO_DEEP = f"lists and objects are nested more than {MAX_DEPTH} deep"


def json_values(lines: Iterator[str], name: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value, after the line on which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    # `text` holds whole lines, and `start`, which is on `line`, is where its last value began.
    text, line, start, end = "", 1, 0, 0
    while True:
        unfinished = None
        while found := _NOT_SPACE.search(text, end):
            line += text.count("\n", start, found.start())
            start = found.start()
            try:
                value, end = decoder.raw_decode(text, start)
                if text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH:
                    _refuse_deep(value)
            except json.JSONDecodeError as error:
                unfinished = _invalid(error, name, line, text.count("\n", start, error.pos))
                if _NOT_SPACE.search(text, error.pos):
                    raise unfinished from error
                break
            except (ValueError, RecursionError) as error:
                cause = _TOO_DEEP if isinstance(error, RecursionError) else error
                raise DataError(f"{_in_value(name, line)}: {cause}.") from error
            if _SURROGATE_ESCAPE.search(text, start, end):
                _refuse_surrogates(value, name, line)
            yield line, value
        # Keep the lines of a value that goes on, and read a multiple of them, to stay linear.
        kept = text.rfind("\n", 0, start) + 1 if unfinished else len(text)
        line += text.count("\n", start, kept)
        text, start = text[kept:], max(0, start - kept)
        if len(text) > opening.MAX_BYTES:
            raise opening.too_large(_in_value(name, line))
        wanted = min(max(_BLOCK_CHARACTERS, 7 * len(text)), opening.MAX_BYTES - len(text) + 1)
        if not (more := _block(lines, wanted)):
            if unfinished:
                raise unfinished
            return
        text, end = text + more, start


def _block(lines: Iterator[str], characters: int) -> str:
    taken = []
    for line in lines:
        taken.append(line)
        if (characters := characters - len(line)) <= 0:
            break
    return "".join(taken)


def _in_value(name: str, line: int) -> str:
    return f"{name}, in the value that starts on line {line}"


def _invalid(error: json.JSONDecodeError, name: str, line: int, lines_on: int) -> DataError:
    begun = f" in the value that starts on line {line}" if lines_on else ""
    return DataError(
        f"{name}, line {line + lines_on}, column {error.colno}: not valid JSON{begun} "
        f"({error.msg.removesuffix(' at')})."
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key!r} twice")
    return record


def _refuse_deep(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise ValueError(_TOO_DEEP)


def _refuse_surrogates(value: Any, name: str, line: int) -> None:
    is_list = isinstance(value, list)
    for number, record in enumerate(value if is_list else [value], 1):
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            where = f"{name}, record {number}" if is_list else _in_value(name, line)
            raise DataError(
                f"{where}: {error.object[error.start]!a} is half of a character (a lone "
                "surrogate). Complete it or remove it."
            ) from error
