"""Finding a pretrained model: in a folder, or on the Hugging Face Hub as NAME or NAME@REVISION.

Transformers is only ever given a folder, so it never asks the Hub to convert a model's weights.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from perturb.errors import ModelError

_DESCRIPTION = ("*.json", "*.txt", "*.model", "*.jinja")
_SAFETENSORS = ("model*.safetensors", "*/model.safetensors")


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Name the model if it fails to load. Each library fails in its own way, some with no class."""
    try:
        yield
    except (ModelError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"Couldn't load the model {name}: {cause}\n"
            "Check the name and the network, or name a folder that holds the model."
        ) from error


def is_local(name: str | Path) -> bool:
    return Path(name).is_dir()


def locate_description(name: str, revision: str | None = None) -> Path:
    """The model's folder, with its configuration and tokenizer but perhaps no weights yet."""
    if is_local(name):
        return Path(name)
    with loading(name):
        if Path(name).is_absolute() or str(name).startswith("."):
            raise FileNotFoundError("There is no folder of that name.")
        repository, _, pinned = str(name).partition("@")
        return _fetch(repository, revision or pinned or None, _DESCRIPTION)


def locate(name: str, revision: str | None = None, *, allow_bin: bool = True) -> Path:
    """The model's folder, downloaded on first use. Its name is the commit, for a Hub model.

    Contriever and OPT have only `.bin` weights, of which torch reads the tensors and runs nothing.
    """
    folder = locate_description(name, revision)
    if not is_local(name):
        with loading(name):
            _fetch(public_name(name), folder.name, _SAFETENSORS)
            if allow_bin and not any(folder.glob("*.safetensors")):
                _fetch(public_name(name), folder.name, ("pytorch_model*.bin",))
    return folder


@cache
def _fetch(repository: str, revision: str | None, patterns: tuple[str, ...]) -> Path:
    """Asked once in a process, so that all parts of a model are of one commit."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

    cached = try_to_load_from_cache(repository, "model.safetensors", revision=revision)
    is_quick = patterns == _DESCRIPTION or isinstance(cached, str)
    (disable_progress_bars if is_quick else enable_progress_bars)()
    return Path(snapshot_download(repository, revision=revision, allow_patterns=list(patterns)))


def public_name(name: str) -> str:
    """What to call a model in files that others will read: no revision, and none of a path."""
    return Path(name).resolve().name if is_local(name) else str(name).partition("@")[0]


def fingerprint(name: str, revision: str | None = None) -> str:
    """A Hub model's commit, or a hash of a local folder's files."""
    if not is_local(name):
        return locate_description(name, revision).name
    files = (file.absolute() for file in sorted(Path(name).rglob("*")) if file.is_file())
    digests = [_sha256(file, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


@cache
def _sha256(file: Path, modified: int) -> str:
    """A file is read again only if it has changed."""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
