"""Extracting from a table of texts, or from a split of an ERASER set, into files or a frame."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from corpora.eraser.reader import is_eraser, read_eraser
from corpora.eraser.rows import RationaleRow
from corpora.labelled import TextColumns, locate_texts, read_texts
from corpora.tables import Source, Table, read_chunks, read_table, write_chunks
from corpora.tables.cells import split_named
from corpora.tables.source import HowToRead, Place, as_source
from corpora.tables.table import batches
from corpora.tables.writer import output_suffix
from mixexpl import __version__
from mixexpl.errors import SettingsError
from mixexpl.storage.files import atomic, refuse_existing
from mixexpl.terminal import progress_bars
from models.common import checkpoint
from models.common.streaming import stream_table
from models.explain.journal import journal_for
from models.metrics.rationales import check_pi
from models.sparse_ib import page
from models.sparse_ib.settings import KIND
from perturb.text.identity import digest

if TYPE_CHECKING:
    import pandas as pd

    from models.sparse_ib.extractor import Extractor

_ADDED = ("prediction", "probabilities", "rationale")
#: Rows between two checkpoints. ERASER's documents are long.
_TABLE_ROWS, _ERASER_ROWS = 256, 64


@dataclass(frozen=True, kw_only=True)
class _Extracting:
    """One call's settings, and all that it keeps of the rows."""

    #: Slow, so it is first called when all that could be wrong with the files has been checked.
    extractor: Callable[[], "Extractor"]
    #: All that decides a result but the rows.
    settings: dict[str, Any]
    out: Path | None
    overwrite: bool
    progress: bool
    #: The most cards to keep.
    page_rows: int
    labels: Counter[str | None] = field(default_factory=Counter)
    cards: list[page.Card] = field(default_factory=list)

    def count(self, labels: list[Any], cards: Iterator[page.Card]) -> None:
        self.labels.update(labels)
        self.cards.extend(islice(cards, self.page_rows - len(self.cards)))


def extract_file(
    model: str | Path,
    data: Place,
    out: str | Path | None = None,
    *,
    split: str | None = None,
    html: str | Path | None = None,
    pi: float | None = None,
    text_column: str | None = None,
    query_column: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **how: Unpack[HowToRead],
) -> "Counter[str | None] | pd.DataFrame":
    """Write the predictions to `out`. Returns the count of each label; a blank text has None.

    After an interruption, the same call resumes. Without `out`, the rows come back as a DataFrame.
    """
    check_pi(pi)
    source = as_source(data, **how)
    suffix = None if out is None else output_suffix(Path(out))
    paths = [Path(path) for path in (out, html) if path]
    if len({path.resolve() for path in (*paths, source.path)}) <= len(paths):
        raise SettingsError("The input, --out and --html must be different files.")
    for path in paths:
        refuse_existing(path, overwrite=overwrite)
    checkpoint.read_config(Path(model), KIND)
    columns = TextColumns(text=text_column, query=query_column)
    if from_eraser := is_eraser(source.name):
        if split_named(split or "") is None:
            raise SettingsError("Name a split of this ERASER set: --split train, val or test.")
        if suffix in (".csv", ".tsv"):
            raise SettingsError("ERASER's predictions are nested. End --out in .jsonl.")
    elif split is not None:
        raise SettingsError(f"--split is for ERASER sets. Every row of {source} is read.")

    @cache
    def extractor() -> "Extractor":
        from models.sparse_ib.extractor import Extractor

        return Extractor(model, pi=pi)

    job = _Extracting(
        extractor=extractor,
        settings={"model": checkpoint.model_digest(Path(model)), "pi": pi, **asdict(columns)},
        out=None if out is None else Path(out),
        overwrite=overwrite,
        progress=progress,
        page_rows=page.MAX_ROWS if html else 0,
    )
    with atomic(Path(html), overwrite=overwrite) if html else nullcontext() as temporary:
        if from_eraser:
            frame = _extract_split(job, read_eraser(source.name, str(split)))
        else:
            frame = _extract_table(job, locate_texts(source), columns)
        if temporary:
            page.write_page(job.cards, temporary, name=source.path.name, total=job.labels.total())
    return job.labels if frame is None else frame


def _extract_table(job: _Extracting, source: Source, columns: TextColumns) -> "pd.DataFrame | None":
    is_first = True

    def all_queries() -> Iterator[str]:
        for chunk in read_chunks(source, expect=columns.expected):
            yield from read_texts(chunk, columns=columns).queries

    def extract(table: Table, *, progress: bool = False) -> dict[str, list[Any]]:
        nonlocal is_first
        texts = read_texts(table, columns=columns)
        table.refuse_replacing(*_ADDED, by="extracting")
        if is_first:  # The source is read again only if it is in doubt.
            job.extractor().require_queries(chain(texts.queries, all_queries()))
            is_first = False
        results = job.extractor().of_table(texts, progress=progress)
        return {
            "prediction": [result.label for result in results],
            "probabilities": [result.probabilities or None for result in results],
            "rationale": [list(map(asdict, result.rationale)) for result in results],
        }

    def count(table: Table) -> None:
        job.count(table.values("prediction"), page.text_cards(read_texts(table, columns=columns)))

    if job.out is None:
        table = read_table(source, expect=columns.expected)
        count(table := table.with_columns(extract(table, progress=job.progress)))
        return table.to_frame()
    stream_table(
        source,
        job.out,
        extract,
        settings=job.settings,
        expect=columns.expected,
        rows=_TABLE_ROWS,
        on_chunk=count,
        label="Extracting",
        overwrite=job.overwrite,
        progress=job.progress,
    )
    return None


def _extract_split(job: _Extracting, rows: list[RationaleRow]) -> "pd.DataFrame | None":
    """The rows are in memory, and their predictions, which are far larger, in the journal."""
    documents = {each.id: each for row in rows for each in row.documents}
    plan = {
        **job.settings,
        "input": digest([*documents.values(), *((r.id, r.query, r.gold) for r in rows)]),
        "mixexpl": __version__,
    }
    # Rows about one document go together, so that it is read once.
    in_turn = sorted(rows, key=lambda row: [each.id for each in row.documents])
    with journal_for(job.out, plan, overwrite=job.overwrite) as journal:
        turns = batches(in_turn, _ERASER_ROWS)
        if waiting := [some for some in turns if f"row {some[0].id}" not in journal.done]:
            job.extractor().check_split(rows)
        with progress_bars(show=job.progress) as bars:
            finished = len(rows) - sum(map(len, waiting))
            title = "Resuming" if finished else "Extracting"
            bar = bars.add_task(title, total=len(rows), completed=finished)
            for some in waiting:
                records = job.extractor().of_split(some)
                journal.add({f"row {record['annotation_id']}": record for record in records})
                bars.advance(bar, len(some))

        def chunks() -> Iterator[dict[str, list[Any]]]:
            for some in batches(rows, _ERASER_ROWS if job.out else None):
                records = [journal.done[f"row {row.id}"] for row in some]
                columns = {name: [record[name] for record in records] for name in records[0]}
                job.count(columns["classification"], map(page.eraser_card, some, records))
                yield columns

        if job.out is None:
            import pandas as pd

            return pd.DataFrame(next(chunks()))
        with atomic(job.out) as temporary:
            write_chunks(chunks(), temporary, suffix=job.out.suffix)
    return None
