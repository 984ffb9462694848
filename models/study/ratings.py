"""Reading filled sheets. A row is known by its code, so its file and its place don't matter."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from corpora.errors import DataError
from corpora.tables import Table, read_table
from corpora.tables.source import HowToRead
from mixexpl.arguments import Names, several
from models.study.key import CODE, SHEETS, Key, SheetRow, read_key
from perturb.text.identity import match_key

_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Ratings:
    key: Key
    #: (axes, questions, raters), NaN where blank. In a preference, 3 is for the first system.
    scores: np.ndarray
    notes: list[str]


def read_ratings(study: str | Path, files: Names = (), **how: Unpack[HowToRead]) -> Ratings:
    """`files` are filled sheets or folders of them; by default, the study's own `sheets`."""
    reader = _Reader(read_key(Path(study)))
    expect = (CODE, *reader.key.text_columns)
    paths = list(dict.fromkeys(_files(several(files) or [str(Path(study, SHEETS))])))
    for path in paths:
        reader.add(read_table(path, expect=expect, **how))
    if faults := reader.faults:
        more = [f"And {len(faults) - _FAULTS_SHOWN:,} more."] * (len(faults) > _FAULTS_SHOWN)
        raise DataError("\n".join([*faults[:_FAULTS_SHOWN], *more]))
    if np.isnan(reader.scores).all():
        read = ", ".join(map(str, paths)) or "the folder, which is empty"
        raise DataError(f"There is no rating in {read}. Name the filled sheets after {study}.")
    notes = [f"{count:,} {what}" for what, count in reader.oddities.items()]
    return Ratings(reader.key, reader.scores, notes)


def _files(names: list[str]) -> Iterator[Path]:
    for path in map(Path, names):
        if path.is_dir():  # Spreadsheets leave lock files beside an open workbook.
            yield from sorted(p for p in path.iterdir() if not p.name.startswith((".", "~$")))
        else:
            yield path


class _Reader:
    def __init__(self, key: Key) -> None:
        self.key = key
        self.scores = np.full((len(key.axes), len(key.questions), len(key.raters)), np.nan)
        self.faults: list[str] = []
        self.oddities: Counter[str] = Counter()
        self._first_seen: dict[str, str] = {}
        self._texts = {match_key(text) for row in key.rows.values() for text in key.shown(row)}

    def add(self, table: Table) -> None:
        key = self.key
        codes = [code.strip().upper() for code in table.text(table.require(CODE))]
        if any(codes) and key.rows.keys().isdisjoint(codes):
            raise DataError(f"{table.name} is of another study: the key has none of its codes.")
        choices = [table.text(table.require(axis.title)) for axis in key.axes]
        texts = [table.text(table.require(column)) for column in key.text_columns]
        for line, code in enumerate(codes):
            where, cells = table.where(line), [column[line].strip() for column in choices]
            if not any(cells):
                continue
            if (row := key.rows.get(code)) is None:
                found = f"the key has no code {code!r}" if code else "a rated row has no code"
                self.faults.append(f"{where}: {found}. Copy it from the blank sheet, or remove it.")
            elif self._is_in_line(row, [column[line] for column in texts], where):
                self._record(row, cells, where, self._first_seen.setdefault(code, where))

    def _is_in_line(self, row: SheetRow, texts: list[str], where: str) -> bool:
        """Whether a row's texts are those of its code, or at least no other row's."""
        pairs = zip(texts, self.key.shown(row), strict=True)
        others = {match_key(text) for text, own in pairs if match_key(text) != match_key(own)}
        if others & self._texts - {""}:
            self.faults.append(
                f"{where}: the explanation belongs to another code, as when only some columns "
                "are sorted. Put each code back beside its text."
            )
            return False
        if others:
            self.oddities["rated row(s) have an edited text, and were matched by code."] += 1
        return True

    def _record(self, row: SheetRow, cells: list[str], where: str, first: str) -> None:
        known = self.scores[:, row.question, row.rater]
        for number, (axis, cell) in enumerate(zip(self.key.axes, cells, strict=True)):
            if not cell:
                continue
            if (score := axis.score(cell)) is None:
                self.faults.append(
                    f"{where}: {axis.title} is {cell[:40]!r}. "
                    f"Choose from {', '.join(axis.labels)}, or leave it blank."
                )
                continue
            score = 4 - score if row.swapped else score
            if np.isnan(known[number]):
                known[number] = score
            elif known[number] == score:
                self.oddities["rating(s) were read twice, and count once."] += 1
            else:
                self.faults.append(
                    f"{where}: {axis.title} differs from that of the same code in {first}. "
                    f"Give one copy of {self.key.raters[row.rater]}'s sheet."
                )
