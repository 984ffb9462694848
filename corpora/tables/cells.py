"""How names of columns and splits are matched, and how a cell reads as text."""

import datetime
import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal

SPLIT_SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    "test": "test",
}

_JOINERS = re.compile(r"[\s_-]+")


def name_key(name: str) -> str:
    """`Task Input`, `task-input` and `task_input` have the same key."""
    return _JOINERS.sub("", unicodedata.normalize("NFKC", name).casefold())


def count_expected(names: Iterable[object], expect: Collection[str]) -> int:
    """How many of the expected column names are among `names`."""
    keys = {name_key(name) for name in names if isinstance(name, str)}
    return len(keys & {name_key(name) for name in expect} - {""})


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def cell_text(cell: object) -> str | None:
    """A single value as text; None for a list, a mapping or bytes."""
    match cell:
        case str():
            return cell
        case None:
            return ""
        case bool():
            return "true" if cell else "false"
        case float():
            return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
        case datetime.date() | datetime.time():
            return cell.isoformat()
        case int() | Decimal() | datetime.timedelta():
            return str(cell)
    return None


def split_named(text: str) -> str | None:
    """The split that `text` spells, such as `validation` for `Dev`."""
    return SPLIT_SPELLINGS.get(text.strip().casefold())
