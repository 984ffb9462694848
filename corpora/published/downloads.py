"""Publishers' files: where they are, and fetching them into the user's cache."""

import tempfile
import zipfile
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from corpora.errors import DataError


@dataclass(frozen=True, kw_only=True)
class Download:
    url: str
    #: The file's name in the cache.
    name: str
    sha256: str | None = None


def github(repository: str, commit: str, path: str, sha256: str | None = None) -> Download:
    url = f"https://raw.githubusercontent.com/{repository}/{commit}/{path}"
    return Download(url=url, name=PurePosixPath(path).name, sha256=sha256)


def cache_folder() -> Path:
    import platformdirs  # Not at the top: training on local files runs without it.

    return platformdirs.user_cache_path("mixexpl") / "data"


def fetch(download: Download, folder: Path, *, progress: bool = True) -> Path:
    """The file in `folder`, downloaded first unless it is there. A failure leaves nothing."""
    import pooch

    target = folder / download.name
    if target.is_file():
        return target
    folder.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    try:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            downloader = pooch.HTTPDownloader(progressbar=progress, timeout=60, chunk_size=1 << 16)
            pooch.retrieve(download.url, download.sha256, download.name, scratch, None, downloader)
            fetched = Path(scratch, download.name)
            with fetched.open("rb") as file:
                if file.read(64).lstrip().lower().startswith((b"<!doctype html", b"<html")):
                    raise ValueError("the server sent a web page")
            fetched.rename(target)
    except (OSError, ValueError) as error:
        raise DataError(
            f"Couldn't download {download.url} ({error}).\n"
            f"Fetch it another way and save it as {target}, "
            "or name local copies with MIXEXPL_DATA_DIR."
        ) from error
    return target


def read_member(archive: Path, pattern: str) -> bytes:
    """The file in a zip archive, at any depth, whose name matches. Nothing is unpacked to disk."""
    try:
        with zipfile.ZipFile(archive) as members:
            for name in sorted(members.namelist()):
                if fnmatch(PurePosixPath(name).name, pattern) and "__MACOSX" not in name:
                    return members.read(name)
    except zipfile.BadZipFile as error:
        raise DataError(f"{archive} is damaged ({error}). Delete it and try again.") from error
    raise DataError(f"{archive} holds no file named {pattern}.")
