"""Finding a pretrained model: in a folder, or on the Hugging Face Hub by name."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from perturb.errors import PerturbError

_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors", "*/model.safetensors"]


@cache
def locate(name: str) -> Path:
    """The model's folder, downloaded on first use. Its name is the commit, for a Hub model."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

    if Path(name).is_dir():
        return Path(name)
    with loading(name):
        is_cached = isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
        (disable_progress_bars if is_cached else enable_progress_bars)()
        folder = Path(snapshot_download(name, allow_patterns=_FILES))
        if not any(folder.glob("*.safetensors")):
            # As Contriever is published. Transformers reads it with `weights_only`.
            snapshot_download(name, allow_patterns=["pytorch_model*.bin"])
    return folder


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Name the model if it fails to load."""
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise PerturbError(
            f"Couldn't load the model {name}: {str(error).strip().splitlines()[0]}\n"
            "Check the name and the network, or name a folder that holds the model."
        ) from error
