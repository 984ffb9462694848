"""The MIXEXPL corpus: build it, check it, read it."""

from typing import TYPE_CHECKING

from corpora.lazy import lazy_names

if TYPE_CHECKING:
    from mixexpl.building.pipeline import build
    from mixexpl.exporting import export
    from mixexpl.storage.store import load
    from mixexpl.verifying import verify

__version__ = "0.2.0"
__all__ = ["build", "export", "load", "verify"]
__getattr__ = lazy_names(
    __name__,
    build="building.pipeline",
    export="exporting",
    load="storage.store",
    verify="verifying",
)
