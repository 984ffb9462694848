"""Extracting from a table of texts, or from a split of an ERASER set, into files."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from corpora.eraser.reader import is_eraser, read_eraser
from corpora.errors import DataError
from corpora.labelled import TextColumns, Texts, read_texts
from corpora.tables.cells import split_named
from corpora.tables.source import HowToRead, Place, as_source
from corpora.tables.writer import output_suffix, write_table
from mixexpl.errors import SettingsError
from mixexpl.storage.files import atomic, refuse_existing
from models.common import checkpoint
from models.metrics.rationales import check_pi
from models.sparse_ib import page
from models.sparse_ib.settings import KIND

if TYPE_CHECKING:
    from models.sparse_ib.extractor import Extractor

_ADDED = ("prediction", "probabilities", "rationale")


def extract_file(
    model: str | Path,
    data: Place,
    out: str | Path,
    *,
    split: str | None = None,
    html: str | Path | None = None,
    pi: float | None = None,
    text_column: str | None = None,
    query_column: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **how: Unpack[HowToRead],
) -> Counter[str | None]:
    """Write the predictions to `out`. Returns the count of each label; a blank text has None."""
    check_pi(pi)
    source = as_source(data, **how)
    suffix, paths = output_suffix(Path(out)), [Path(path) for path in (out, html) if path]
    if len({path.resolve() for path in (*paths, source.path)}) <= len(paths):
        raise SettingsError("The input, --out and --html must be different files.")
    for path in paths:
        refuse_existing(path, overwrite=overwrite)
    checkpoint.read_config(Path(model), KIND)
    if from_eraser := is_eraser(source.name):
        if split_named(split or "") is None:
            raise SettingsError("Name a split of this ERASER set: --split train, val or test.")
        if suffix not in (".jsonl", ".json", ".parquet"):
            raise SettingsError("ERASER's predictions are nested. End --out in .jsonl.")
        rows = read_eraser(source.name, str(split))
    else:
        if split is not None:
            raise SettingsError(f"--split is for ERASER sets. Every row of {data} is read.")
        names = TextColumns(text=text_column, query=query_column)
        texts = read_texts(source, columns=names)
        if taken := texts.table.find(*_ADDED):
            raise DataError(f"{data} has a column {taken!r}, which would be replaced. Rename it.")

    with ExitStack() as stack:
        temporaries = [stack.enter_context(atomic(path)) for path in paths]
        for temporary in temporaries:
            temporary.touch()
        from models.sparse_ib.extractor import Extractor  # Slow, so after all that could be wrong.

        extractor = Extractor(model, pi=pi)
        if from_eraser:
            records = extractor.eraser(rows, progress=progress)
            columns = {name: [record[name] for record in records] for name in records[0]}
            labels = columns["classification"]
            cards: Iterator[page.Card] = map(page.eraser_card, rows, records)
            write_table(columns, temporaries[0], suffix=suffix)
        else:
            labels, cards = _extract_table(extractor, texts, temporaries[0], suffix, progress)
        if html:
            page.write_page(cards, temporaries[1], name=source.path.name, total=len(labels))
    return Counter(labels)


def _extract_table(
    extractor: "Extractor", texts: Texts, path: Path, suffix: str, progress: bool
) -> tuple[list[Any], Iterator[page.Card]]:
    results = extractor.many(texts.texts, texts.queries, progress=progress)
    labels = [result.label for result in results]
    probabilities = [result.probabilities or None for result in results]
    rationales = [[asdict(part) for part in result.rationale] for result in results]
    added = dict(zip(_ADDED, (labels, probabilities, rationales), strict=True))
    write_table({**texts.table.columns, **added}, path, suffix=suffix)
    return labels, (page.text_card(texts, row, result) for row, result in enumerate(results))
