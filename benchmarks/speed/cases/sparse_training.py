"""The default preset's first epoch, which reads the text. Later epochs reuse its vectors."""

TITLE = "Sparse-IB training, default (frozen encoder)"


def ours():
    from benchmarks.speed.sparse_plain import time_our_training

    return time_our_training(200)


def baseline():
    from benchmarks.speed.sparse_plain import time_plain

    return time_plain(16, trains=True)
