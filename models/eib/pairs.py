"""Training pairs, from built corpora or from tables."""

from collections.abc import Iterator
from dataclasses import dataclass

from corpora.pairs import read_pairs
from corpora.tables.source import Source
from mixexpl.storage.manifest import read_manifest
from mixexpl.storage.store import read_shard
from models.training.splits import is_corpus

_COLUMNS = ["task_input", "task_output", "hypothesis", "explanation"]


@dataclass(frozen=True, slots=True)
class TrainingPair:
    task_input: str
    task_output: str
    hypothesis: str
    gold: str

    @property
    def sample(self) -> str:
        return sample_text(self.task_input, self.task_output)


def sample_text(task_input: str, task_output: str) -> str:
    return f"{task_input.strip()} {task_output.strip()}".strip()


def read_rows(source: Source) -> Iterator[tuple[str | None, TrainingPair]]:
    """Every row, with its split if it has one."""
    if is_corpus(source):
        for shard in read_manifest(source.path).shards:
            columns = read_shard(source.path, shard, _COLUMNS).to_pydict()
            for pair in map(TrainingPair, *(columns[name] for name in _COLUMNS)):
                yield shard.split, pair
        return
    table = read_pairs(source)
    blank = [""] * len(table)
    inputs, outputs = table.task_input or table.sample or blank, table.task_output or blank
    hypotheses, golds = table.require("hypothesis"), table.require("explanation")
    pairs = map(TrainingPair, inputs, outputs, hypotheses, golds)
    for row, (split, pair) in enumerate(zip(table.split or blank, pairs, strict=True)):
        yield table.table.split_at(row, split), pair
