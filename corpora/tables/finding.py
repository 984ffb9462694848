"""The files that a name stands for, and the split that a file's or a folder's name spells."""

import glob
import re
from pathlib import Path
from urllib.parse import unquote

from corpora.errors import DataError
from corpora.tables.cells import split_named
from corpora.tables.opening import COMPRESSIONS, plain_name

DELIMITED = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
JSON = (".json", ".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*DELIMITED, *JSON, ".parquet", ".arrow", *WORKBOOKS)

#: What `datasets` and `mixexpl build` put beside their shards.
_NO_SHARD = re.compile(
    r"(state|dataset_(dict|infos?)|manifest)\.json|cache-\w+\.arrow|(readme|licen[cs]e)\.txt",
    re.IGNORECASE,
)


def format_of(path: Path) -> str:
    return plain_name(path).suffix.lower()


def is_glob(path: Path) -> bool:
    return not path.exists() and glob.has_magic(str(path))


def root_of(path: Path) -> Path:
    """The file or folder that is named; of a glob, the folder in which it starts."""
    if is_glob(path):
        return next(folder for folder in path.parents if not is_glob(folder))
    return path


def table_files(path: Path) -> list[Path]:
    """The file itself, or the shards of a folder or a glob, in the order of their numbers."""
    if is_glob(path):
        found = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        files = [shard for match in found for shard in _shards(match)]
    elif (path / ".work/plan.json").exists() and not (path / "manifest.json").exists():
        raise DataError(f"The build in {path} is unfinished. Run its command again to resume.")
    elif path.is_dir():
        files = _shards(path)
    elif not path.exists():
        raise DataError(f"{path} doesn't exist.")
    elif format_of(path) not in SUFFIXES:
        raise DataError(
            f"Can't read {path}: its name must end in one of {', '.join(SUFFIXES)}, "
            f"which {', '.join(COMPRESSIONS)} may follow."
        )
    else:
        return [path]
    if not files:
        raise DataError(f"{path} has no file that ends in one of {', '.join(SUFFIXES)}.")
    if path.is_dir() and len(kinds := sorted(set(map(format_of, files)))) > 1:
        raise DataError(
            f"{path} holds files of several kinds ({', '.join(kinds)}). "
            f"Name one file, or a glob in quotes, such as '{path}/*{kinds[0]}'."
        )
    return sorted(set(files), key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def _shards(path: Path) -> list[Path]:
    if path.is_dir():
        shown = (child for child in path.iterdir() if not child.name.startswith((".", "_", "~$")))
        # A link to a folder could lead round in a circle.
        inside = (child for child in shown if not (child.is_dir() and child.is_symlink()))
        return [shard for child in inside for shard in _shards(child)]
    return [path] if format_of(path) in SUFFIXES and not _NO_SHARD.fullmatch(path.name) else []


def split_in(name: str) -> str | None:
    """The one split among a name's words: `test-00000-of-00001`, `reviews_dev`, `train2`."""
    splits = set(filter(None, map(split_named, re.split(r"[\W\d_]+", name))))
    return splits.pop() if len(splits) == 1 else None


def split_of(file: Path, root: Path) -> str | None:
    """From the file's name, or a folder named for a split alone: its own, or one up to `root`."""
    folders = [file.parent, *(up for up in file.parents if up.is_relative_to(root))]
    named = (split_named(folder.name.removeprefix("split=")) for folder in folders)
    return split_in(plain_name(file).stem) or next(filter(None, named), None)


def partitions(file: Path, root: Path) -> dict[str, str]:
    """The columns that Spark and pyarrow store as folders named `column=value`."""
    folders = file.relative_to(root).parts[:-1]
    found = (folder.partition("=") for folder in folders if "=" in folder)
    return {name: unquote(value) for name, _, value in found}
