"""A call for each row, with the model loaded, on the rows and against the baseline of `refine`."""

from benchmarks.speed.cases.refine import COLUMNS, baseline, loaded, one_at_a_time
from benchmarks.speed.timing import Timing

__all__ = ["baseline", "ours"]
TITLE = "`refine`, one row a call, one thread"
PEERS = True


def ours() -> Timing:
    refiner = loaded()
    return one_at_a_time(lambda row: refiner(*(row[name] for name in COLUMNS)))
