"""The order in which a run sees its examples. It depends on the seed and the step alone."""

import math
import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

from torch.utils.data import Dataset

Example = TypeVar("Example")

#: Rows are sorted by length within pools of this many batches, so that little is padding.
_POOL_BATCHES = 50


class Piece(NamedTuple):
    """A batch, or the part of one that a process reads."""

    batch: Any
    #: 0 for a stand-in, which a process with no rows reads to keep in step with the others.
    rows: int
    #: Its share of the rows of the whole step.
    weight: float
    #: For dropout and other noise.
    seed: int


class Batches(Dataset, Generic[Example]):
    """Every batch of every epoch, made on demand by `collate(examples, batch_number)`."""

    def __init__(
        self,
        examples: Sequence[Example],
        lengths: Sequence[int],
        collate: Callable[[list[Example], int], Any] = lambda examples, _: tuple(examples),
        *,
        rows: int,
        epochs: int = 1,
        seed: int = 0,
    ) -> None:
        self._examples, self._lengths, self._collate = examples, lengths, collate
        self._rows, self._epochs, self._seed = rows, epochs, seed
        self._plan = lru_cache(maxsize=2)(self._plan_epoch)
        self.per_epoch = math.ceil(len(examples) / rows)

    def __len__(self) -> int:
        return self.per_epoch * self._epochs

    def __getitem__(self, index: int) -> dict[str, Any]:
        if index >= len(self):
            raise IndexError(index)
        examples = self._examples_of(index)
        return {"batch": self._collate(examples, index), "rows": len(examples)}

    def deal(self, step: range, process: int, processes: int) -> list[Piece]:
        """One process's part of a step's batches. They are split only if there are too few."""
        total = sum(len(self._examples_of(index)) for index in step)
        place, turn = divmod(process, len(step))
        sharers = len(range(turn, processes, len(step)))
        pieces = []
        for index in step[turn::processes]:
            examples = self._examples_of(index)
            own = examples[place::sharers]
            seed = zlib.crc32(f"{self._seed}/noise/{index}/{place}".encode())
            batch = self._collate(own or examples[:1], index)
            pieces.append(Piece(batch, len(own), len(own) / total, seed))
        return pieces

    def _examples_of(self, index: int) -> list[Example]:
        epoch, number = divmod(index, self.per_epoch)
        return [self._examples[row] for row in self._plan(epoch)[number]]

    def _plan_epoch(self, epoch: int) -> list[list[int]]:
        rng = Random(f"{self._seed}/epoch/{epoch}")
        order = rng.sample(range(len(self._examples)), len(self._examples))
        size, batches = self._rows * _POOL_BATCHES, []
        for start in range(0, len(order), size):
            pool = sorted(order[start : start + size], key=self._lengths.__getitem__)
            batches += [pool[n : n + self._rows] for n in range(0, len(pool), self._rows)]
        rng.shuffle(batches)
        return batches
