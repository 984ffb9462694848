"""Training pairs, from built corpora or from tables."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path
from random import Random
from typing import Any

from corpora.eib_release import locate
from corpora.errors import DataError
from corpora.pairs import read_pairs
from corpora.rows import SPLITS, match_key
from mixexpl.manifest import read_manifest
from mixexpl.store import read_shard
from models.eib.words import SENTENCE_END, WORD, folded_words


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair:
    task_input: str
    task_output: str
    hypothesis: str
    gold: str
    #: The gold without the sentences that the hypothesis has lost.
    recoverable: str
    #: Where the hypothesis has text to drop, or None if that isn't on record.
    noise: tuple[tuple[int, int], ...] | None

    @property
    def sample(self) -> str:
        return sample_text(self.task_input, self.task_output)

    def keep(self) -> list[bool]:
        """For each word of the hypothesis, whether it belongs."""
        if self.noise is None:
            return _keep_by_diff(folded_words(self.hypothesis), folded_words(self.gold))
        starts = (word.start(1) for word in WORD.finditer(self.hypothesis))
        return [not any(start <= at < end for start, end in self.noise) for at in starts]

    def cleaned(self) -> "Pair":
        return replace(self, hypothesis=self.gold, recoverable=self.gold, noise=())


def sample_text(task_input: str, task_output: str) -> str:
    return f"{task_input.strip()} {task_output.strip()}".strip()


def read_splits(
    data: Sequence[str | Path],
    validation: Sequence[str | Path],
    exclude: Sequence[str | Path],
    *,
    read: Callable[..., Iterator[tuple[str | None, Pair]]] | None = None,
    **reading: Any,
) -> tuple[list[Pair], list[Pair], Counter[str]]:
    """Train and validation pairs, and the rows left out by reason. Test rows are never read."""
    read = read or read_rows
    left_out: Counter[str] = Counter()
    rows = [row for name in data for row in read(name, **reading)]
    if validation:
        rows = [("train", pair) for split, pair in rows if split in ("train", None)]
        named = [row for name in validation for row in read(name, **reading)]
        rows += [("validation", pair) for split, pair in named if split in ("validation", None)]
    has_validation = any(split == "validation" for split, _ in rows)
    excluded = {key for name in exclude for key in _excluded_keys(name, **reading)}
    splits: dict[str | None, list[Pair]] = {"train": [], "validation": [], "test": []}
    for split, pair in rows:
        if split == "test":
            continue
        if not pair.hypothesis.strip() or not pair.gold.strip():
            left_out["empty"] += 1
        elif not excluded.isdisjoint(_keys(pair.gold, pair.task_input)):
            left_out[f"excluded from {split or 'train'}"] += 1
        elif has_validation:
            splits[split or "train"].append(pair)
        else:
            is_held_out = hashlib.sha256(match_key(pair.gold).encode()).digest()[0] < 26
            splits["validation" if is_held_out else "train"].append(pair)
    golds = {match_key(pair.gold) for pair in splits["validation"]}
    train = [pair for pair in splits["train"] if match_key(pair.gold) not in golds]
    left_out["gold also in validation"] = len(splits["train"]) - len(train)
    return train, splits["validation"], +left_out


def with_clean_pairs(pairs: list[Pair], share: float, rng: Random) -> list[Pair]:
    return pairs + [pair.cleaned() for pair in rng.sample(pairs, round(share * len(pairs)))]


def read_rows(name: str | Path, **reading: Any) -> Iterator[tuple[str | None, Pair]]:
    path = locate(name)
    if path.is_dir():
        for shard in read_manifest(path).shards:
            rows = [] if shard.split == "test" else read_shard(path, shard).to_pylist()
            yield from ((shard.split, _recorded_pair(row)) for row in rows)
        return
    table = read_pairs(path, **reading)
    blank = [""] * len(table)
    columns = zip(
        table.split or blank,
        table.task_input or table.sample or blank,
        table.task_output or blank,
        table.require("hypothesis"),
        table.require("explanation"),
        strict=True,
    )
    for row, (split, task_input, task_output, hypothesis, gold) in enumerate(columns):
        if split not in ("", *SPLITS):
            raise DataError(
                f"{table.table.where(row)}: {split!r} is not train, validation or test."
            )
        texts = {"task_input": task_input, "task_output": task_output, "hypothesis": hypothesis}
        yield split or None, Pair(**texts, gold=gold, recoverable=gold, noise=None)


def _recorded_pair(row: dict[str, Any]) -> Pair:
    edits = [edit for edit in row["edits"] if edit["operation"] != "shuffle"]
    noise = tuple(
        (span["start"], span["end"])
        for edit, span in zip(edits, row["noise_spans"], strict=True)
        # A changed word stays, for the generator to change back.
        if not edit["before"] or edit["operation"] == "replace-sentence"
    )
    recoverable = row["explanation"]
    for edit in edits:
        if edit["operation"] == "replace-sentence":
            head, _, tail = recoverable.partition(edit["before"])
            recoverable = (head.rstrip() + tail).strip()
        elif edit["operation"] == "cut-off":
            # Half a sentence is of no use either, so all of it goes.
            head, _, tail = recoverable.rpartition(edit["before"])
            recoverable = (head[: _last_sentence_start(head)] + tail).strip()
            noise += ((_last_sentence_start(row["hypothesis"]), len(row["hypothesis"])),)
    return Pair(
        task_input=row["task_input"],
        task_output=row["task_output"],
        hypothesis=row["hypothesis"],
        gold=row["explanation"],
        recoverable=recoverable or row["explanation"],
        noise=noise,
    )


def _last_sentence_start(text: str) -> int:
    return max((end.end() for end in SENTENCE_END.finditer(text.rstrip())), default=0)


def _keep_by_diff(words: list[str], gold: list[str]) -> list[bool]:
    """Keep what a diff matches, short swaps, and phrases that have only moved."""
    keep = [True] * len(words)
    changes = [
        c for c in SequenceMatcher(None, words, gold, False).get_opcodes() if c[0] != "equal"
    ]
    missing = [word for *_, start, end in changes for word in gold[start:end]]
    for _, start, end, gold_start, gold_end in changes:
        if end - start > 2 or not 0 < gold_end - gold_start <= 2:
            keep[start:end] = [False] * (end - start)
            for at, _, size in SequenceMatcher(
                None, words[start:end], missing, False
            ).get_matching_blocks():
                if size >= 4:
                    keep[start + at : start + at + size] = [True] * size
    return keep


def _keys(gold: str, task_input: str) -> set[str]:
    # The input alone stands for the sample, since corpora word one answer in different ways.
    return {match_key(gold), match_key(task_input)} - {""}


def _excluded_keys(name: str | Path, **reading: Any) -> set[str]:
    table = read_pairs(locate(name), **reading)
    golds = table.require("explanation")
    inputs = table.task_input or [""] * len(golds)
    return {key for row in zip(golds, inputs, strict=True) for key in _keys(*row)}
