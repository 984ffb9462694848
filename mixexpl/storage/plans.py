"""Comparing the settings that a piece of work was started with to those that would resume it."""

from collections.abc import Mapping
from typing import Any


def differences(plan: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    """The names of the settings that differ, for a message; empty if there are none."""
    return ", ".join(name for name in {**plan, **other} if plan.get(name) != other.get(name))
