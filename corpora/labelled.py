"""Labelled texts: the user's table of `text`, `label` and `query`, or an ERASER set."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from corpora.cells import name_key
from corpora.eraser import NAMES, is_eraser, read_eraser
from corpora.errors import DataError
from corpora.rationale_rows import Document, RationaleRow, refuse_too_long
from corpora.tables import Table, read_table

#: The name of the sample inside the package.
DEMO = "demo"
MAX_LABELS = 100
_HELD_OUT = 0.1
_WORD = re.compile(r"\S+")


@dataclass(frozen=True, kw_only=True)
class TextColumns:
    """The table's names for our columns, where they differ from ours."""

    text: str | None = None
    label: str | None = None
    query: str | None = None


@dataclass(frozen=True, kw_only=True)
class Texts:
    """A column that the table lacks is blank."""

    table: Table
    texts: list[str]
    labels: list[str]
    queries: list[str]


@dataclass(frozen=True, kw_only=True)
class LabelledData:
    #: Which of ERASER's sets this is, going by its file's name; else blank.
    name: str
    train: list[RationaleRow]
    validation: list[RationaleRow]
    left_out: dict[str, int]


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where the tokens of a `text_row` lie in its text."""
    return [match.span() for match in _WORD.finditer(text)]


def text_row(name: str, text: str, query: str = "", label: str = "") -> RationaleRow:
    """A raw text as sentences of words. A sentence never ends inside a word."""
    from sentencex import get_sentence_boundaries

    refuse_too_long(len(text), name)
    spans = word_spans(text)
    starts, words = [start for start, _ in spans], [text[start:end] for start, end in spans]
    # The splitter takes no half of a surrogate pair. Its stand-in has the same length.
    sentences = get_sentence_boundaries("en", text.encode(errors="replace").decode())
    edges = {0, len(words), *(bisect_left(starts, each["end_index"]) for each in sentences)}
    parts = tuple(tuple(words[first:last]) for first, last in pairwise(sorted(edges)))
    documents = (Document(id=name, sentences=parts),)
    return RationaleRow(
        id=name, query=query.strip(), label=label, documents=documents, gold={name: ()}
    )


def read_texts(
    file: str | Path, *, columns: TextColumns, encoding: str = "utf-8", sheet: str | None = None
) -> Texts:
    path = Path(file)
    if str(file) == DEMO and not path.is_file():
        path = Path(__file__).parent / "demo" / "reviews.csv"
    elif not path.exists() and not path.suffix:
        raise DataError(f"{file} doesn't exist. Name a file, or one of {', '.join(NAMES)}, {DEMO}.")
    names = {field: getattr(columns, field) or field for field in ("text", "label", "query")}
    table = read_table(path, expect=[*names.values(), "split"], encoding=encoding, sheet=sheet)
    cells = {}
    for field, name in names.items():
        is_required = field == "text" or getattr(columns, field)
        found = table.require(name, option=f"--{field}-column") if is_required else table.find(name)
        cells[field] = [""] * len(table) if found is None else table.text(found)
    if not table:
        raise DataError(f"{table.name} has no rows.")
    labels = [" ".join(label.split()) for label in cells["label"]]
    return Texts(table=table, texts=cells["text"], labels=labels, queries=cells["query"])


def read_labelled(
    data: str | Path,
    validation: str | Path | None = None,
    *,
    columns: TextColumns,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> LabelledData:
    """Train and validation rows. A table that marks none for validation gives up a tenth."""
    left_out: Counter[str] = Counter()
    splits: dict[str, list[RationaleRow]] = {"train": [], "validation": []}
    name = ""
    if is_eraser(data):
        if validation is not None or columns != TextColumns():
            raise DataError(f"{data} is an ERASER set, with its own fields and validation split.")
        name = next((n for n in NAMES if name_key(Path(data).name).startswith(name_key(n))), "")
        splits = {split: read_eraser(data, split) for split in splits}
    else:
        for file, forced in ((data, None), (validation, "validation")):
            if file is not None:
                texts = read_texts(file, columns=columns, encoding=encoding, sheet=sheet)
                texts.table.require(columns.label or "label", option="--label-column")
                _sort_rows(texts, forced, splits, left_out)
        splits = _spelled_alike(splits)
        if not splits["validation"]:
            splits = _held_out(splits["train"])
    for split, rows in splits.items():
        if not rows:
            reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.items())
            raise DataError(
                f"{data} gives no {split} rows (left out: {reasons or 'none'}). Give more rows."
            )
    return LabelledData(name=name, left_out=dict(left_out), **splits)


def _sort_rows(
    texts: Texts, forced: str | None, splits: dict[str, list[RationaleRow]], left_out: Counter[str]
) -> None:
    table = texts.table
    column = None if forced else table.find("split")
    marks = table.text(column) if column else [""] * len(table)
    cells = zip(texts.texts, texts.queries, texts.labels, marks, strict=True)
    for row, (text, query, label, mark) in enumerate(cells):
        split = table.split_at(row, mark) or forced or "train"
        if split == "test":
            left_out["in the test split"] += 1
        elif not text.strip() or not label:
            left_out["blank label" if text.strip() else "blank text"] += 1
        else:
            splits[split].append(text_row(table.where(row), text, query, label))


def _spelled_alike(splits: dict[str, list[RationaleRow]]) -> dict[str, list[RationaleRow]]:
    """Labels that differ only in letter case are one, under its commonest spelling."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(row.label for rows in splits.values() for row in rows).most_common():
        spellings.setdefault(label.casefold(), label)
    if len(spellings) > MAX_LABELS:
        raise DataError(
            f"The data has {len(spellings):,} different labels, over the limit of {MAX_LABELS}. "
            "Name the column of classes with --label-column."
        )
    return {
        split: [replace(row, label=spellings[row.label.casefold()]) for row in rows]
        for split, rows in splits.items()
    }


def _held_out(rows: list[RationaleRow]) -> dict[str, list[RationaleRow]]:
    """Rows with the same text stay on one side, and every label stays in train."""
    keys = [
        hashlib.sha256(ascii(row.documents[0].sentences).casefold().encode()).digest()
        for row in rows
    ]
    last = {row.label: key for key, row in sorted(zip(keys, rows, strict=True), key=lambda p: p[0])}
    free = sorted(set(keys).difference(last.values()))
    held = set(free[: max(1, round(_HELD_OUT * len(set(keys))))])
    return {
        split: [row for row, key in zip(rows, keys, strict=True) if (key in held) == is_held]
        for split, is_held in (("train", False), ("validation", True))
    }
