"""Public names that are imported on first use, which keeps `--help` instant."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: str, **homes: str) -> Callable[[str], Any]:
    """A `__getattr__` for a package, given the submodule that defines each name.

    It also makes `dir()` list them, and so a notebook complete them.
    """

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    names = vars(sys.modules[package])
    names["__dir__"] = lambda: sorted({*names, *homes})
    return find
