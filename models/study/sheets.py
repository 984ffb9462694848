"""Making a study: a blind, shuffled workbook for each rater, and the key."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Unpack

from corpora.errors import DataError
from corpora.tables.source import HowToRead, Place, Places, Source, as_source, as_sources
from mixexpl.errors import SettingsError
from models.study.key import KEY, SHEETS, Key, Question, SheetRow, StudyItem
from models.study.outputs import read_items
from models.study.workbook import workbook_bytes

#: In all the sheets together.
MAX_ROWS = 200_000
#: With no vowel or digit, a code is no word, number or date.
_CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


@dataclass(frozen=True)
class Sheets:
    files: list[Path]
    key: Path
    items: int
    rows_each: int
    #: What was left out or merged, and why.
    notes: list[str]


def make_sheets(
    systems: Places | Mapping[str, Place],
    out: str | Path,
    *,
    raters: int = 3,
    items: int = 100,
    preference: bool = False,
    seed: int = 0,
    **how: Unpack[HowToRead],
) -> Sheets:
    """Write a study into the new folder `out`. Each system is `[NAME=]FILE[:COLUMN]`.

    Or `systems` maps each name to its `FILE[:COLUMN]`, or to a frame with `prediction`.
    """
    out = Path(out)
    if min(raters, items) < 1:
        raise SettingsError("--raters and --items must be 1 or more.")
    if out.is_file() or any(out.glob("*")):
        raise SettingsError(f"{out} exists, and may hold ratings. Name a new folder with --out.")
    if isinstance(systems, Mapping):
        systems = [_named(name, as_source(place)) for name, place in systems.items()]
    found, notes = read_items(as_sources(systems, **how))
    chosen = Random(seed).sample(found, min(items, len(found)))
    if len(chosen) < len(found):
        notes.append(f"Drew {len(chosen):,} of {len(found):,} items at random; see --items.")
    names = list(found[0].explanations)
    most = len(chosen) * (len(names) * (len(names) - 1) // 2 if preference else len(names))
    if most * raters > MAX_ROWS:
        raise SettingsError(
            f"The sheets would have {most * raters:,} rows in all, over the limit of "
            f"{MAX_ROWS:,}. Lower --items or --raters."
        )
    questions = list(_comparisons(chosen) if preference else _different_texts(chosen))
    if not questions:
        raise DataError("The systems wrote the same text for every item; nothing can be preferred.")
    if spared := most - len(questions):
        why = "pair(s) of equal texts aren't shown" if preference else "repeat(s) are shown once"
        notes.append(f"Systems wrote the same text for an item: {spared:,} {why}.")

    key = Key(
        preference=preference,
        systems=names,
        raters=[f"rater-{number + 1}" for number in range(raters)],
        items=chosen,
        questions=questions,
        rows={},
    )
    # No two studies share codes, and the order can't be worked out from the seed alone.
    key.rows = _shuffled_rows(key, Random(f"{seed}/{key.model_dump_json()}"))
    return Sheets(_write(key, out), out / KEY, len(chosen), len(questions), notes)


def _different_texts(items: Sequence[StudyItem]) -> Iterator[Question]:
    """A text that stood twice would show which systems are related."""
    for number, item in enumerate(items):
        writers = defaultdict(list)
        for system, text in item.explanations.items():
            writers[text].append(system)
        yield from (Question(item=number, systems=systems) for systems in writers.values())


def _comparisons(items: Sequence[StudyItem]) -> Iterator[Question]:
    for number, item in enumerate(items):
        for first, second in combinations(item.explanations, 2):
            if item.explanations[first] != item.explanations[second]:
                yield Question(item=number, systems=[first, second])


def _named(name: str, source: Source) -> Source:
    return replace(source, name=f"{name}={source}" if source.frame is None else name)


def _shuffled_rows(key: Key, rng: Random) -> dict[str, SheetRow]:
    """Each rater has an order of their own, in which an item's rows stay together."""
    by_item = defaultdict(list)
    for number, question in enumerate(key.questions):
        by_item[question.item].append(number)
    rows: dict[str, SheetRow] = {}
    for rater in range(len(key.raters)):
        for group in rng.sample(list(by_item.values()), len(by_item)):
            for number in rng.sample(group, len(group)):
                while (code := "".join(rng.choices(_CODE_LETTERS, k=7))) in rows:
                    pass
                swapped = key.preference and rng.random() < 0.5
                rows[code] = SheetRow(rater=rater, question=number, swapped=swapped)
    return rows


def _write(key: Key, out: Path) -> list[Path]:
    """The key comes last, so a folder that has one is whole."""
    by_rater: dict[int, dict[str, SheetRow]] = defaultdict(dict)
    for code, row in key.rows.items():
        by_rater[row.rater][code] = row
    names = [f"{rater}.xlsx" for rater in key.raters]
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out) as scratch:
        Path(scratch, SHEETS).mkdir()
        for rater, name in enumerate(names):
            Path(scratch, SHEETS, name).write_bytes(workbook_bytes(key, by_rater[rater]))
        Path(scratch, KEY).write_text(key.model_dump_json(indent=1) + "\n", encoding="utf-8")
        for name in (SHEETS, KEY):
            Path(scratch, name).rename(out / name)
    return [out / SHEETS / name for name in names]
