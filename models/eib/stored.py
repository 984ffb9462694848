"""An EIB model's folder. One of format 1 may hold a selector, which then does its refining."""

from pathlib import Path
from typing import Any

from models.common import checkpoint
from models.eib.settings import EibSettings

KIND = "eib"
_RETIRED = ("selects_words", "own_scorer", "writing_interval", "clean_share", "invents")


def has_selector(folder: str | Path) -> bool:
    """Whether the folder is for `StoredSelector`, and not for `Generator`. Nothing is loaded."""
    settings = checkpoint.read_config(Path(folder), KIND).get("settings")
    return isinstance(settings, dict) and bool(settings.get("selects_words"))


def read_description(folder: Path) -> tuple[EibSettings, Any, Any]:
    return checkpoint.read_description(folder, KIND, EibSettings, retired=_RETIRED)
