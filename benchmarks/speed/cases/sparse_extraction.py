"""From raw text to a label and a rationale, with the model loaded."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import timed

TITLE = "Sparse-IB extraction"


def ours():
    import models
    from benchmarks.speed import sparse_plain as plain

    with TemporaryDirectory() as folder:
        plain.train_ours(plain.reviews(4), Path(folder))
        extractor = models.Extractor(Path(folder, "model"))
    rows = plain.reviews(100)
    texts = list(map(plain.text, rows))
    return timed(lambda: extractor.many(texts), plain.token_count(rows), plain.UNIT)


def baseline():
    from benchmarks.speed.sparse_plain import time_plain

    return time_plain(32, trains=False)
