"""A call for each row, with the model loaded, on the rows and against the baseline of `refine`."""

import models
from benchmarks.speed.cases.refine import baseline, model_folder, one_at_a_time
from benchmarks.speed.timing import Timing

__all__ = ["baseline", "ours"]
TITLE = "`refine`, one row, model loaded"


def ours() -> Timing:
    return one_at_a_time(models.Refiner(model_folder()))
