"""ECQA (Aggarwal et al. 2021): explanations, joined by id to CommonsenseQA's questions."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from corpora.errors import DataError
from corpora.published.copies import local_copy, obtain
from corpora.published.downloads import Download, github
from corpora.records import Record
from corpora.tables import Table, read_table

EXPLANATIONS = "ecqa.jsonl"
#: A fingerprint of each validation and test question, written by `benchmarks/explain/held_out.py`.
HELD_OUT = Path(__file__).with_name("ecqa_held_out.txt")

_FOLDER = "ecqa"
_COMMIT = "dair-iitd/ECQA-Dataset", "2ba8f0d3cf64ba5beb4605808ee1285c895af50d"
_COMMONSENSE_QA = "https://s3.amazonaws.com/commensenseqa"  # Spelled so.
_STEMS = {"train": "train", "validation": "val", "test": "test"}
_JOINED = {"id": "q_no", "question": "q_text", "answer": "q_ans", "explanation": "taskA_pos"}

Shape = TypeVar("Shape", bound=Record)


class _Explained(Record):
    id: str
    positives: list[str]


class _Choice(Record):
    label: str
    text: str


class _Question(Record):
    stem: str
    choices: list[_Choice]


class _Asked(Record):
    id: str
    question: _Question
    answerKey: str


def read_ecqa(splits: Sequence[str], folder: Path | None = None) -> list[dict[str, str]]:
    """Rows with `id`, `split`, `question`, `answer` and `explanation`.

    `folder` is a clone of the publisher's repository. Files that it lacks are downloaded.
    """
    rows = []
    for split in splits:
        if not folder and (joined := local_copy(_FOLDER, f"cqa_data_{_STEMS[split]}.csv")):
            found = _joined_rows(read_table(joined, expect=_JOINED.values()))
        else:
            found = _join(split, folder)
        rows += [{**row, "split": split} for row in found]
    return rows


def fingerprint(key: str) -> str:
    return hashlib.blake2b(key.encode(), digest_size=4).hexdigest()


def is_held_out(key: str) -> bool:
    """Whether ECQA's validation or test split asks a question with this `match_key`."""
    return fingerprint(key) in _held_out()


@cache
def _held_out() -> set[str]:
    return set(HELD_OUT.read_text().split())


def _joined_rows(table: Table) -> list[dict[str, str]]:
    columns = [table.text(table.require(column)) for column in _JOINED.values()]
    return [dict(zip(_JOINED, row, strict=True)) for row in zip(*columns, strict=True)]


def _join(split: str, folder: Path | None) -> list[dict[str, str]]:
    def file(download: Download, path: str) -> Path:
        if folder and (folder / path).is_file():
            return folder / path
        return local_copy(_FOLDER, path) or obtain(_FOLDER, download)

    listing = f"author_split/{_STEMS[split]}_ids.txt"
    ids = file(github(*_COMMIT, listing), listing)
    explained = _records(file(github(*_COMMIT, EXPLANATIONS), EXPLANATIONS), _Explained)
    golds = {record.id: "\n".join(record.positives) for record in explained}
    asked: dict[str, _Asked] = {}
    for name in ("train_rand_split.jsonl", "dev_rand_split.jsonl"):
        path = file(Download(url=f"{_COMMONSENSE_QA}/{name}", name=name), f"cqa/{name}")
        asked |= {record.id: record for record in _records(path, _Asked)}
    rows = []
    for key in ids.read_text("utf-8-sig", "replace").split():
        if key not in asked or key not in golds:
            lacking = EXPLANATIONS if key in asked else "CommonsenseQA"
            raise DataError(f"{ids} lists the id {key}, which {lacking} lacks.")
        question = asked[key].question
        answer = next((c.text for c in question.choices if c.label == asked[key].answerKey), "")
        rows.append(dict(zip(_JOINED, (key, question.stem, answer, golds[key]), strict=True)))
    return rows


def _records(path: Path, shape: type[Shape]) -> Iterator[Shape]:
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if line.strip():
            yield shape.checked(line, f"{path}, line {number}")
