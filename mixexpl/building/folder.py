"""Taking charge of a build's folder without harming anything that is in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from corpora.rows import SPLITS, file_sha256
from mixexpl.building.card import card
from mixexpl.errors import CorpusError
from mixexpl.storage.files import atomic
from mixexpl.storage.locking import LOCK, differences, locked_folder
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

_SHARDS = [f"{DATA}/{split}-{'[0-9]' * 5}.parquet" for split in SPLITS]
#: What file browsers leave in a folder that they have shown.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_SCRATCH = "unfinished-shards"
#: Where the build that is to replace a finished corpus is made.
_NEXT = f"{WORK}/next"


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Hold the lock of a folder that is new, empty or a build's. Yields a new scratch folder."""
    busy = CorpusError(f"Another build is still running in {folder}.")
    try:
        _refuse_foreign(folder)
        with locked_folder(folder / WORK, busy=busy, is_spent=lambda: not _has_work(folder)):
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


def _refuse_foreign(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise CorpusError(f"{folder} is a file. Name a folder with --out.")
    if (folder / MANIFEST).is_file():
        read_manifest(folder)  # Raises if another program wrote it.
    elif not (folder / PLAN).is_file():
        found = [*folder.glob("*"), *folder.glob(f"{WORK}/*")]
        ours = {WORK, LOCK, _SCRATCH, *_LITTER}
        if foreign := [p for p in found if p.name not in ours and not p.match(".*.json.*.part")]:
            raise CorpusError(
                f"{folder} holds files that are not a build's, such as "
                f"{foreign[0].relative_to(folder)}. Name a new or empty folder with --out."
            )


def _has_work(folder: Path) -> bool:
    site = folder / _NEXT if (folder / MANIFEST).is_file() else folder
    return (site / PLAN).is_file()


def start(folder: Path, plan: Manifest, *, overwrite: bool) -> Path | Manifest:
    """Begin the planned build, or take it up again. Gives the folder to write its shards in.

    If the build is finished already, gives its manifest.
    """
    was_replacing = _take_over(folder)
    site = folder
    if (folder / MANIFEST).is_file() or (folder / PLAN).is_file():
        found = read_manifest(folder, allow_unfinished=True)
        differing = differences(plan.settings, found.settings)
        if differing and not overwrite:
            raise CorpusError(
                f"{folder} holds another build (it differs in: {differing}). "
                "Name another folder with --out, or replace it with --overwrite."
            )
        if found.finished and not differing and (was_replacing or not overwrite):
            _check_whole(folder, found)
            return found
        site = folder / _NEXT if found.finished else folder
    if (site / PLAN).is_file() and differences(
        plan.settings, Manifest.from_file(site / PLAN).settings
    ):
        _clear(site)
    _write(site, PLAN, plan.to_json())
    return site


def finish(folder: Path, site: Path) -> Manifest:
    """Write the card, then the manifest, whose presence marks the build as finished."""
    manifest = read_manifest(site, allow_unfinished=True)
    if not manifest.shards:
        _clear(site)
        (site / PLAN).unlink()
        tallies = manifest.corpora.values()
        reasons = sorted({why for tally in tallies for why in (*tally.skipped, *tally.not_applied)})
        raise CorpusError(f"No source row gave a pair ({'; '.join(reasons) or 'there are none'}).")
    manifest.finished = True
    _write(site, CARD, card(manifest))
    _write(site, MANIFEST, manifest.to_json())
    _take_over(folder)
    return manifest


def _take_over(folder: Path) -> bool:
    """If the next corpus is whole, move it into place. After a kill, this goes on where it was."""
    site = folder / _NEXT
    if not (site / MANIFEST).is_file():
        return False
    files = [shard.file for shard in read_manifest(site).shards]
    _write(folder, PLAN, Manifest().to_json())  # Meanwhile the folder is an unfinished build.
    (folder / MANIFEST).unlink(missing_ok=True)
    for path in set(_shard_files(folder)) - {folder / file for file in files}:
        path.unlink()
    (folder / DATA).mkdir(exist_ok=True)
    for file in (*files, CARD, MANIFEST):
        if (site / file).exists():
            (site / file).replace(folder / file)
    _clear(site)
    (site / PLAN).unlink(missing_ok=True)
    return True


def _shard_files(folder: Path) -> list[Path]:
    return [path for pattern in _SHARDS for path in folder.glob(pattern)]


def _clear(folder: Path) -> None:
    """Remove what an unfinished build wrote, but for its plan, and nothing else."""
    shutil.rmtree(folder / RECEIPTS, ignore_errors=True)
    for path in [folder / CARD, *_shard_files(folder)]:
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
