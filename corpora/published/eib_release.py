"""The files that the EIB authors published, by name: `eib:mixexpl_test`."""

from dataclasses import replace
from pathlib import Path

from corpora.errors import DataError
from corpora.published.copies import obtain
from corpora.published.downloads import github

PREFIX = "eib:"
_FOLDER = "eib_release"
_COMMIT = "qtli/EIB", "ee3c3755eb433a2b4dbb2483ba5e98cc4e789f0b"
_FILES = {
    "mixexpl_dev": (
        "data/MixExpl/dev.csv",
        "1e4fbd9279645247a42653a5692b00a4adbf5d91f8ee819cc118e02d90dbfac0",
    ),
    "mixexpl_test": (
        "data/MixExpl/test.csv",
        "22a3e589ea9b6a3717fa5f92dc90cd0d23ad13a219fef8d3d531fafdd2e91af5",
    ),
    "prompt_ecqa_test": (
        "data/MixExpl/prompt_ecqa_test.csv",
        "2d7c007f49e6aa251115e28f6984347482dcf0a7df85a04036cc038a90b7af86",
    ),
    "prompt_filter_ecqa_test": (
        "data/MixExpl/prompt_filter_ecqa_test.csv",
        "fd42479e14009a9bbb54c1d056bf3d1525ca10b0c8aaff21d23aaf48319dcc64",
    ),
    "candidates_ecqa_dev": (
        "code/Supervised/data/ecqa_dev.csv",
        "d168492a0892c7be0c164e490fd7001c110a8542b332ff24f9a3f1ba7f4be88e",
    ),
    "candidates_esnli_train": (
        "code/Supervised/data/esnli_train.csv",
        "6ddda2c91e4305489b2d490ee83e42a02d8cd112470cfca63695e2b86556ac3b",
    ),
    "candidates_esnli_dev": (
        "code/Supervised/data/esnli_dev.csv",
        "bf6f9b93222e330c874d3a7a9f8c74cd8d8c1c4d7bc85157af836529f249ff55",
    ),
    "candidates_esnli_test": (
        "code/Supervised/data/esnli_test.csv",
        "2f81e9fbf18b59617a2f6285211fe46c7104526f2dc5cdd3c9368c11c51d605a",
    ),
}


def locate(name: str | Path) -> Path:
    """A path as it is; a published file from `MIXEXPL_DATA_DIR`, or else downloaded."""
    if not str(name).startswith(PREFIX):
        return Path(name)
    stem = str(name).removeprefix(PREFIX)
    if stem not in _FILES:
        raise DataError(f"There is no {name}; choose from {', '.join(PREFIX + n for n in _FILES)}.")
    path, sha256 = _FILES[stem]
    download = replace(github(*_COMMIT, path, sha256), name=f"{stem}.csv")
    return obtain(_FOLDER, download)
