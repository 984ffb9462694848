"""Training pairs, from built corpora or from tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from random import Random
from typing import Any

from corpora.pairs import read_pairs
from corpora.tables.source import Source
from mixexpl.storage.manifest import read_manifest
from mixexpl.storage.store import read_shard
from models.eib.words import WORD, folded_words
from models.training.splits import read_splits
from perturb.text.units import split as split_units


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingPair:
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

    def cleaned(self) -> "TrainingPair":
        return replace(self, hypothesis=self.gold, recoverable=self.gold, noise=())


def sample_text(task_input: str, task_output: str) -> str:
    return f"{task_input.strip()} {task_output.strip()}".strip()


def read_training_pairs(
    data: Sequence[Source], validation: Sequence[Source], exclude: Sequence[Source]
) -> tuple[list[TrainingPair], list[TrainingPair], Counter[str]]:
    def is_empty(pair: TrainingPair) -> bool:
        return not (pair.hypothesis.strip() and pair.gold.strip())

    return read_splits(data, validation, exclude, read=read_rows, is_empty=is_empty)


def with_clean_pairs(pairs: list[TrainingPair], share: float, rng: Random) -> list[TrainingPair]:
    return pairs + [pair.cleaned() for pair in rng.sample(pairs, round(share * len(pairs)))]


def read_rows(source: Source) -> Iterator[tuple[str | None, TrainingPair]]:
    path = source.path
    if path.is_dir():
        for shard in read_manifest(path).shards:
            rows = read_shard(path, shard).to_pylist()
            yield from ((shard.split, _recorded_pair(row)) for row in rows)
        return
    table = read_pairs(source)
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
        texts = {"task_input": task_input, "task_output": task_output, "hypothesis": hypothesis}
        yield (
            table.table.split_at(row, split),
            TrainingPair(**texts, gold=gold, recoverable=gold, noise=None),
        )


def _recorded_pair(row: dict[str, Any]) -> TrainingPair:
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
    return TrainingPair(
        task_input=row["task_input"],
        task_output=row["task_output"],
        hypothesis=row["hypothesis"],
        gold=row["explanation"],
        recoverable=recoverable or row["explanation"],
        noise=noise,
    )


def _last_sentence_start(text: str) -> int:
    return max((unit.end for unit in split_units(text)[:-1]), default=0)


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
