"""Text in, edits out. Models load on first use, so this import is light."""

from perturb.donors import Item
from perturb.draft import Draft, Sentence
from perturb.engine import Perturber, Result
from perturb.errors import PerturbError
from perturb.mix import Mix
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip, Span, replay, undo

__all__ = [
    "Draft",
    "Edit",
    "Item",
    "Mix",
    "Operation",
    "PerturbError",
    "Perturber",
    "Proposal",
    "Result",
    "Sentence",
    "Skip",
    "Span",
    "replay",
    "undo",
]
