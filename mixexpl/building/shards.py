"""The unit of work: one shard, made from nothing but its task, the same wherever it runs."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from corpora.rows import file_sha256
from mixexpl.recipe import Recipe
from mixexpl.storage.files import atomic
from mixexpl.storage.manifest import DATA, RECEIPTS, Manifest, Shard, Tally
from mixexpl.storage.store import ROW_GROUP_ROWS, SCHEMA
from perturb import Item, Perturber, Result


@dataclass(frozen=True, kw_only=True)
class ShardTask:
    folder: Path
    #: This run's own folder for unfinished files. Once it is gone, the task can write nothing.
    scratch: Path
    name: str
    corpus: str
    split: str
    items: list[Item]
    recipe: Recipe
    seed: int
    variants: int

    @property
    def receipt(self) -> Path:
        return self.folder / RECEIPTS / f"{self.name}.json"

    @property
    def size(self) -> int:
        """Roughly in proportion to the time that it takes."""
        return sum(len(item.text) + 100 for item in self.items)

    def is_done(self) -> bool:
        """Whether an earlier run finished this shard, and its file is still whole."""
        return self.receipt.is_file() and all(
            (self.folder / shard.file).is_file()
            and file_sha256(self.folder / shard.file) == shard.sha256
            for shard in Manifest.from_file(self.receipt).shards
        )


def plan_shards(
    groups: Mapping[tuple[str, str], list[Item]],
    folder: Path,
    recipe: Recipe,
    *,
    scratch: Path,
    seed: int,
    variants: int,
) -> list[ShardTask]:
    """Cut each corpus and split evenly, so that no shard is short of donors."""
    tasks = []
    numbers: Counter[str] = Counter()
    for (corpus, split), items in sorted(groups.items()):
        count = math.ceil(len(items) / recipe.shard_rows)
        for part in range(count):
            tasks.append(
                ShardTask(
                    folder=folder,
                    scratch=scratch,
                    name=f"{split}-{numbers[split]:05d}",
                    corpus=corpus,
                    split=split,
                    items=items[len(items) * part // count : len(items) * (part + 1) // count],
                    recipe=recipe,
                    seed=seed,
                    variants=variants,
                )
            )
            numbers[split] += 1
    return tasks


def build_shard(task: ShardTask) -> int:
    """Write the shard, then its receipt. Returns the number of source rows."""
    # A worker that was given up for dead may still be writing the same shard.
    with TemporaryDirectory(dir=task.scratch) as scratch:
        _write_shard(task, Path(scratch))
    return len(task.items)


def _write_shard(task: ShardTask, scratch: Path) -> None:
    tally = Tally()
    pairs: Counter[str] = Counter()
    file = f"{DATA}/{task.name}.parquet"
    rounds = Perturber(task.recipe.mix(), seed=task.seed).variants(task.items)
    with (
        _one_thread(needed=bool(task.recipe.models)),
        atomic(task.folder / file, scratch=scratch) as temporary,
        pq.ParquetWriter(temporary, SCHEMA, compression="zstd") as writer,
    ):
        for variant, results in enumerate(islice(rounds, task.variants)):
            rows = []
            for item, result in zip(task.items, results, strict=True):
                tally.operations.update(dict.fromkeys(result.operations, 1))
                tally.not_applied.update(f"{name}: {why}" for name, why in result.skipped.items())
                if result.edits:
                    pairs[item.id] += 1
                    rows.append(_row(task.corpus, item, variant, result))
            if rows:
                writer.write_table(pa.Table.from_pylist(rows, SCHEMA), ROW_GROUP_ROWS)

    tally.skipped += Counter({"no-operation": len(task.items) - len(pairs)})
    tally.missing_variants = len(pairs) * task.variants - pairs.total()
    receipt = Manifest(corpora={task.corpus: tally})
    if pairs:
        sha256 = file_sha256(task.folder / file)
        receipt.shards = [
            Shard(
                file=file, corpus=task.corpus, split=task.split, rows=pairs.total(), sha256=sha256
            )
        ]
    else:
        (task.folder / file).unlink()  # `datasets` refuses a file with no rows.
    with atomic(task.receipt, scratch=scratch) as temporary:
        temporary.write_text(receipt.to_json())


def _row(corpus: str, item: Item, variant: int, result: Result) -> dict[str, Any]:
    return {
        "id": f"{item.id}#{variant}",
        "source_id": item.id,
        "corpus": corpus,
        "task_input": item.task_input,
        "task_output": item.task_output,
        "explanation": item.text,
        "hypothesis": result.text,
        "operations": result.operations,
        "edits": [(e.operation, e.start, e.end, e.before, e.after) for e in result.edits],
        "noise_spans": [(span.operation, span.start, span.end) for span in result.noise_spans],
    }


@contextmanager
def _one_thread(*, needed: bool) -> Iterator[None]:
    """Sums round differently on more threads, which would tie the rows to the worker count."""
    if not needed:
        yield
        return
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
