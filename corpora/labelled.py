"""Labelled texts: the user's table of `text`, `label` and `query`."""

from dataclasses import dataclass
from pathlib import Path

from corpora.eraser.reader import NAMES
from corpora.errors import DataError
from corpora.tables import Table, read_table
from corpora.tables.source import Source

#: The name of the sample inside the package.
DEMO = "demo"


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


def read_texts(source: Source, *, columns: TextColumns) -> Texts:
    path = source.path
    if source.name == DEMO and not path.is_file():
        path = Path(__file__).parent / "demo" / "reviews.csv"
    elif not path.exists() and not path.suffix:
        raise DataError(
            f"{source} doesn't exist. Name a file, or one of {', '.join(NAMES)}, {DEMO}."
        )
    names = {field: getattr(columns, field) or field for field in ("text", "label", "query")}
    table = read_table(source.at(path), expect=[*names.values(), "split"])
    cells = {}
    for field, name in names.items():
        is_required = field == "text" or getattr(columns, field)
        found = table.require(name, option=f"--{field}-column") if is_required else table.find(name)
        cells[field] = [""] * len(table) if found is None else table.text(found)
    if not table:
        raise DataError(f"{table.name} has no rows.")
    labels = [" ".join(label.split()) for label in cells["label"]]
    return Texts(table=table, texts=cells["text"], labels=labels, queries=cells["query"])
