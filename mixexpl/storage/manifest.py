"""The record of a build: its settings, its shards, and what became of every source row."""

import json
import re
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from corpora.rows import SPLITS
from mixexpl.errors import CorpusError

FORMAT_VERSION = 1
DEFAULT_FOLDER = Path("mixexpl-corpus")
MANIFEST = "manifest.json"
CARD = "README.md"
DATA = "data"
WORK = ".work"
PLAN = f"{WORK}/plan.json"
RECEIPTS = f"{WORK}/receipts"


@dataclass(frozen=True, kw_only=True)
class Shard:
    """One Parquet file, which holds rows of one corpus and one split."""

    file: str
    corpus: str
    split: str
    rows: int
    sha256: str

    def __post_init__(self) -> None:
        if not re.fullmatch(rf"{DATA}/\w[\w.-]*", self.file):
            raise ValueError(f"the shard {self.file!r} isn't a file in {DATA}/")
        if self.split not in SPLITS or not isinstance(self.rows, int):
            raise ValueError(f"the shard {self.file!r} has no known split or number of rows")


@dataclass(kw_only=True)
class Tally:
    """What became of one corpus."""

    source_rows: int = 0
    #: Source rows that gave no pair, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    #: Variants to which no operation applied, of source rows that did give a pair.
    missing_variants: int = 0
    #: How many pairs each operation changed.
    operations: Counter[str] = field(default_factory=Counter)
    #: Operations that were drawn and didn't apply, keyed "operation: reason".
    not_applied: Counter[str] = field(default_factory=Counter)

    def add(self, other: Self) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


@dataclass(kw_only=True)
class Manifest:
    """A whole build, or the part of one that a shard adds."""

    #: Everything that decides the rows: recipe, seed, limit, variants, sources, models, device.
    settings: dict[str, Any] = field(default_factory=dict)
    corpora: dict[str, Tally] = field(default_factory=dict)
    shards: list[Shard] = field(default_factory=list)
    finished: bool = False

    @property
    def rows(self) -> int:
        return sum(shard.rows for shard in self.shards)

    def count(self, corpus: str, split: str) -> int:
        return sum(s.rows for s in self.shards if (s.corpus, s.split) == (corpus, split))

    def add(self, part: Self) -> None:
        self.shards = sorted([*self.shards, *part.shards], key=lambda shard: shard.file)
        for name, tally in part.corpora.items():
            self.corpora.setdefault(name, Tally()).add(tally)

    def to_json(self) -> str:
        record = {
            "format_version": FORMAT_VERSION,
            "finished": self.finished,
            **self.settings,
            "corpora": {name: vars(tally) for name, tally in self.corpora.items()},
            "shards": [asdict(shard) for shard in self.shards],
        }
        return json.dumps(record, indent=2) + "\n"

    @classmethod
    def from_file(cls, path: Path) -> Self:
        try:
            record = json.loads(path.read_bytes())
            version = record.pop("format_version")
            if version > FORMAT_VERSION:
                raise CorpusError(
                    f"{path} has format version {version}, and this mixexpl reads up to "
                    f"{FORMAT_VERSION}. Upgrade mixexpl."
                )
            return cls(
                corpora={name: _tally(tally) for name, tally in record.pop("corpora").items()},
                shards=[Shard(**shard) for shard in record.pop("shards")],
                finished=record.pop("finished"),
                settings=record,
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise CorpusError(f"{path} is damaged, or not a mixexpl manifest: {error!r}") from error


def _tally(record: dict[str, Any]) -> Tally:
    counts: dict[str, Any] = {
        name: Counter(value) if isinstance(value, dict) else value for name, value in record.items()
    }
    return Tally(**counts)


def read_manifest(folder: Path, *, allow_unfinished: bool = False) -> Manifest:
    """The manifest of a build. That of an unfinished one lists the shards written so far."""
    manifest = _stored_manifest(folder, allow_unfinished=allow_unfinished)
    # In Hugging Face's cache every file, the manifest too, is a link into one other folder.
    homes = {folder.resolve() / DATA, (folder / MANIFEST).resolve().parent}
    for shard in manifest.shards:
        if (folder / shard.file).resolve().parent not in homes:
            raise CorpusError(
                f"{folder / shard.file} leads outside {folder}. Put the file itself there."
            )
    return manifest


def _stored_manifest(folder: Path, *, allow_unfinished: bool) -> Manifest:
    if (folder / MANIFEST).is_file():
        return Manifest.from_file(folder / MANIFEST)
    if not (folder / PLAN).is_file():
        raise CorpusError(
            f"{folder} holds no corpus. Make one with `mixexpl build --out {folder}`."
        )
    if not allow_unfinished:
        raise CorpusError(f"The build in {folder} is unfinished. Run its command again to resume.")
    manifest = Manifest.from_file(folder / PLAN)
    for receipt in sorted((folder / RECEIPTS).glob("*.json")):
        manifest.add(Manifest.from_file(receipt))
    return manifest
