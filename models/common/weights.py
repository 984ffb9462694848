"""A model's tensors in a safetensors file, with a checksum, from any device."""

import hashlib
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

#: In the file's own header, so that the two are replaced at once.
_CHECKSUM = "sha256"


class DamagedWeightsError(ValueError):
    """Its message is the cause alone. The caller knows what the file was for."""


def save(model: nn.Module, path: Path, *, only_trained: bool) -> None:
    """Tied weights are written once. `only_trained` leaves out the frozen parameters."""
    # Copies on the CPU, since cuDNN keeps a layer's weights in one storage, which is refused.
    tensors = {
        names[0]: tensor.detach().cpu().contiguous()
        for tensor, names in _stored(model, only_trained).items()
    }
    save_tensors(tensors, path)


def save_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    save_file(tensors, path, metadata={_CHECKSUM: _checksum(tensors)})


def load(model: nn.Module, path: Path, *, only_trained: bool, unused: tuple[str, ...] = ()) -> None:
    """The file may hold more than the model only under the prefixes in `unused`."""
    tensors = {name: each for name, each in _read(path).items() if not name.startswith(unused)}
    for names in _stored(model, only_trained).values():
        if tensors.keys().isdisjoint(names):
            raise DamagedWeightsError(f"it lacks {names[0]}")
    try:
        unknown = model.load_state_dict(tensors, strict=False).unexpected_keys
    except RuntimeError as error:
        raise DamagedWeightsError(str(error).splitlines()[-1].strip()) from error
    if unknown:
        raise DamagedWeightsError(f"the model has no {unknown[0]}")


def _stored(model: nn.Module, only_trained: bool) -> dict[Tensor, list[str]]:
    """Each different tensor, with all of its names."""
    found: dict[Tensor, list[str]] = {}
    for name, tensor in sorted(model.state_dict(keep_vars=True).items()):
        if not only_trained or tensor.requires_grad or not isinstance(tensor, nn.Parameter):
            found.setdefault(tensor, []).append(name)
    return found


def _read(path: Path) -> dict[str, Tensor]:
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            recorded = (file.metadata() or {}).get(_CHECKSUM)
    except SafetensorError as error:
        raise DamagedWeightsError(str(error)) from error
    if recorded and recorded != _checksum(tensors):
        raise DamagedWeightsError("its weights don't match their checksum")
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise DamagedWeightsError(f"{name} has values that are NaN or infinite")
    return tensors


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
