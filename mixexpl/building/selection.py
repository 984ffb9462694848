"""Which source rows a build uses, and in which split. Every other row is counted under a reason."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from corpora.rows import SPLITS, SourceCorpus, SourceRow, Unusable
from mixexpl.storage.manifest import Tally
from perturb import Item
from perturb.text.identity import identity_keys, match_key
from perturb.text.units import MAX_CHARACTERS

#: The most rows to keep of each split.
Limits = Mapping[str, int]


@dataclass(slots=True)
class _KeyedRow:
    corpus: str
    split: str | None
    item: Item
    digest: str
    keys: list[bytes]


def select(
    sources: Sequence[SourceCorpus], limits: Mapping[str, Limits]
) -> tuple[dict[tuple[str, str], list[Item]], dict[str, Tally]]:
    """The rows of each (corpus, split) in file order, and the tally of each corpus so far."""
    tallies = {source.name: Tally(source_rows=len(source.records)) for source in sources}
    rows = [row for source in sources for row in _usable(source, tallies[source.name])]
    _assign_splits(rows)
    groups: dict[tuple[str, str], list[_KeyedRow]] = defaultdict(list)
    held_out: set[bytes] = set()
    for split in reversed(SPLITS):
        candidates = [row for row in rows if row.split == split]
        for row in candidates:
            if held_out.isdisjoint(row.keys):
                groups[row.corpus, split].append(row)
            else:
                tallies[row.corpus].skipped["duplicate-across-splits"] += 1
        held_out.update(key for row in candidates for key in row.keys)

    selected = {}
    for (corpus, split), group in groups.items():
        if (excess := len(group) - limits[corpus].get(split, len(group))) > 0:
            tallies[corpus].skipped["over-limit"] += excess
            order = range(len(group))
            lowest = heapq.nsmallest(len(group) - excess, order, key=lambda n: group[n].digest)
            group = [group[n] for n in sorted(lowest)]
        selected[corpus, split] = [row.item for row in group]
    return selected, tallies


def _usable(source: SourceCorpus, tally: Tally) -> list[_KeyedRow]:
    rows = []
    uses: Counter[str] = Counter()
    for record in source.records:
        if isinstance(record, Unusable):
            tally.skipped[record.reason] += 1
        elif reason := _flaw(record):
            tally.skipped[reason] += 1
        else:
            texts = record.task_input, record.task_output, record.explanation
            digest = hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]
            key = record.key or digest
            while uses[key]:  # The source uses this id, or has this very row, more than once.
                uses[key] += 1
                key = f"{key}~{uses[key]}"
            uses[key] = 1
            item = Item(record.explanation, f"{source.name}/{key}", *texts[:2])
            rows.append(_KeyedRow(source.name, record.split, item, digest, identity_keys(*texts)))
    return rows


def _flaw(record: SourceRow) -> str | None:
    if max(map(len, (record.explanation, record.task_input, record.task_output))) > MAX_CHARACTERS:
        return "too-long"
    return None if match_key(record.explanation) else "no-explanation"


def _assign_splits(rows: list[_KeyedRow]) -> None:
    """Give rows without a split one, 80 / 10 / 10, keeping together all that share a key."""
    if all(row.split for row in rows):
        return
    parents: dict[bytes, bytes] = {}

    def root(key: bytes) -> bytes:
        while (parent := parents.get(key, key)) != key:
            parents[key] = key = parents.get(parent, parent)
        return key

    for row in rows:
        low, high = sorted(root(key) for key in (row.keys[0], row.keys[-1]))
        parents[high] = low
    # A group that has a row with a split of its own follows it, the most held-out one first.
    given = {root(row.keys[0]): split for split in SPLITS for row in rows if row.split == split}
    # Else the hash of its sample decides, so that editing a gold moves no row.
    hashes: dict[bytes, bytes] = {}
    for row in rows:
        group = root(row.keys[0])
        hashes[group] = min(hashes.get(group, row.keys[-1]), row.keys[-1])
    for row in rows:
        group = root(row.keys[0])
        tenth = int.from_bytes(hashes[group]) % 10
        row.split = row.split or given.get(group) or SPLITS[max(0, tenth - 7)]
