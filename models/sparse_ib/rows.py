"""Rows to learn from: an ERASER set, or a table's texts split into sentences and words."""

import re
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from corpora.eraser.reader import NAMES, is_eraser, read_eraser
from corpora.eraser.rows import Document, RationaleRow, refuse_too_long
from corpora.errors import DataError
from corpora.labelled import TextColumns, Texts, read_texts
from corpora.tables.cells import name_key
from corpora.tables.source import Places, as_sources
from models.training.splits import held_out_tenth
from perturb.text import units
from perturb.text.identity import match_key

MAX_LABELS = 100
_WORD = re.compile(r"\S+")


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
    refuse_too_long(len(text), name)
    spans = word_spans(text)
    starts, words = [start for start, _ in spans], [text[start:end] for start, end in spans]
    edges = {0, len(words), *(bisect_left(starts, unit.end) for unit in units.split(text))}
    parts = tuple(tuple(words[first:last]) for first, last in pairwise(sorted(edges)))
    documents = (Document(id=name, sentences=parts),)
    return RationaleRow(
        id=name, query=query.strip(), label=label, documents=documents, gold={name: ()}
    )


def read_labelled(
    data: Places, validation: Places | None = None, *, columns: TextColumns
) -> LabelledData:
    """Train and validation rows. Tables that mark none for validation give up a tenth."""
    sources, held_out = as_sources(data), as_sources(validation)
    left_out: Counter[str] = Counter()
    splits: dict[str, list[RationaleRow]] = {"train": [], "validation": []}
    test: list[RationaleRow] = []
    name = ""
    if found := next((source for source in sources if is_eraser(source.name)), None):
        if held_out or len(sources) > 1 or columns != TextColumns():
            raise DataError(
                f"{found} is an ERASER set, with its own fields and splits. Name it alone."
            )
        name = next((n for n in NAMES if name_key(found.path.name).startswith(name_key(n))), "")
        splits = {split: read_eraser(found.name, split) for split in splits}
        with suppress(DataError):  # Training needs no test split.
            test = read_eraser(found.name, "test")
    else:
        for files, forced in ((sources, None), (held_out, "validation")):
            for file in files:
                texts = read_texts(file, columns=columns)
                texts.table.require(columns.label or "label", option="--label-column")
                _sort_rows(texts, forced, splits | {"test": test}, left_out)
        splits = _spelled_alike(splits)
        if not splits["validation"] or not (splits["train"] or held_out):  # As in dev.csv alone.
            splits = _held_out(splits["train"] or splits["validation"])
    _leave_out_leaks(splits, test, left_out)
    for split, rows in splits.items():
        if not rows:
            reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.items())
            raise DataError(
                f"There are no {split} rows in {', '.join(map(str, sources))} "
                f"(left out: {reasons or 'none'}). Give more rows."
            )
    return LabelledData(name=name, left_out=dict(left_out), **splits)


def _sort_rows(
    texts: Texts, forced: str | None, splits: dict[str, list[RationaleRow]], left_out: Counter[str]
) -> None:
    table = texts.table
    marks = (None if forced else texts.split) or [""] * len(table)
    cells = zip(texts.texts, texts.queries, texts.labels, marks, strict=True)
    for row, (text, query, label, mark) in enumerate(cells):
        split = table.split_at(row, mark) or forced or "train"
        if split == "test":
            left_out["in the test split"] += 1
            splits[split].append(text_row(table.where(row), text, query))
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


def _text_key(document: Document) -> str:
    text = "".join(chain(*document.sentences))
    return match_key(text) or text


def _leave_out_leaks(
    splits: dict[str, list[RationaleRow]], test: list[RationaleRow], left_out: Counter[str]
) -> None:
    """No train row may have the text and the query of a validation or test row."""
    known: dict[int, str] = {}  # Many of ERASER's rows are about one long document.

    def key(row: RationaleRow) -> tuple[str, ...]:
        known.update((id(each), _text_key(each)) for each in row.documents if id(each) not in known)
        return match_key(row.query), *(known[id(each)] for each in row.documents)

    for name, rows in (("test", test), ("validation", splits["validation"])):
        held = set(map(key, rows))
        kept = [row for row in splits["train"] if key(row) not in held]
        left_out += Counter({f"text also in {name}": len(splits["train"]) - len(kept)})
        splits["train"] = kept


def _held_out(rows: list[RationaleRow]) -> dict[str, list[RationaleRow]]:
    """Rows with the same text stay on one side, and every label stays in train."""
    keys = [_text_key(row.documents[0]) for row in rows]
    one_of_each = {row.label: key for key, row in zip(keys, rows, strict=True)}
    held = held_out_tenth(keys, spared=one_of_each.values())
    return {
        split: [row for row, key in zip(rows, keys, strict=True) if (key in held) == is_held]
        for split, is_held in (("train", False), ("validation", True))
    }
