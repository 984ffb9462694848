"""The default build, beside its plain form on the same models and cores.

Ours is `mixexpl.build` whole: reading, starting the workers, loading the models, and writing.

The plain form is written on our own models. It damages a row at a time in fp32, through the
models' own `forward`. Like us it embeds each sentence once, and generates only the fill with a
cache. It gets every 20th row of the same build, and is not timed on reading, loading or writing.
MIXEXPL_DATA_DIR names local copies of the corpora.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import mixexpl
from benchmarks.speed.timing import Timing, timed
from perturb import Draft, Item, Mix, Operation, Perturber, Proposal
from perturb.mix import PAPER_WEIGHTS
from perturb.registry import resolve
from perturb.text.units import split

TITLE = "Default build on the real corpora"
EVERY = 20


def ours() -> Timing:
    with TemporaryDirectory() as out:
        seconds = timed(lambda: mixexpl.build(out), 0, "rows").seconds
        return Timing(len(mixexpl.load(out)), "rows", seconds)


def baseline() -> Timing:
    from mixexpl.building.pipeline import DEFAULT_LIMITS
    from mixexpl.building.selection import select
    from mixexpl.building.shards import plan_shards
    from mixexpl.building.sources import published_sources
    from mixexpl.building.workers import default_workers
    from mixexpl.recipe import Recipe

    sources = published_sources([], demo=False, data_dir=None, has_inputs=False, progress=False)
    groups, _ = select(sources, {source.name: DEFAULT_LIMITS for source in sources})
    tasks = plan_shards(groups, Path(), Recipe(), scratch=Path(), seed=0, variants=1)
    sample = [(task.corpus, item) for task in tasks for item in task.items][::EVERY]
    cores = default_workers(tasks, on_gpu=False)
    os.environ.update(OMP_NUM_THREADS="1", MIXEXPL_PRECISION="float32")
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        seconds = list(pool.map(_damage, [sample[core::cores] for core in range(cores)]))
    # The mean, as on all the rows no core would be left waiting for another.
    return Timing(len(sample), "rows", sum(seconds) / cores)


class _RowAtATime(Operation):
    def __init__(self, name: str) -> None:
        self._operation = resolve(name)
        vars(self).update(name=name, family=self._operation.family)

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        return self._operation.propose_batch([draft], [rng])[0]


def _damage(sample: Sequence[tuple[str, Item]]) -> float:
    """The seconds that one core takes over its share."""
    import torch

    from perturb.neural.infiller import Infiller
    from perturb.neural.retriever import Retriever

    corpora, row_of = defaultdict(list), {}
    for corpus, item in sample:
        corpora[corpus].append(item)
        for unit in split(item.text):
            row_of.setdefault(item.text[unit.start : unit.end], item.id)

    class PlainRetriever(Retriever):
        def embed(self, sentences: list[str]) -> torch.Tensor:
            rows = groupby(sentences, row_of.get)
            return torch.cat([Retriever.embed(self, list(row)) for _, row in rows])

    with (
        patch("perturb.neural.infiller.load_infiller", cache(partial(Infiller, plain=True))),
        patch("perturb.neural.retriever.load_retriever", cache(PlainRetriever)),
        patch("perturb.neural.retriever.pack"),
    ):
        Perturber(list(PAPER_WEIGHTS)).many(["Ice is cold. It floats.", "Das ist nicht wahr."])
        weights = {_RowAtATime(name): weight for name, weight in PAPER_WEIGHTS.items()}
        perturber = Perturber(Mix(weights=weights))
        return timed(lambda: [*map(perturber.many, corpora.values())], 0, "rows").seconds
