"""What a refiner reads of each row, from lists of texts or from a table."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from corpora.pairs import read_pairs
from corpora.tables.given import given_texts, is_frame
from corpora.tables.source import Frame

#: Texts, or a DataFrame or a Dataset with the columns that `models refine` reads.
Hypotheses: TypeAlias = Iterable[str] | Frame


class Refinable(NamedTuple):
    hypotheses: list[str]
    task_inputs: list[str]
    task_outputs: list[str]


def refinable(
    hypotheses: Hypotheses,
    task_inputs: Iterable[str] | None,
    task_outputs: Iterable[str] | None,
    *,
    needs_hypothesis: bool = True,
) -> Refinable:
    """The arguments of a refiner's `many`. A side that is given wins over a frame's."""
    inputs = outputs = None
    if not is_frame(hypotheses):
        texts = given_texts(hypotheses, "hypotheses")
    elif needs_hypothesis:
        pairs = read_pairs(hypotheses)
        texts = pairs.require("hypothesis")
        inputs, outputs = pairs.task_input or pairs.sample, pairs.task_output
    else:
        from corpora.samples import read_samples  # It needs pydantic, which a GPU image may lack.

        found = read_samples(hypotheses)
        texts = found.hypothesis or [""] * len(found)
        inputs = [sample.task_input for sample in found.samples]
        outputs = [sample.task_output for sample in found.samples]
    count = len(texts)
    return Refinable(
        texts,
        given_texts(inputs if task_inputs is None else task_inputs, "task_inputs", count=count),
        given_texts(outputs if task_outputs is None else task_outputs, "task_outputs", count=count),
    )
