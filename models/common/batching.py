"""Batches of rows of about one length, so that little is padding."""

from collections.abc import Iterator, Sequence


def by_token_count(
    lengths: Sequence[int], *, tokens: int, max_rows: int | None = None
) -> Iterator[list[int]]:
    """Indices into `lengths`, longest first, in batches that hold at most `tokens` once padded.

    A row that is longer than that gets a batch of its own.
    """
    order = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    start = 0
    while start < len(order):
        size = max(1, min(tokens // max(1, lengths[order[start]]), max_rows or len(order)))
        yield order[start : start + size]
        start += size
