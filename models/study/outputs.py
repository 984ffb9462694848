"""Reading several systems' explanations, and lining them up by sample."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corpora.columns import TEXT_COLUMNS
from corpora.errors import DataError
from corpora.pairs import Pairs, read_pairs
from corpora.samples import read_samples
from corpora.tables.source import Source
from mixexpl.errors import SettingsError
from models.study.key import StudyItem

#: The most that a cell of a workbook holds, less room for a space.
MAX_CHARACTERS = 32_766


class _System(NamedTuple):
    name: str
    source: Source
    column: str


class _File(NamedTuple):
    pairs: Pairs
    #: Each row's task input and output.
    samples: list[tuple[str, str]]


def read_items(systems: Sequence[Source]) -> tuple[list[StudyItem], list[str]]:
    """An item for each row that all the files have, and notes on the rows that they don't."""
    named = [_parse(system) for system in systems]
    if len(named) < 2:
        raise SettingsError("Name two systems or more, such as out.jsonl and out.jsonl:hypothesis.")
    [(name, count)] = Counter(system.name for system in named).most_common(1)
    if count > 1:
        raise SettingsError(f"{count} systems are called {name!r}. Name each as NAME=FILE.")
    files = {source: _read(source) for source in dict.fromkeys(s.source for s in named)}
    texts = [_explanations(files[system.source].pairs, system.column) for system in named]
    has_ids = all(file.pairs.id for file in files.values())
    rows = {source: _rows_by_key(file, has_ids) for source, file in files.items()}
    shared = [key for key in rows[named[0].source] if all(key in each for each in rows.values())]
    same = "sample and id" if has_ids else "sample"
    if not shared:
        raise DataError(f"No row has the same {same} in {' and '.join(map(str, files))}.")

    items = []
    for key in shared:
        task_input, task_output = files[named[0].source].samples[rows[named[0].source][key]]
        found = (_references(file.pairs, rows[source][key]) for source, file in files.items())
        reference, *others = next(filter(None, found), [""])
        items.append(
            StudyItem(
                task_input=task_input,
                task_output=task_output,
                reference=reference,
                other_references=others,
                explanations={
                    system.name: column[rows[system.source][key]]
                    for system, column in zip(named, texts, strict=True)
                },
            )
        )
    return items, [
        f"Left out {extra:,} row(s) of {source}: another file has none with the same {same}."
        for source, file in files.items()
        if (extra := len(file.pairs) - len(shared))
    ]


def _parse(given: Source) -> _System:
    """`[NAME=]FILE[:COLUMN]`. A file whose own name has those signs is taken as it is."""
    if given.frame is not None:
        return _System(given.name, given, "prediction")
    text, name, column = given.name, "", ""
    if "=" in text and not any(Path(t).is_file() for t in (text, text.rpartition(":")[0])):
        name, text = text.split("=", 1)
    head, _, tail = text.rpartition(":")
    if Path(head).suffix and not Path(text).is_file():
        text, column = head, tail
    source = given.at(Path(text))
    return _System(
        name or ":".join(filter(None, (source.path.stem, column))), source, column or "prediction"
    )


def _read(source: Source) -> _File:
    pairs = read_pairs(source)
    if not pairs:
        raise DataError(f"{source} has no rows.")
    inputs, outputs = pairs.task_input or pairs.sample, pairs.task_output or [""] * len(pairs)
    if inputs is None:
        samples = read_samples(source).samples
        inputs, outputs = [s.task_input for s in samples], [s.task_output for s in samples]
    return _File(pairs, list(zip(_cells(inputs, pairs), _cells(outputs, pairs), strict=True)))


def _references(pairs: Pairs, row: int) -> list[str]:
    golds = pairs.references[row] if pairs.references else (pairs.explanation or [])[row : row + 1]
    return [*filter(None, map(_plain, golds))]


def _explanations(pairs: Pairs, column: str) -> list[str]:
    """`hypothesis` and `reference` also find their columns under the EIB authors' names."""
    for field, names in TEXT_COLUMNS.items():
        if column == names[0] and getattr(pairs, field):
            return _cells(getattr(pairs, field), pairs)
    return _cells(pairs.table.text(pairs.table.require(column, option="FILE:COLUMN")), pairs)


def _cells(texts: list[str], pairs: Pairs) -> list[str]:
    cells = [_plain(text) for text in texts]
    for row, cell in enumerate(cells):
        if len(cell.encode("utf-16-le")) // 2 > MAX_CHARACTERS:
            raise DataError(
                f"{pairs.table.where(row)}: a text is longer than the {MAX_CHARACTERS:,} "
                "characters that a cell holds. Shorten it, or remove the row."
            )
    return cells


def _plain(text: str) -> str:
    """Line breaks and double spaces would tell one system from another."""
    return " ".join(text.split())


def _rows_by_key(file: _File, has_ids: bool) -> dict[tuple[Any, ...], int]:
    """Rows that are alike are told apart by their order."""
    seen: Counter[tuple[str, ...]] = Counter()
    ids = file.pairs.require("id") if has_ids else [""] * len(file.samples)
    rows = {}
    for row, sample in enumerate(file.samples):
        key = (ids[row], *sample)
        seen[key] += 1
        rows[*key, seen[key]] = row
    return rows
