"""Setting rows aside for validation, when the data marks none."""

import hashlib
from collections.abc import Iterable


def held_out_tenth(keys: Iterable[str], *, spared: Iterable[str] = ()) -> set[str]:
    """A tenth of the different keys, and at least one, chosen by hash and not by their order."""
    different = set(keys)
    free = sorted(
        different.difference(spared), key=lambda key: hashlib.sha256(key.encode()).digest()
    )
    return set(free[: max(1, round(len(different) / 10))])
