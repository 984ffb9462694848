"""Labelled texts: the user's table of `text`, `label` and `query`."""

import re
from dataclasses import dataclass
from pathlib import Path

from corpora.eraser.reader import NAMES
from corpora.errors import DataError
from corpora.tables import Table, read_table
from corpora.tables.finding import is_glob
from corpora.tables.source import Source

#: The name of the sample inside the package.
DEMO = "demo"
#: pandas writes the labels 1 and 2 as 1.0 and 2.0 once one is missing.
_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")


@dataclass(frozen=True, kw_only=True)
class TextColumns:
    """The table's names for our columns, where they differ from ours."""

    text: str | None = None
    label: str | None = None
    query: str | None = None

    @property
    def expected(self) -> list[str]:
        """For a reader's `expect`."""
        return [self.text or "text", self.label or "label", self.query or "query", "split"]


@dataclass(frozen=True, kw_only=True)
class Texts:
    """A column that the table lacks is blank."""

    table: Table
    texts: list[str]
    labels: list[str]
    queries: list[str]

    @property
    def split(self) -> list[str] | None:
        """As in `Pairs`: from the column, or else from the file's name."""
        return self.table.splits()


def locate_texts(source: Source) -> Source:
    """The source itself, or the file that `demo` stands for."""
    path = source.path
    if source.name == DEMO and not path.is_file():
        return source.at(Path(__file__).parent / "demo" / "reviews.csv")
    if source.frame is None and not (path.exists() or path.suffix or is_glob(path)):
        raise DataError(
            f"{source} doesn't exist. Name a file, or one of {', '.join(NAMES)}, {DEMO}."
        )
    return source


def read_texts(source: Source | Table, *, columns: TextColumns) -> Texts:
    """Read a source, or take a chunk that was read with `expect=columns.expected`."""
    if isinstance(source, Table):
        table = source
    else:
        table = read_table(locate_texts(source), expect=columns.expected)
    cells = {}
    for field, name in zip(("text", "label", "query"), columns.expected, strict=False):
        is_required = field == "text" or getattr(columns, field)
        found = table.require(name, option=f"--{field}-column") if is_required else table.find(name)
        cells[field] = [""] * len(table) if found is None else table.text(found)
    if not table:
        raise DataError(f"{table.name} has no rows.")
    labels = [_WHOLE_NUMBER.sub(r"\1", " ".join(label.split())) for label in cells["label"]]
    return Texts(table=table, texts=cells["text"], labels=labels, queries=cells["query"])
