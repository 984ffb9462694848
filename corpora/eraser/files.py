"""The files of an ERASER data set, in a folder or in an archive that is never unpacked."""

import gzip
import io
import tarfile
import zlib
from collections import defaultdict
from pathlib import Path, PurePosixPath

from corpora.errors import DataError

#: An archive is held in memory, and a file is read whole, so either is refused past this size.
MAX_BYTES = 2 * 1024**3

_NO_DOCUMENTS = "holds no ERASER data set, which has docs/ or docs.jsonl beside its splits."


class Folder:
    def __init__(self, path: Path) -> None:
        if not holds_documents(path):
            inside = sorted(child.name for child in path.iterdir() if holds_documents(child))
            advice = f" Name a folder in it: {', '.join(inside)}." if inside else ""
            raise DataError(f"{path} {_NO_DOCUMENTS}{advice}")
        self._path = path
        self.has_docs_folder = (path / "docs").is_dir()

    def where(self, name: str) -> str:
        return str(self._path / name)

    def read(self, name: str) -> bytes | None:
        path = self._path / name
        if not path.is_file():
            return None
        folder = self._path / "docs" if name.startswith("docs/") else self._path
        if not path.resolve().is_relative_to(folder.resolve()):
            raise DataError(f"{path} leads outside {folder}. Put the file itself there.")
        if path.stat().st_size > MAX_BYTES:
            raise DataError(f"{path} is over the limit of {MAX_BYTES:,} bytes.")
        return path.read_bytes()


class Archive:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._content = _decompressed(path)
            with tarfile.open(fileobj=self._content, mode="r:", encoding="utf-8") as archive:
                members = archive.getmembers()
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise DataError(
                f"{path} is damaged, or isn't a .tar.gz archive ({error}). "
                "Name an ERASER archive or its unpacked folder."
            ) from error
        self._members: dict[PurePosixPath, list[tarfile.TarInfo]] = defaultdict(list)
        for member in members:
            if leaves_folder(member.name):
                raise DataError(f"{path} has a member outside its folder: {member.name!r}.")
            if not member.isdir() and "__MACOSX" not in member.name:
                self._members[PurePosixPath(member.name)].append(member)
        self._root = self._find_root()
        docs = self._root / "docs"
        self.has_docs_folder = any(name.is_relative_to(docs) for name in self._members)

    def where(self, name: str) -> str:
        return f"{self._path}: {self._root / name}"

    def read(self, name: str) -> bytes | None:
        if (members := self._members.get(self._root / name)) is None:
            return None
        if len(members) > 1:
            raise DataError(f"{self.where(name)} is in the archive {len(members)} times.")
        [member] = members
        if not member.isfile() or member.issparse():
            raise DataError(f"{self.where(name)} is a link or a special file, not a plain one.")
        self._content.seek(member.offset_data)
        return self._content.read(member.size)

    def _find_root(self) -> PurePosixPath:
        """The outermost folder with documents."""
        roots = {
            name.parts[: name.parts.index(documents)]
            for name in self._members
            for documents in ("docs", "docs.jsonl")
            if documents in name.parts
        }
        if not roots:
            raise DataError(f"{self._path} {_NO_DOCUMENTS}")
        depth = min(map(len, roots))
        outermost = sorted(PurePosixPath(*root) for root in roots if len(root) == depth)
        # The publisher's archives hold a second form of some sets beside the set itself.
        forms = {f"{root}_{form}" for root in outermost for form in ("simplified", "flat")}
        outermost = [root for root in outermost if str(root) not in forms]
        if len(outermost) > 1:
            raise DataError(
                f"{self._path} holds several data sets: {', '.join(map(str, outermost))}. "
                "Unpack it and name one."
            )
        return outermost[0]


def holds_documents(folder: Path) -> bool:
    return (folder / "docs").is_dir() or (folder / "docs.jsonl").is_file()


def leaves_folder(name: str) -> bool:
    return name.startswith("/") or ".." in name.split("/")


def _decompressed(path: Path) -> io.BytesIO:
    """One pass, which also checks gzip's checksum. Members can then be read in any order."""
    content = io.BytesIO()
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        while chunk := stream.read(1 << 20):
            content.write(chunk)
            if content.tell() > MAX_BYTES:
                raise DataError(
                    f"{path} unpacks to over the limit of {MAX_BYTES:,} bytes. "
                    "Unpack it yourself and name the folder."
                )
    content.seek(0)
    return content
