"""One web page, with no script and no network, that shows rationales in their texts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, TypeAlias

import jinja2

from corpora.eraser.rows import RationaleRow
from corpora.labelled import Texts
from mixexpl.terminal import printable

#: A page with more rows is slow to open. It says how many it leaves out.
MAX_ROWS = 2000

#: A text in pieces, each marked or not.
Marked: TypeAlias = list[tuple[str, bool]]


@dataclass(frozen=True, kw_only=True)
class Card:
    name: str
    query: str
    label: str | None
    probability: float
    true_label: str
    #: For each document: the text with the rationale marked, and with the gold if there is any.
    documents: list[tuple[Marked, Marked | None]]

    @property
    def is_wrong(self) -> bool:
        return bool(self.label and self.true_label.casefold() not in ("", self.label.casefold()))


def text_cards(texts: Texts) -> Iterator[Card]:
    """Of a table that has the columns that extracting adds."""
    table = texts.table
    columns = map(table.values, ("prediction", "probabilities", "rationale"))
    for row, (label, probabilities, rationale) in enumerate(zip(*columns, strict=True)):
        spans = [(part["start"], part["end"]) for part in rationale]
        place = f"{table.unit.capitalize()} {table.positions[row]}"
        yield Card(
            name=table.where(row) if len(table.files) > 1 else place,
            query=texts.queries[row],
            label=label,
            probability=max(probabilities.values()) if probabilities else 0.0,
            true_label=texts.labels[row],
            documents=[(_marked(texts.texts[row], spans), None)],
        )


def eraser_card(row: RationaleRow, record: dict[str, Any]) -> Card:
    documents = []
    for document, rationale in zip(row.documents, record["rationales"], strict=True):
        words = list(chain(*document.sentences))
        kept = [tuple(span.values()) for span in rationale["hard_rationale_predictions"]]
        gold = row.gold[document.id]
        documents.append((_marked_words(words, kept), _marked_words(words, gold) if gold else None))
    return Card(
        name=row.id,
        query=row.query,
        label=record["classification"],
        probability=max(record["classification_scores"].values()),
        true_label=row.label,
        documents=documents,
    )


def write_page(cards: list[Card], path: Path, *, name: str, total: int) -> None:
    source = files(__package__).joinpath("page.html").read_text("utf-8")
    template = jinja2.Template(
        source, autoescape=True, trim_blocks=True, finalize=lambda value: printable(str(value))
    )
    page = template.render(cards=cards, name=name, total=total)
    path.write_text(page, "utf-8", "backslashreplace")


def _marked_words(words: list[str], spans: Sequence[tuple[int, ...]]) -> Marked:
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    return _marked(" ".join(words), [(starts[a], starts[b] - 1) for a, b in spans if a < b])


def _marked(text: str, spans: Iterable[tuple[int, int]]) -> Marked:
    """`spans` are in order of their starts, and may overlap."""
    pieces, done = [], 0
    for start, end in spans:
        start, end = max(start, done), max(end, done)
        pieces += [(text[done:start], False), (text[start:end], True)]
        done = end
    return [piece for piece in (*pieces, (text[done:], False)) if piece[0]]
