"""Checks on files of predictions, made before any model is loaded."""

from collections import defaultdict, deque

from corpora.errors import DataError
from corpora.pairs import Pairs

_KEYS = {"explanation": "reference", "id": "id", "hypothesis": "hypothesis"}


def require_predictions(pairs: Pairs) -> list[str]:
    if not pairs:
        raise DataError(f"{pairs.table.name} has no rows.")
    return pairs.require("prediction")


def matching_predictions(other: Pairs, pairs: Pairs) -> list[str]:
    """Another system's predictions for the same rows, put in the order of `pairs`.

    Rows match by id and by reference, or without one by hypothesis, where both tables have them.
    Else they match by their order.
    """
    predictions = other.require("prediction")
    advice = "--against needs predictions for the same rows."
    if len(other) != len(pairs):
        raise DataError(
            f"{other.table.name} has {len(other):,} rows, but {pairs.table.name} has "
            f"{len(pairs):,}. {advice}"
        )
    shared = [field for field in _KEYS if getattr(pairs, field) and getattr(other, field)]
    if "hypothesis" in shared and any(pairs.explanation or ()):  # Their prompters may differ.
        shared.remove("hypothesis")
    waiting: dict[tuple[str, ...], deque[str]] = defaultdict(deque)
    for row, prediction in enumerate(predictions):
        waiting[_key(other, row, shared)].append(prediction)
    matched = []
    for row in range(len(pairs)):
        if not (found := waiting[_key(pairs, row, shared)]):
            same = " and ".join(_KEYS[field] for field in shared)
            raise DataError(
                f"{pairs.table.where(row)}: {other.table.name} has no row left with the same "
                f"{same}. {advice}"
            )
        matched.append(found.popleft())
    return matched


def _key(pairs: Pairs, row: int, fields: list[str]) -> tuple[str, ...]:
    return tuple(" ".join(getattr(pairs, field)[row].split()) for field in fields)
