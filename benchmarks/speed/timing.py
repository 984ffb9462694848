"""One side of one case. This module needs nothing but Python, as the peers' environment runs it."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib import import_module


@dataclass(frozen=True)
class Timing:
    count: int
    unit: str
    seconds: float

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    def __str__(self) -> str:
        return f"{float(f'{self.rate:.3g}'):,g} {self.unit}/s"


def timed(work: Callable[[], object], count: int, unit: str) -> Timing:
    start = time.perf_counter()
    work()
    return Timing(count, unit, time.perf_counter() - start)


if __name__ == "__main__":
    case, side = sys.argv[1:]
    timing = getattr(import_module(f"benchmarks.speed.cases.{case}"), side)()
    print(f"\n{json.dumps(asdict(timing))}")
