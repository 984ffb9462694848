"""Telling the user how many rows a run has, and why the others were left out."""

from collections.abc import Mapping

from corpora.errors import DataError
from mixexpl.terminal import say


def announce(train: int, validation: int, noun: str, left_out: Mapping[str, int]) -> None:
    say(f"{train:,} train and {validation:,} validation {noun}.")
    for reason, count in left_out.items():
        say(f"Left out {count:,}: {reason}.")


def none_left(split: str, noun: str, left_out: Mapping[str, int]) -> DataError:
    reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.items())
    return DataError(
        f"There are no {split} {noun} (left out: {reasons or 'none'}). "
        f"Give more rows, or name validation {noun} with --validation."
    )
