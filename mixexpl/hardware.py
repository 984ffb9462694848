"""The choice of device and precision, offered to `models`, which doesn't import the engine."""

from mixexpl.errors import SettingsError
from perturb import device
from perturb.device import Device, bound_kernel_caches
from perturb.errors import PerturbError

__all__ = ["Device", "bound_kernel_caches", "choose_device"]


def choose_device() -> Device:
    """The engine's choice. A wrong MIXEXPL_PRECISION is a wrong call."""
    try:
        return device.choose_device()
    except PerturbError as error:
        raise SettingsError(str(error)) from error
