"""The operations by name, the order in which they run, and loading a user's own."""

import importlib
import runpy
from collections.abc import Iterable

from perturb.errors import PerturbError
from perturb.operation import Operation
from perturb.operations.antonym import Antonym
from perturb.operations.chatter import Echo, Loop, Ramble
from perturb.operations.infill import Infill
from perturb.operations.negate import Negate
from perturb.operations.padding import Announcement, ClosingSummary, Opener, SignOff
from perturb.operations.repeat import RepeatNgram, RepeatSentence
from perturb.operations.replace import ReplaceSentence
from perturb.operations.retrieve import Retrieve
from perturb.operations.shuffle import Shuffle
from perturb.operations.surface import CutOff, Lowercase

#: In running order. A user's operations run just before `cut-off`.
OPERATIONS: dict[str, type[Operation]] = {
    operation.name: operation
    for operation in (
        Shuffle,
        ReplaceSentence,
        Antonym,
        Negate,
        Infill,
        RepeatNgram,
        RepeatSentence,
        Retrieve,
        Echo,
        Loop,
        Ramble,
        Announcement,
        Opener,
        ClosingSummary,
        SignOff,
        CutOff,
        Lowercase,
    )
}


def resolve(reference: str | Operation) -> Operation:
    """An operation from its name, from `file.py:Class`, or from `package.module:Class`."""
    if isinstance(reference, Operation):
        return reference
    if reference in OPERATIONS:
        return OPERATIONS[reference]()
    if not isinstance(reference, str) or ":" not in reference:
        raise PerturbError(
            f"There is no operation {reference!r}. Choose from {', '.join(OPERATIONS)}, "
            "or name your own as file.py:Class."
        )
    home, _, name = reference.rpartition(":")
    try:
        names = (
            runpy.run_path(home) if home.endswith(".py") else vars(importlib.import_module(home))
        )
        operation = names[name]()
    except Exception as error:
        raise PerturbError(f"Couldn't load the operation {reference}: {error!r}") from error
    if not isinstance(operation, Operation):
        raise PerturbError(f"{reference} must be a subclass of perturb.Operation.")
    if operation.name in OPERATIONS:
        raise PerturbError(f"{reference} has the name of the built-in {operation.name}. Rename it.")
    return operation


def in_running_order(operations: Iterable[Operation]) -> list[Operation]:
    ranks = {name: float(rank) for rank, name in enumerate(OPERATIONS)}
    own = ranks[CutOff.name] - 0.5
    return sorted(operations, key=lambda each: (ranks.get(each.name, own), each.name))
