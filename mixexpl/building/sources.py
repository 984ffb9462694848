"""Gathering the sources that a build was asked for."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from corpora.published.catalog import CORPORA
from corpora.published.reading import DEMO_DIR, read_corpus
from corpora.rows import SourceCorpus
from mixexpl.errors import SettingsError


def published_sources(
    names: Sequence[str], *, demo: bool, data_dir: Path | None, has_inputs: bool, progress: bool
) -> list[SourceCorpus]:
    """The named corpora, else all six. Beside the user's files, only what the call asks for."""
    if demo and data_dir:
        raise SettingsError("Give --demo or --data-dir, not both.")
    if unknown := [name for name in names if name not in CORPORA]:
        raise SettingsError(f"There is no corpus {unknown[0]!r}; choose from {', '.join(CORPORA)}.")
    if has_inputs and not (names or demo or data_dir):
        return []
    named = DEMO_DIR if demo else data_dir or os.environ.get("MIXEXPL_DATA_DIR")
    folder = Path(named) if named else None
    if folder and not folder.is_dir():
        raise SettingsError(f"The data folder {folder} doesn't exist.")
    chosen = [name for name in CORPORA if name in names or not names]
    return [read_corpus(name, folder, progress=progress) for name in chosen]


def with_distinct_names(sources: Sequence[SourceCorpus]) -> list[SourceCorpus]:
    """Two files of one name, from different folders, become `name` and `name~2`."""
    names = distinct(source.name for source in sources)
    return [replace(source, name=name) for source, name in zip(sources, names, strict=True)]


def distinct(names: Iterable[str]) -> Iterator[str]:
    uses: Counter[str] = Counter()
    for name in names:
        uses[name] += 1
        yield f"{name}~{uses[name]}" if uses[name] > 1 else name
