"""A file's bytes and lines, whether or not it is compressed."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa

from corpora.errors import DataError

#: What is held in memory at once is refused past this size.
MAX_BYTES = 2 * 1024**3

_BLOCK = 1 << 20
_ADVICE = "Name its encoding with --encoding, such as cp1252 or utf-16, or save it as UTF-8."
_FENCE = re.compile(r"```\w*\s*")


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise DataError(f"{path} holds {len(names)} files, not one. Unpack it and name them.")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # A password, or a method that Python lacks.
            raise DataError(f"{path} can't be unpacked: {error}.") from error


COMPRESSIONS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
    ".zip": _only_member,
}


def plain_name(path: Path) -> Path:
    """`rows.csv` for `rows.csv.gz`."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def too_large(name: object) -> DataError:
    return DataError(
        f"{name} expands to over the limit of {MAX_BYTES:,} bytes. Split it into parts."
    )


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    if (decompress := COMPRESSIONS.get(path.suffix.lower())) is None:
        with path.open("rb") as file:
            yield file
        return
    try:
        with decompress(path) as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DataError(f"{path} can't be unpacked as {path.suffix}: {error}.") from error


def _blocks(path: Path) -> Iterator[bytes]:
    with opened(path) as file:
        for number, block in enumerate(iter(partial(file.read, _BLOCK), b"")):
            if number * _BLOCK >= MAX_BYTES:
                raise too_large(path)
            yield block


def plain_size(path: Path) -> int:
    return path.stat().st_size if plain_name(path) == path else sum(map(len, _blocks(path)))


@contextmanager
def seekable(path: Path) -> Iterator[Any]:
    """For formats that are not read from start to end."""
    with path.open("rb") if plain_name(path) == path else TemporaryFile() as file:
        if plain_name(path) != path:
            file.writelines(_blocks(path))
            file.seek(0)
        yield file


class Lines:
    """A text file's lines, with no byte-order mark. Each iteration reads it afresh."""

    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        first = next(self._read(newline=""), "")
        # Where rows end in \r\n or \r, the line ends in a cell were changed too, and read as \n.
        self._newline = None if "\r" in first else ""
        if "\0" in first[:2]:
            raise self._misread(", line 1: the text")
        # A table copied from a chat comes in a Markdown fence. Its lines keep their numbers.
        self._fence_end = 0
        if _FENCE.fullmatch(first.lstrip("\ufeff")):
            for number, line in enumerate(self._read(self._newline), 1):
                if line.strip():
                    self._fence_end = number if line.strip() == "```" else 0

    def __iter__(self) -> Iterator[str]:
        lines = self._read(self._newline)
        first = next(lines, "").lstrip("\ufeff")
        if self._fence_end:
            yield "\n"
            yield from (line for _, line in zip(range(2, self._fence_end), lines, strict=False))
        else:
            yield first
            yield from lines

    def _read(self, newline: str | None) -> Iterator[str]:
        count = 0
        try:
            with opened(self._path) as file:
                text = io.TextIOWrapper(file, self._encoding, newline=newline)
                while line := text.readline(MAX_BYTES):
                    if len(line) == MAX_BYTES:
                        raise too_large(f"{self._path}, line {count + 1}")
                    count += 1
                    yield line
        except LookupError as error:
            raise DataError(f"There is no text encoding {self._encoding!r}. {_ADVICE}") from error
        except UnicodeDecodeError as error:
            count += error.object.count(b"\n", 0, error.start)
            raise self._misread(f", line {count + 1}: the text") from error
        except UnicodeError as error:
            raise self._misread("") from error

    def _misread(self, where: str) -> DataError:
        return DataError(f"{self._path}{where} isn't {self._encoding}. {_ADVICE}")
