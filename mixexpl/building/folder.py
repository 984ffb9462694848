"""Taking charge of a build's folder without harming anything that is in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from corpora.rows import SPLITS, file_sha256
from mixexpl.building.card import card
from mixexpl.errors import CorpusError
from mixexpl.storage.files import atomic
from mixexpl.storage.manifest import (
    CARD,
    DATA,
    MANIFEST,
    PLAN,
    RECEIPTS,
    WORK,
    Manifest,
    read_manifest,
)
from mixexpl.storage.plans import differences

_SHARDS = [f"{DATA}/{split}-{'[0-9]' * 5}.parquet" for split in SPLITS]
#: What file browsers leave in a folder that they have shown.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_SCRATCH = "unfinished-shards"


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Hold the lock of a folder that is new, empty or a build's. Yields a new scratch folder."""
    try:
        with _locked(folder):
            # This also stops a cluster's workers that are still on an earlier run's shards.
            shutil.rmtree(folder / WORK / _SCRATCH, ignore_errors=True)
            scratch = folder / WORK / _SCRATCH / uuid4().hex
            scratch.mkdir(parents=True)
            yield scratch
    except OSError as error:
        raise CorpusError(
            f"Couldn't build in {folder}: {error}. Any finished shards are kept: "
            "mend the cause and run the command again, or name another folder with --out."
        ) from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if folder.exists() and not folder.is_dir():
        raise CorpusError(f"{folder} is a file. Name a folder with --out.")
    if (folder / MANIFEST).is_file():
        read_manifest(folder)  # Raises if another program wrote it.
    elif not (folder / PLAN).is_file():
        found = [*folder.glob("*"), *folder.glob(f"{WORK}/*")]
        ours = {WORK, "lock", _SCRATCH, *_LITTER}
        if foreign := [p for p in found if p.name not in ours and not p.match(".*.json.*.part")]:
            raise CorpusError(
                f"{folder} holds files that are not a build's, such as "
                f"{foreign[0].relative_to(folder)}. Name a new or empty folder with --out."
            )
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / WORK / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise CorpusError(f"Another build is still running in {folder}.") from None
    try:
        yield
    finally:
        lock.release()
        if (folder / MANIFEST).is_file() or not (folder / PLAN).is_file():
            shutil.rmtree(folder / WORK, ignore_errors=True)


def start(folder: Path, plan: Manifest, *, overwrite: bool) -> Manifest | None:
    """Begin the planned build, or take it up again. Returns its manifest if it is finished."""
    if (folder / MANIFEST).is_file() or (folder / PLAN).is_file():
        found = Manifest.from_file(folder / (MANIFEST if (folder / MANIFEST).is_file() else PLAN))
        if overwrite:
            _clear(folder)
        elif differing := differences(plan.settings, found.settings):
            raise CorpusError(
                f"{folder} holds another build (it differs in: {differing}). "
                "Name another folder with --out, or replace it with --overwrite."
            )
        elif found.finished:
            _check_whole(folder, found)
            return found
    _write(folder, PLAN, plan.to_json())
    return None


def finish(folder: Path) -> Manifest:
    """Write the card, then the manifest, whose presence marks the build as finished."""
    manifest = read_manifest(folder, allow_unfinished=True)
    if not manifest.shards:
        _clear(folder)
        (folder / PLAN).unlink()
        tallies = manifest.corpora.values()
        reasons = sorted({why for tally in tallies for why in (*tally.skipped, *tally.not_applied)})
        raise CorpusError(f"No source row gave a pair ({'; '.join(reasons) or 'there are none'}).")
    manifest.finished = True
    _write(folder, CARD, card(manifest))
    _write(folder, MANIFEST, manifest.to_json())
    return manifest


def _clear(folder: Path) -> None:
    """Remove what a build wrote, and nothing else. At each step the folder is still a build's."""
    shutil.rmtree(folder / RECEIPTS, ignore_errors=True)
    if (folder / MANIFEST).is_file():
        _write(folder, PLAN, Manifest().to_json())
    for path in [folder / MANIFEST, folder / CARD, *(p for s in _SHARDS for p in folder.glob(s))]:
        path.unlink(missing_ok=True)
    with suppress(OSError):
        (folder / DATA).rmdir()


def _check_whole(folder: Path, manifest: Manifest) -> None:
    for shard in manifest.shards:
        path = folder / shard.file
        if not path.is_file() or file_sha256(path) != shard.sha256:
            raise CorpusError(f"{path} is missing or changed. Build afresh with --overwrite.")


def _write(folder: Path, name: str, text: str) -> None:
    with atomic(folder / name, scratch=folder / WORK) as temporary:
        temporary.write_text(text, "utf-8")
