"""When two texts, or two lists of rows, count as the same."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable

_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


def match_key(text: str) -> str:
    """Case-folded letters and digits: texts with the same key count as the same text."""
    return _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFKC", text).casefold())


def identity_keys(task_input: str, task_output: str, explanation: str) -> list[bytes]:
    """Short keys of a row's gold and of its sample. Rows that share one belong in one split."""
    keys = [f"gold {match_key(explanation)}"]
    if sample := match_key(task_input):  # A label alone is no sample.
        keys.append(f"sample {sample}{match_key(task_output)}")
    return [hashlib.blake2b(key.encode(), digest_size=12).digest() for key in keys]


def digest(records: Iterable[object]) -> str:
    """The SHA-256 of plain values and dataclasses. No name of a class or a field enters it."""
    encode, hashed = json.JSONEncoder(default=_fields).encode, hashlib.sha256()
    for record in records:
        hashed.update(f"{encode(record)}\n".encode())
    return hashed.hexdigest()


def _fields(record: object) -> list[object]:
    return [getattr(record, name) for name in record.__dataclass_fields__]  # type: ignore[attr-defined]
