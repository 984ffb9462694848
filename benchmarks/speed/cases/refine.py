"""The bundled editor beside LLMLingua-2 on real answers, with one thread each.

Both load and warm up beforehand. LLMLingua-2 is timed on every fourth row.
"""

from collections.abc import Callable
from typing import Any

from benchmarks.editor.peers import answers, llmlingua
from benchmarks.speed.timing import Timing, timed

TITLE = "`refine`, real answers, one thread"
PEERS = True
COLUMNS = ("hypothesis", "task_input", "task_output")


def loaded() -> Any:
    import torch

    import models

    torch.set_num_threads(1)
    refiner = models.Refiner()
    refiner("Sure! Eis ist leicht. It is light.", "Why does ice float?")
    return refiner


def ours() -> Timing:
    refiner, rows = loaded(), answers()
    columns = [[row[name] for row in rows] for name in COLUMNS]
    return timed(lambda: refiner.many(*columns), len(rows), "rows")


def baseline() -> Timing:
    import torch

    torch.set_num_threads(1)
    shorten = llmlingua()
    return one_at_a_time(lambda row: shorten(row, 0.65))


def one_at_a_time(refine: Callable[[dict[str, Any]], object]) -> Timing:
    rows = answers()[::4]
    refine(rows[0])
    return timed(lambda: [refine(row) for row in rows], len(rows), "rows")
