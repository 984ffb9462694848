"""The errors of the engine and of the runtime that all packages share."""


class PerturbError(RuntimeError):
    """An operation or a model can't be used. The message says which, and what to do."""


class ModelError(PerturbError):
    """A model can't be trained, loaded or run. The message says why, and what to do."""


class DeviceError(PerturbError):
    """The environment asks for a device or a precision that can't be had: a wrong call."""
