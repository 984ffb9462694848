"""The test rows that every system is given, and Supervised's training rows."""

from random import Random

from corpora.samples import Samples, read_samples

Columns = dict[str, list[str]]


def chosen(count: int, size: int) -> list[int]:
    """One fixed random sample. A smaller one is the start of a larger."""
    return Random(0).sample(range(count), count)[:size]


def columns(found: Samples, size: int | None = None) -> Columns:
    """With `size`, a sample. Of candidates, the first that is not blank is the hypothesis."""
    rows = range(len(found)) if size is None else chosen(len(found), size)
    hypotheses = found.hypothesis or [
        next(filter(str.strip, each), "") for each in found.candidates
    ]
    return {
        "id": [str(row) for row in rows],
        "task_input": [found.samples[row].task_input for row in rows],
        "task_output": [found.samples[row].task_output for row in rows],
        "hypothesis": [hypotheses[row] for row in rows],
        "reference": [found.explanation[row] for row in rows],
    }


def ecqa_training() -> Columns:
    """ECQA's validation rows, worded as the EIB authors word its test rows."""
    rows = columns(read_samples("eib:candidates_ecqa_dev"))
    rows["task_input"] = [text[:1].lower() + text[1:] for text in rows["task_input"]]
    rows["task_output"] = [text.removesuffix(".") for text in rows["task_output"]]
    return rows
