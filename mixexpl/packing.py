"""Packed linear layers, offered to `models`, which doesn't import the engine."""

from perturb.packing import PackedLinear, pack

__all__ = ["PackedLinear", "pack"]
