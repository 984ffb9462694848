"""Reading a corpus of the catalog, from local copies or from its publisher."""

import csv
import hashlib
import io
from dataclasses import replace
from pathlib import Path

from corpora.errors import DataError
from corpora.published.catalog import CORPORA, Part
from corpora.published.downloads import cache_folder, fetch, read_member
from corpora.published.formats import MALFORMED
from corpora.rows import SourceCorpus, SourceRow, Unusable

DEMO_DIR = Path(__file__).parents[1] / "demo"


def read_corpus(name: str, data_dir: Path | None = None, *, progress: bool = True) -> SourceCorpus:
    """Read `data_dir/name`. Without a `data_dir`, download the files into the user's cache."""
    corpus = CORPORA[name]
    folder = (data_dir or cache_folder()) / name
    records: list[SourceRow | Unusable] = []
    fingerprints = {}
    for part in corpus.parts:
        path = _find(part, folder)
        if path is None and data_dir:
            raise DataError(
                f"{folder} has no {part.pattern}. Save {part.download.url} as "
                f"{folder / part.download.name}, or choose other corpora with --corpus."
            )
        path = path or fetch(part.download, folder, progress=progress)
        content = read_member(path, part.pattern) if path.suffix == ".zip" else path.read_bytes()
        fingerprints[part.pattern] = hashlib.sha256(content).hexdigest()
        text = io.TextIOWrapper(io.BytesIO(content), corpus.encoding, newline="")
        try:
            read = list(corpus.read(text, part.split)) if content.strip() else []
        except KeyError as error:
            raise DataError(f"{path} has no column {error}, as {corpus.credit} does.") from error
        except (UnicodeError, csv.Error) as error:
            raise DataError(f"{path} is damaged: {error}.") from error
        if all(record == MALFORMED for record in read):
            raise DataError(f"{path} is empty, or not in the format of {corpus.credit}.")
        records += read if part.split else _cut_in_file_order(read)
    source = SourceCorpus(
        name=name,
        records=records,
        fingerprints=fingerprints,
        credit=corpus.credit,
        licence=corpus.licence,
    )
    if data_dir == DEMO_DIR:
        credit = f"A model-written sample in the format of {corpus.credit}"
        return replace(source, credit=credit, licence="that of mixexpl")
    return source


def _find(part: Part, folder: Path) -> Path | None:
    """The publisher's file or archive, else a matching file, also where an archive unpacks it."""
    if (folder / part.download.name).is_file():
        return folder / part.download.name
    return min(folder.rglob(part.pattern), key=lambda path: (len(path.parts), path), default=None)


def _cut_in_file_order(records: list[SourceRow | Unusable]) -> list[SourceRow | Unusable]:
    """80 / 10 / 10, as the EIB authors cut them, so that their test rows stay out of train."""
    unexplained = [record for record in records if record == Unusable("no-explanation")]
    counted = [record for record in records if record != Unusable("no-explanation")]
    train, validation = int(len(counted) * 0.8), int(len(counted) * 0.9)
    splits = ["train"] * train + ["validation"] * (validation - train) + ["test"] * len(counted)
    return unexplained + [
        replace(record, split=split) if isinstance(record, SourceRow) else record
        for record, split in zip(counted, splits, strict=False)
    ]
