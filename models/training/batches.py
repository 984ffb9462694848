"""The order in which a run sees its examples. It depends on the seed and the step alone."""

import math
import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

Example = TypeVar("Example")

#: Rows are sorted by length within pools of this many steps, so that little is padding.
_POOL_STEPS = 50


class Piece(NamedTuple):
    """The part of a step that a model reads at once."""

    batch: Any
    #: 0 for a stand-in, which a process with no rows reads to keep in step with the others.
    rows: int
    #: Its share of the rows of the whole step.
    weight: float
    #: For dropout and other noise.
    seed: int


class Batches(Generic[Example]):
    """Every step of every epoch, made on demand by `collate(examples, step)`.

    `rows` are read at once. It has no bearing on which rows a step holds, so it may change when a
    run resumes.
    """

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

    def steps(self, batch_size: int) -> int:
        return math.ceil(len(self._examples) / batch_size) * self._epochs

    def deal(self, step: int, batch_size: int, process: int = 0, processes: int = 1) -> list[Piece]:
        """One process's pieces of a step. They get smaller only if too few would go round."""
        epoch, number = divmod(step, self.steps(batch_size) // self._epochs)
        examples = [self._examples[row] for row in self._plan(epoch, batch_size)[number]]
        size, pieces = min(self._rows, math.ceil(batch_size / processes)), []
        for start in range(process * size, len(examples), processes * size):
            own = examples[start : start + size]
            seed = zlib.crc32(f"{self._seed}/noise/{step}/{start}".encode())
            pieces.append(Piece(self._collate(own, step), len(own), len(own) / len(examples), seed))
        return pieces or [Piece(self._collate(examples[:1], step), 0, 0.0, 0)]

    def _plan_epoch(self, epoch: int, batch_size: int) -> list[list[int]]:
        rng = Random(f"{self._seed}/epoch/{epoch}")
        order = rng.sample(range(len(self._examples)), len(self._examples))
        size, steps = batch_size * _POOL_STEPS, []
        for start in range(0, len(order), size):
            pool = sorted(order[start : start + size], key=self._lengths.__getitem__)
            steps += [pool[n : n + batch_size] for n in range(0, len(pool), batch_size)]
        rng.shuffle(steps)
        return steps
