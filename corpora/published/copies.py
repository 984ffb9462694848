"""A publisher's file: the user's own copy if there is one, else a download."""

import os
from pathlib import Path

from corpora.published.downloads import Download, cache_folder, fetch


def local_copy(folder: str, name: str) -> Path | None:
    """The file in that folder of `MIXEXPL_DATA_DIR`, if it is there."""
    root = os.environ.get("MIXEXPL_DATA_DIR")
    return Path(root, folder, name) if root and Path(root, folder, name).is_file() else None


def obtain(folder: str, download: Download) -> Path:
    return local_copy(folder, download.name) or fetch(download, cache_folder() / folder)
