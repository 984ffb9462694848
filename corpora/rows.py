"""What every reader of explanations gives."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceRow:
    """One sample with its gold explanation."""

    task_input: str
    task_output: str
    explanation: str
    #: One of `SPLITS`, or None where the source has no splits.
    split: str | None
    #: The source's own id for the row, if it has one.
    key: str = ""


@dataclass(frozen=True)
class Unusable:
    """A record that can't become a row."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class SourceCorpus:
    """A corpus as read: each of its records, usable or not."""

    name: str
    records: list[SourceRow | Unusable]
    #: The SHA-256 of each file, by name.
    fingerprints: dict[str, str]
    credit: str
    licence: str


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
