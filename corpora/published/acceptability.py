"""People's judgements of which candidate explanations are acceptable (Wiegreffe et al. 2022)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from corpora.errors import DataError
from corpora.published.copies import obtain
from corpora.published.downloads import github
from corpora.tables import Table, read_table
from corpora.tables.cells import split_named
from corpora.tables.source import Place, Source
from corpora.task_text import LABELS, Sample

NAME = "acceptability"

_COMMIT = "allenai/few_shot_explanations", "fb155b2ea9033f25cc167e51d4b4b6f5c52dd314"
_SHA256 = {
    "commonsenseqa_train": "10c933dc6fbc79d286d2bc813bd3cf6256a6e27c69fd150edaf8f1c5dd8c564b",
    "commonsenseqa_test": "e2bad5fa99565e5b12518156e9458b9a6d03233a7e7880ff92c9cab9a081d83e",
    "snli_train": "7218dd792a437c7bb1ac8300070d271408d544b94674e452f641b5f14adf56bf",
    "snli_test": "e4d30b7ffc0bfe9278c0260a80cf90df8884f3feb93ad1b553985a37f6b4f3e1",
}
_LABELS = {"true": "entailment", "neither": "neutral", "false": "contradiction"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_VERDICTS = "Answer.acceptable"
_EXPECTED = ("Input.question", "Input.premise", "Input.gold_label", _VERDICTS)


@dataclass(frozen=True, kw_only=True)
class Judged:
    """One sample's candidates."""

    sample: Sample
    candidates: tuple[str, ...]
    #: For each candidate, the share of the people who accepted it.
    accepted: tuple[float, ...]


def judgement_files(sources: Sequence[Source], split: str) -> list[Source]:
    return [source.at(path) for source in sources for path in _files(source.name, split)]


def _files(name: str, split: str) -> list[Path]:
    """The `train` or `test` files of the published set or of a folder. A file stands for itself."""
    if name == NAME:
        folder = "data/acceptability_annotations"
        return [
            obtain(NAME, github(*_COMMIT, f"{folder}/{stem}.csv", sha256))
            for stem, sha256 in _SHA256.items()
            if stem.endswith(split)
        ]
    if not Path(name).is_dir():
        return [Path(name)]
    files = sorted(Path(name).glob("*_*.*"))
    if found := [path for path in files if split_named(path.stem.split("_")[-1]) == split]:
        return found
    raise DataError(f"{name} holds no file named like snli_{split}.csv.")


def read_judgements(place: Place) -> list[Judged]:
    """A row is one person's verdict. Rows with the same sample and candidates are one item."""
    table = read_table(place, expect=_EXPECTED)
    samples, candidates, verdicts = _samples(table), _numbered(table, "explanation"), _votes(table)
    items = []
    for rows in _items(table):
        texts = candidates[rows[0]]
        for row in rows:
            if not verdicts[row] <= set(range(1, len(texts) + 1)):
                raise DataError(
                    f"{table.where(row)}: {_VERDICTS!r} names a number outside 1 to {len(texts)}."
                )
        shares = (sum(n + 1 in verdicts[r] for r in rows) / len(rows) for n in range(len(texts)))
        items.append(Judged(sample=samples[rows[0]], candidates=texts, accepted=tuple(shares)))
    return items


def read_nll(place: Place) -> list[list[float]] | None:
    """For each item, the generator's own loss on each candidate, if the file records it.

    It is a baseline, and no part of `Judged`, so that no filter can learn from it.
    """
    table = read_table(place, expect=_EXPECTED)
    if not table.find("Input.nll_1"):
        return None
    cells, losses = _numbered(table, "nll"), []
    for row, *_ in _items(table):
        if odd := [cell for cell in cells[row] if cell and not _NUMBER.fullmatch(cell)]:
            raise DataError(f"{table.where(row)}: the nll {odd[0]!r} is no number such as 1.25.")
        losses.append([float(cell or "inf") for cell in cells[row]])
    return losses


def _items(table: Table) -> Sequence[list[int]]:
    rows: dict[tuple[str, ...], list[int]] = {}
    texts = zip(_samples(table), _numbered(table, "explanation"), strict=True)
    for row, (sample, candidates) in enumerate(texts):
        rows.setdefault((sample.text, *candidates), []).append(row)
    return list(rows.values())


def _numbered(table: Table, field: str) -> list[tuple[str, ...]]:
    table.require(f"Input.{field}_1")
    columns = takewhile(bool, (table.find(f"Input.{field}_{number}") for number in count(1)))
    cells = zip(*(table.text(column or "") for column in columns), strict=True)
    return [tuple(cell.strip() for cell in row) for row in cells]


def _samples(table: Table) -> list[Sample]:
    texts = table.text(table.require("Input.question", "Input.premise"))
    labels = table.text(table.require("Input.gold_label"))
    if table.find("Input.question"):
        return list(map(Sample.of_question, texts, labels))
    labels = [_LABELS.get(label, label) for label in (x.strip().casefold() for x in labels)]
    for row, label in enumerate(labels):
        if label not in LABELS:
            known = ", ".join([*_LABELS, *LABELS])
            raise DataError(f"{table.where(row)}: the label {label!r} is none of {known}.")
    claims = table.text(table.require("Input.hypothesis"))
    return list(map(Sample.of_inference, texts, claims, labels))


def _votes(table: Table) -> list[set[int]]:
    votes = []
    for row, cell in enumerate(table.text(table.require(_VERDICTS))):
        if not re.fullmatch(r"(\d{1,4}(\|\d{1,4})*)?", cell := cell.replace(" ", "")):
            raise DataError(
                f"{table.where(row)}: {_VERDICTS!r} holds {cell!r}. "
                "List the accepted candidates as 1|3|5, or leave it empty."
            )
        votes.append({int(number) for number in cell.split("|") if number})
    return votes
