"""Adding columns to a table of any length: a chunk at a time, and resuming after a kill."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from corpora.rows import file_sha256
from corpora.tables.reader import CHUNK_ROWS, read_chunks
from corpora.tables.source import Source
from corpora.tables.table import Table
from corpora.tables.writer import output_suffix, write_chunks
from mixexpl import __version__
from mixexpl.storage.files import atomic, refuse_existing, refuse_lossy_rewrite
from mixexpl.terminal import progress_bars
from models.explain.journal import journal_for
from perturb.text.identity import digest

#: New columns, each with a value that JSON can hold for every row of a chunk.
Added: TypeAlias = Mapping[str, list[Any]]


def stream_table(
    source: Source,
    out: Path,
    add: Callable[[Table], Added],
    *,
    settings: dict[str, Any],
    expect: Collection[str] = (),
    rows: int = CHUNK_ROWS,
    on_chunk: Callable[[Table], object] = lambda chunk: None,
    label: str = "Working",
    overwrite: bool = False,
    progress: bool = False,
) -> int:
    """Write the source's rows to `out`, with the columns that `add` gives. Returns their number.

    `settings` is all that decides those columns but the rows, such as a model's fingerprint. With
    the same settings and input, a later call skips the chunks that an interrupted one finished.
    `add` first runs when all that could be wrong with the files has been checked, so it is the
    place to load a model. `on_chunk` gets every chunk with its new columns, skipped ones too.
    """
    suffix = output_suffix(out)
    refuse_existing(out, overwrite=overwrite)
    chunks = read_chunks(source, rows=rows, expect=expect)
    first = next(chunks)
    refuse_lossy_rewrite(first, out)
    plan = {
        **settings,
        "input": _fingerprint(source, first),
        "encoding": source.encoding,
        "sheet": source.sheet,
        "chunk rows": rows,
        "mixexpl": __version__,
    }
    with (
        journal_for(out, plan, overwrite=overwrite) as journal,
        atomic(out) as temporary,
        progress_bars(show=progress) as bars,
    ):
        bar = bars.add_task("Resuming" if journal.done else label, total=first.total)

        def finished() -> Iterator[Table]:
            for chunk in chain([first], chunks):
                if (key := f"rows from {chunk.start}") not in journal.done:
                    journal.add({key: _checked(add(chunk), chunk)})
                    bars.advance(bar, len(chunk))
                else:  # Not an advance, which would count towards the speed.
                    bars.reset(bar, completed=chunk.start + len(chunk))
                # As stored, so that it makes no difference which run did the work.
                whole = chunk.with_columns(journal.done[key])
                on_chunk(whole)
                yield whole

        write_chunks(finished(), temporary, suffix=suffix)
    return first.total or 0


def _fingerprint(source: Source, first: Table) -> str:
    if first.files:
        return digest([file.name, file_sha256(file)] for file in first.files)
    return digest(
        [name, repr(chunk.values(name))] for chunk in read_chunks(source) for name in chunk.columns
    )


def _checked(added: Added, chunk: Table) -> Added:
    chunk.refuse_replacing(*added, by="this command")
    if short := [name for name, cells in added.items() if len(cells) != len(chunk)]:
        raise ValueError(f"{short[0]!r} doesn't have one value for each of {len(chunk)} rows.")
    return dict(added)
