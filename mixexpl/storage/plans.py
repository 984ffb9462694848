"""Comparing the settings that a piece of work was started with to those that would resume it."""

from mixexpl.storage.locking import differences

__all__ = ["differences"]
