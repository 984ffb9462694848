"""Sorting rows into train and validation, so that no held-out text is trained on."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from corpora.errors import DataError
from corpora.pairs import read_pairs
from corpora.tables.source import Source
from mixexpl.storage.manifest import MANIFEST, read_manifest
from mixexpl.storage.store import read_shard
from perturb.text.identity import match_key


class GoldRow(Protocol):
    @property
    def gold(self) -> str: ...

    @property
    def task_input(self) -> str:
        """It alone stands for the sample, since corpora word one answer in different ways."""


Row = TypeVar("Row", bound=GoldRow)
_CHOSEN_TEST = "test, to validate on"


def is_corpus(source: Source) -> bool:
    return (source.path / MANIFEST).is_file()


def read_splits(
    data: Sequence[Source],
    validation: Sequence[Source],
    exclude: Sequence[Source],
    *,
    read: Callable[[Source], Iterable[tuple[str | None, Row]]],
    is_empty: Callable[[Row], bool] = lambda row: not row.gold.strip(),
) -> tuple[list[Row], list[Row], Counter[str]]:
    """Train and validation rows, and the rows left out by reason.

    `read` gives every row of a source, test rows too, with its split or None. No test gold is kept,
    nor a test sample that comes through another source: within one, its own splits hold.
    """
    rows: list[tuple[Source, str, Row]] = []
    test_golds: set[str] = set()
    test_samples: dict[str, set[int]] = defaultdict(set)
    # Test rows that the user chose to validate on, though `data` may hold them too.
    chosen: set[int] = set()
    for source, validates, split, row in _marked_rows(data, validation, read):
        if split == _CHOSEN_TEST:
            chosen.add(id(source))
            split = "validation"
        if split == "test":
            test_golds.add(match_key(row.gold))
            test_samples[match_key(row.task_input)].add(id(source))
        elif not validation or validates == (split == "validation"):
            rows.append((source, split, row))
    if test_golds and not rows:
        raise DataError("Every row is in the test split, by its column or by its file's name.")
    test_samples.pop("", None)
    excluded = {match_key(text) for source in exclude for text in _golds_and_inputs(source)} - {""}

    left_out: Counter[str] = Counter()
    kept: dict[str, list[tuple[str, Row]]] = {"train": [], "validation": []}
    for source, split, row in rows:
        gold, sample = match_key(row.gold), match_key(row.task_input)
        is_tested = (gold and gold in test_golds) or test_samples.get(sample, set()) - {id(source)}
        if is_empty(row):
            left_out["empty"] += 1
        elif gold in excluded or sample in excluded:
            left_out[f"excluded from {split}"] += 1
        elif is_tested and id(source) not in chosen:
            left_out["gold or sample also in test"] += 1
        else:
            kept[split].append((gold, row))
    if any(split == "validation" for _, split, _ in rows):
        held = {gold for gold, _ in kept["validation"]}
        left_out["gold also in validation"] = sum(gold in held for gold, _ in kept["train"])
    else:
        held = held_out_tenth(gold for gold, _ in kept["train"])
        kept["validation"] = [(gold, row) for gold, row in kept["train"] if gold in held]
    train = [row for gold, row in kept["train"] if gold not in held]
    return train, [row for _, row in kept["validation"]], +left_out


def held_out_tenth(keys: Iterable[str], *, spared: Iterable[str] = ()) -> set[str]:
    """A tenth of the different keys, and at least one, chosen by hash and not by their order."""
    different = set(keys)
    free = sorted(
        different.difference(spared), key=lambda key: hashlib.sha256(key.encode()).digest()
    )
    return set(free[: max(1, round(len(different) / 10))])


def _marked_rows(
    data: Sequence[Source],
    validation: Sequence[Source],
    read: Callable[[Source], Iterable[tuple[str | None, Row]]],
) -> Iterator[tuple[Source, bool, str, Row]]:
    """Each row's source, whether that was named for validation, its split, and the row.

    `--data dev.csv` alone is trained on, and `--validation test.csv` is validated on.
    """
    given = [(source, split or "train", row) for source in data for split, row in read(source)]
    has_train = any(split == "train" for _, split, _ in given)
    for source, split, row in given:
        yield source, False, split if has_train or split == "test" else "train", row
    for source in validation:
        own = list(read(source))
        marks = {mark for mark, _ in own}
        whole = _CHOSEN_TEST if marks == {"test"} else "validation"
        for mark, row in own:
            yield source, True, whole if len(marks) == 1 or not mark else mark, row


def _golds_and_inputs(source: Source) -> Iterable[str]:
    """Of every row, whatever its split."""
    if is_corpus(source):
        for shard in read_manifest(source.path).shards:
            for column in read_shard(source.path, shard, ["explanation", "task_input"]).columns:
                yield from column.to_pylist()
    else:
        table = read_pairs(source)
        inputs = table.task_input or table.sample or []
        yield from inputs
        yield from table.explanation or ([] if inputs else table.require("explanation"))
