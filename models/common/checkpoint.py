"""The stored format of a trained model: `config.json`, safetensors weights and a tokenizer."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from mixexpl.storage.files import atomic
from models.errors import ModelError

FORMAT_VERSION = 1
CONFIG = "config.json"
WEIGHTS = "model.safetensors"
#: The backbone's configuration and tokenizer, so that the folder needs no network.
_BACKBONE = "backbone"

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


def describe(folder: Path, kind: str, settings: Any, config: Any, tokenizer: Any) -> None:
    """Write all but the weights: a dataclass of settings, and the backbone's two parts."""
    with writing(folder / _BACKBONE):
        config.save_pretrained(folder / _BACKBONE)
        tokenizer.save_pretrained(folder / _BACKBONE)
    record = {"format_version": FORMAT_VERSION, "kind": kind, "settings": asdict(settings)}
    with writing(folder / CONFIG), atomic(folder / CONFIG) as temporary:
        temporary.write_text(json.dumps(record, indent=2) + "\n")


def read_description(folder: Path, kind: str, shape: type[Settings]) -> tuple[Settings, Any, Any]:
    """The settings, the backbone's configuration and the tokenizer."""
    try:
        settings = shape(**read_config(folder, kind)["settings"])
    except (KeyError, TypeError) as error:
        raise ModelError(f"{folder / CONFIG} is damaged: {error!r}") from error
    for path in (folder / _BACKBONE / CONFIG, folder / _BACKBONE / "tokenizer.json"):
        _require_whole(path)
    from models.common.pretrained import load_config, load_tokenizer  # A slow import.

    return settings, load_config(str(folder / _BACKBONE)), load_tokenizer(str(folder / _BACKBONE))


def _require_whole(path: Path) -> None:
    """Without its file, transformers would make a tokenizer with no vocabulary, and say nothing."""
    try:
        json.loads(path.read_bytes())
    except FileNotFoundError as error:
        raise ModelError(f"{path} is missing. Copy the model's whole folder.") from error
    except ValueError as error:
        raise ModelError(f"{path} is damaged: {error}") from error


def read_config(folder: Path, kind: str) -> dict[str, Any]:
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
    if found != kind:
        raise ModelError(f"{folder} holds a model of kind {found!r}, not {kind!r}.")
    return config


def write_weights(folder: Path, model: Any, *, scratch: Path) -> None:
    from safetensors.torch import save_model

    with writing(folder / WEIGHTS), atomic(folder / WEIGHTS, scratch=scratch) as temporary:
        save_model(model, str(temporary))
        shutil.copymode(folder / CONFIG, temporary)  # Safetensors makes its files private.


def read_weights(folder: Path, model: Any) -> None:
    from safetensors import SafetensorError
    from safetensors.torch import load_model

    try:
        load_model(model, folder / WEIGHTS)
    except (SafetensorError, RuntimeError) as error:
        raise ModelError(f"{folder / WEIGHTS} is damaged: {error}") from error
