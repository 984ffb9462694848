"""ERASER's data sets (DeYoung et al. 2020), by name, as an archive or as a folder."""

import codecs
import io
import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from corpora.eraser.files import Archive, Folder, holds_documents, leaves_folder
from corpora.eraser.rows import Document, RationaleRow, TokenSpan
from corpora.errors import DataError
from corpora.published.downloads import Download, cache_folder, fetch
from corpora.records import Record
from corpora.tables.cells import split_named

NAMES = ("movies", "fever", "multirc", "boolq", "evidence_inference", "cose", "esnli")

_URL = "https://www.eraserbenchmark.com/zipped"
_SHA256 = {
    "movies": "66e18d4e6c9df9e9f5544572b0bfe92a39673f74ecbfc3859b46cedb2f5b2dee",
    "multirc": "7d3364fad630d0949b40cc5c4b9fd7fac0ec9ebb3a31ffa92a491e3883edd826",
}
_SPLIT_FILES = {"train": "train.jsonl", "validation": "val.jsonl", "test": "test.jsonl"}


class _Evidence(Record):
    """The published text and sentence numbers are unreliable, so they aren't read."""

    docid: str
    start_token: int
    end_token: int


class _Annotation(Record):
    annotation_id: str
    query: str
    classification: str
    docids: list[str] | None = None
    evidences: list[list[_Evidence]] | None = None


class _StoredDocument(Record):
    docid: str
    document: str


def is_eraser(data: str | Path) -> bool:
    """Whether `data` names a set, a set's folder or an archive, and so no table."""
    if str(data) == "demo":
        return holds_documents(Path(data))
    if (path := Path(data)).is_dir() and any(map(holds_documents, (path, *path.iterdir()))):
        return True
    return data in NAMES or str(data).lower().endswith((".tar.gz", ".tgz", ".tar"))


def locate(data: str | Path) -> Path:
    """A path as it is; a set's name from `MIXEXPL_DATA_DIR`, or else downloaded."""
    path = Path(data)
    if data in NAMES and not holds_documents(path):
        name = f"{data}.tar.gz"
        local = Path(os.environ.get("MIXEXPL_DATA_DIR") or cache_folder(), "eraser")
        if (local / name).is_file():
            return local / name
        if holds_documents(local / data):
            return local / data
        download = Download(url=f"{_URL}/{name}", name=name, sha256=_SHA256.get(str(data)))
        return fetch(download, cache_folder() / "eraser")
    if not path.exists():
        raise DataError(
            f"{data} doesn't exist. Name an ERASER folder or archive, or one of {', '.join(NAMES)}."
        )
    return path


def read_eraser(data: str | Path, split: str) -> list[RationaleRow]:
    """The rows of `train`, `val` or `test` in file order, with their whole documents."""
    if (spelled := split_named(split)) is None:
        raise DataError(f"There is no split {split!r}; choose train, val or test.")
    path = locate(data)
    files = Folder(path) if path.is_dir() else Archive(path)
    name = _SPLIT_FILES[spelled]
    if (content := files.read(name)) is None:
        raise DataError(f"{files.where(name)} doesn't exist.")
    find = cache(_document_finder(files))
    rows: dict[str, RationaleRow] = {}
    for where, line in _lines(content, files.where(name)):
        row = _row(_Annotation.checked(line, where), find, where)
        if row.id in rows:
            raise DataError(f"{where}: an earlier row has the annotation_id {row.id!r} too.")
        rows[row.id] = row
    if not rows:
        raise DataError(f"{files.where(name)} is empty.")
    return list(rows.values())


def _lines(content: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    for number, line in enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if line.strip():
            yield f"{name}, line {number}", line


def _row(annotation: _Annotation, find: Callable[[str], Document], where: str) -> RationaleRow:
    evidences = [evidence for group in annotation.evidences or () for evidence in group]
    named = [*(annotation.docids or ()), *(evidence.docid for evidence in evidences)]
    # e-SNLI lists no documents, and a neutral row has no evidence in its premise.
    pair = [f"{annotation.annotation_id}_{part}" for part in ("premise", "hypothesis")]
    if set(named) <= set(pair):
        with suppress(DataError):
            named = [find(docid).id for docid in pair]
    try:
        documents = {docid: find(docid) for docid in named or [annotation.annotation_id]}
    except DataError as error:
        raise DataError(f"{where}: {error}") from error
    gold: dict[str, set[TokenSpan]] = {docid: set() for docid in documents}
    for evidence in evidences:
        start, end = evidence.start_token, evidence.end_token
        count = documents[evidence.docid].token_count
        if start != end and not 0 <= start < end <= count:
            raise DataError(
                f"{where}: the evidence from token {start} to {end} isn't a span of "
                f"{evidence.docid!r}, which has {count:,} tokens."
            )
        gold[evidence.docid].add(TokenSpan(start, end))
    return RationaleRow(
        id=annotation.annotation_id,
        query=annotation.query,
        label=annotation.classification,
        documents=tuple(documents.values()),
        gold={docid: tuple(sorted(spans)) for docid, spans in gold.items()},
    )


def _document_finder(files: Folder | Archive) -> Callable[[str], Document]:
    if (content := files.read("docs.jsonl")) is None:
        return partial(_from_docs_folder, files)
    name = files.where("docs.jsonl")
    if files.has_docs_folder:
        raise DataError(f"{name} has a folder docs/ beside it. Keep one of the two.")
    texts: dict[str, str] = {}
    for where, line in _lines(content, name):
        stored = _StoredDocument.checked(line, where)
        if texts.setdefault(stored.docid, stored.document) != stored.document:
            raise DataError(f"{where}: another document has the docid {stored.docid!r} too.")
    return partial(_from_docs_file, texts, name)


def _from_docs_file(texts: dict[str, str], name: str, docid: str) -> Document:
    """Here ERASER's offsets count the empty tokens between spaces, and blank lines."""
    if docid not in texts:
        raise DataError(f"{name} has no document {docid!r}.")
    sentences = (tuple(line.strip().split(" ")) for line in texts[docid].split("\n"))
    return Document(id=docid, sentences=tuple(sentences))


def _from_docs_folder(files: Folder | Archive, docid: str) -> Document:
    """Here they don't. Only a plain space ends a token."""
    if leaves_folder(docid):
        raise DataError(f"the document id {docid!r} leads outside docs/.")
    # A file system may have stored the accents of a name in either form.
    for name in (docid, unicodedata.normalize("NFC", docid), unicodedata.normalize("NFD", docid)):
        if (content := files.read(f"docs/{name}")) is not None:
            break
    else:
        raise DataError(f"{files.where('docs')} has no document {docid!r}.")
    try:
        lines = [line.strip() for line in io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")]
    except UnicodeDecodeError as error:
        raise DataError(f"{files.where(f'docs/{name}')} isn't UTF-8. Save it so.") from error
    sentences = (tuple(filter(None, line.split(" "))) for line in lines if line)
    return Document(id=docid, sentences=tuple(sentences))
