"""Short marks of what goes into a build, by which a change is noticed."""

import hashlib
from functools import cache
from pathlib import Path

from corpora.rows import file_sha256
from mixexpl.recipe import Recipe
from perturb.runtime import checkpoints


def model_fingerprints(recipe: Recipe) -> dict[str, str]:
    """A Hub model's commit, or a hash of a local folder's files. Fetches models on first use."""
    return {name: _model_fingerprint(name) for name in recipe.models.values()}


def _model_fingerprint(name: str) -> str:
    path = checkpoints.locate(name)
    if path != Path(name):
        return path.name
    files = (file.absolute() for file in sorted(path.rglob("*")) if file.is_file())
    digests = [_sha256(file, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


@cache
def _sha256(file: Path, modified: int) -> str:
    """A cluster's worker asks before each shard, and reads the file again only if it changed."""
    return file_sha256(file)
