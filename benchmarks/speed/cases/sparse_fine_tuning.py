"""Both sides train two encoders."""

from benchmarks.speed.cases.sparse_training import baseline

__all__ = ["baseline", "ours"]
TITLE = "Sparse-IB training, `--fine-tune`"


def ours():
    from benchmarks.speed.sparse_plain import time_our_training

    return time_our_training(33, fine_tunes=True, batch_size=16)
