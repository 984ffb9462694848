"""Checking a built corpus against its manifest and the promises of the format."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from corpora.rows import file_sha256
from mixexpl.errors import CorpusError
from mixexpl.storage.manifest import DATA, DEFAULT_FOLDER, Manifest, Shard, read_manifest
from mixexpl.storage.store import SCHEMA, open_shard
from perturb.promises import PROMISES, broken_promise
from perturb.text.edits import Edit, Span, noise_spans, replay, undo
from perturb.text.identity import identity_keys


@dataclass(frozen=True)
class Problem:
    #: A row's id, a file, or a corpus.
    where: str
    check: str
    message: str


@dataclass
class Report:
    rows: int = 0
    problems: list[Problem] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems


def verify(folder: str | Path = DEFAULT_FOLDER) -> Report:
    """Check every shard and row. A folder with no finished build raises `CorpusError`."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    report, ledger = Report(), _Ledger()
    listed = {folder / shard.file for shard in manifest.shards}
    for path in sorted(set(folder.glob(f"{DATA}/[!.]*")) - listed):
        report.problems.append(Problem(f"{DATA}/{path.name}", "stray-file", "not in the manifest"))
    for shard in manifest.shards:
        path = folder / shard.file
        if path.is_file() and file_sha256(path) != shard.sha256:
            report.problems.append(Problem(shard.file, "checksum", "differs from the manifest's"))
        try:
            for row in _rows(folder, shard):
                report.rows += 1
                found = [*_check_row(row), *ledger.enter(row, shard.split)]
                report.problems += [Problem(str(row["id"]), *problem) for problem in found]
        except CorpusError as error:
            report.problems.append(Problem(shard.file, "unreadable", str(error)))
    report.problems += ledger.balance(manifest)
    return report


def _rows(folder: Path, shard: Shard) -> Iterator[dict[str, Any]]:
    with open_shard(folder, shard) as file:
        if missing := [name for name in SCHEMA.names if name not in file.schema_arrow.names]:
            raise CorpusError(f"it has no column {missing[0]!r}")
        for batch in file.iter_batches(batch_size=1_000, columns=SCHEMA.names):
            yield from batch.to_pylist()


def _check_row(row: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if None in row.values():
        yield "missing-value", "a column is null"
        return
    gold, hypothesis = row["explanation"], row["hypothesis"]
    try:
        edits = [Edit(**edit) for edit in row["edits"]]
        if replay(gold, edits) != hypothesis or undo(hypothesis, edits) != gold:
            raise ValueError("they give another text")
        spans = [Span(**span) for span in row["noise_spans"]]
    except (ValueError, TypeError) as error:
        yield "replay", f"the edits don't lead from the explanation to the hypothesis: {error}"
        return
    if broken := broken_promise(gold, edits):
        yield broken, PROMISES[broken]
    # An operation may make several edits, and may run twice in a row.
    made = [name for name, _ in groupby(edit.operation for edit in edits)]
    if made != [name for name, _ in groupby(row["operations"])]:
        yield "operations", "`operations` doesn't list those of the edits"
    if spans != noise_spans(edits):
        yield "noise-spans", "`noise_spans` is not where the edits wrote"


class _Ledger:
    """What takes more than one row to check: ids, leaks and counts."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._first_seen: dict[bytes, tuple[str, str]] = {}
        self._source_ids: dict[str, set[str]] = defaultdict(set)
        self._rows: Counter[str] = Counter()

    def enter(self, row: dict[str, Any], split: str) -> Iterator[tuple[str, str]]:
        if row["id"] in self._ids:
            yield "duplicate-id", "another row has this id"
        self._ids.add(row["id"])
        self._source_ids[row["corpus"]].add(row["source_id"])
        self._rows[row["corpus"]] += 1
        texts = (row[name] or "" for name in ("task_input", "task_output", "explanation"))
        for key in identity_keys(*texts):
            other_split, other_id = self._first_seen.setdefault(key, (split, row["id"]))
            if other_split != split:
                yield (
                    "leak",
                    f"is in {split}, and shares a sample or gold with {other_id} in {other_split}",
                )
                break

    def balance(self, manifest: Manifest) -> Iterator[Problem]:
        for name, tally in manifest.corpora.items():
            built, skipped = len(self._source_ids[name]), tally.skipped.total()
            if built + skipped != tally.source_rows:
                message = (
                    f"of {tally.source_rows} source rows, {built} are here and {skipped} skipped"
                )
                yield Problem(name, "unaccounted-rows", message)
            listed = sum(shard.rows for shard in manifest.shards if shard.corpus == name)
            if listed != self._rows[name]:
                message = f"the manifest lists {listed} rows, and there are {self._rows[name]}"
                yield Problem(name, "row-count", message)
