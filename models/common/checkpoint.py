"""The stored format of a trained model: `config.json`, safetensors weights and a tokenizer."""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from corpora.rows import file_sha256
from mixexpl.storage.files import atomic
from models.errors import ModelError
from perturb.runtime.checkpoints import public_name
from perturb.text.identity import digest

FORMAT_VERSION = 2
CONFIG = "config.json"
WEIGHTS = "model.safetensors"
#: The backbone's configuration and tokenizer, so that the folder needs no network.
_BACKBONE = "backbone"
#: In `config.json`, if the weights are only the trained ones: the Hub model that has the others.
_FETCHED = "fetched_backbone"

Settings = TypeVar("Settings")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the cause of a failed write, for which each library has an error of its own."""
    try:
        yield
    except Exception as error:
        # Torch fails again as it closes its archive, and tokenizers raises a bare Exception.
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        if not isinstance(cause, OSError) and "os error" not in str(cause):
            raise
        raise ModelError(
            f"Couldn't write {path}: {getattr(cause, 'strerror', None) or cause}. "
            "What was saved before is intact; mend that, and run the same command again."
        ) from error


def public_settings(settings: Any) -> dict[str, Any]:
    """A dataclass of settings, without the path of a local backbone."""
    return asdict(settings) | {"backbone": public_name(settings.backbone)}


def describe(
    folder: Path,
    kind: str,
    settings: Any,
    config: Any,
    tokenizer: Any,
    *,
    commit: str | None = None,
) -> None:
    """Write all but the weights: a dataclass of settings, and the backbone's two parts.

    With a `commit`, the folder won't hold frozen weights, as the Hub has them at that commit.
    """
    with writing(folder / _BACKBONE):
        config.save_pretrained(folder / _BACKBONE)
        tokenizer.save_pretrained(folder / _BACKBONE)
    record = {"format_version": FORMAT_VERSION, "kind": kind, "settings": public_settings(settings)}
    if commit:
        record[_FETCHED] = f"{public_name(settings.backbone)}@{commit}"
    with writing(folder / CONFIG), atomic(folder / CONFIG) as temporary:
        temporary.write_text(json.dumps(record, indent=2) + "\n")


def read_description(
    folder: Path, kind: str, shape: type[Settings], *, retired: Collection[str] = ()
) -> tuple[Settings, Any, Any]:
    """The settings but for the `retired` ones, the backbone's configuration and the tokenizer."""
    try:
        stored = read_config(folder, kind)["settings"]
        settings = shape(**{name: stored[name] for name in stored if name not in retired})
    except (KeyError, TypeError) as error:
        raise ModelError(f"{folder / CONFIG} is damaged: {error!r}") from error
    for path in (folder / _BACKBONE / CONFIG, folder / _BACKBONE / "tokenizer.json"):
        _require_whole(path)
    from models.common.pretrained import stored_backbone  # A slow import.

    return settings, *stored_backbone(folder / _BACKBONE)


def fetched_backbone(folder: Path) -> str | None:
    """What to give `load_model` as its weights: NAME@COMMIT, or None if the folder has them all."""
    return json.loads((folder / CONFIG).read_bytes()).get(_FETCHED)


def _require_whole(path: Path) -> None:
    """Without its file, transformers would make a tokenizer with no vocabulary, and say nothing."""
    try:
        json.loads(path.read_bytes())
    except FileNotFoundError as error:
        raise ModelError(f"{path} is missing. Copy the model's whole folder.") from error
    except ValueError as error:
        raise ModelError(f"{path} is damaged: {error}") from error


def read_config(folder: Path, kind: str, *other_kinds: str) -> dict[str, Any]:
    if not (folder / CONFIG).is_file() or not (folder / WEIGHTS).is_file():
        raise ModelError(
            f"{folder} holds no trained model. Make one with `models train {kind} --out {folder}`."
        )
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        is_newer, found = config["format_version"] > FORMAT_VERSION, config["kind"]
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{folder / CONFIG} is damaged, or not from `models train`.") from error
    if is_newer:
        raise ModelError(
            f"{folder} has format version {config['format_version']}, and this mixexpl reads up "
            f"to {FORMAT_VERSION}. Upgrade mixexpl."
        )
    if found not in (kind, *other_kinds):
        raise ModelError(f"{folder} holds a model of kind {found!r}, not {kind!r}.")
    return config


def write_weights(folder: Path, model: Any, *, scratch: Path) -> None:
    from models.common import weights

    with writing(folder / WEIGHTS), atomic(folder / WEIGHTS, scratch=scratch) as temporary:
        weights.save(model, temporary, only_trained=bool(fetched_backbone(folder)))
        shutil.copymode(folder / CONFIG, temporary)  # Safetensors makes its files private.


def read_weights(folder: Path, model: Any, *, unused: tuple[str, ...] = ()) -> None:
    """`unused` has the prefixes of stored weights that this model goes without."""
    from models.common import weights

    only_trained = bool(fetched_backbone(folder))
    try:
        weights.load(model, folder / WEIGHTS, only_trained=only_trained, unused=unused)
    except weights.DamagedWeightsError as error:
        raise ModelError(f"{folder / WEIGHTS} is damaged: {error}. Copy it again.") from error


def model_digest(folder: Path) -> str:
    """What tells a trained model from another. An output in its folder is no part of it."""
    files = [folder / CONFIG, folder / WEIGHTS, *sorted((folder / _BACKBONE).glob("*"))]
    return digest(file_sha256(file) for file in files if file.is_file())
