"""`models train eib`: the editor, or the paper's generator if the call asks for that."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from corpora.tables import Source
from mixexpl.errors import SettingsError
from models.editor.settings import EditorSettings
from models.eib.settings import EibSettings
from models.training.run import Progress


def train_refiner(
    data: Sequence[Source], out: str | Path, *, preset: str = "default", **options: Any
) -> Progress:
    """A setting that only the generator has, as of the paper's two ablations, chooses it too."""
    if preset not in ("default", "paper"):
        raise SettingsError(f"There is no preset {preset!r}; choose from default, paper.")
    given = {name: value for name, value in options.items() if value is not None}
    if given.get("bottleneck") is True:
        del given["bottleneck"]
    its_own = {f.name for f in fields(EibSettings)} - {f.name for f in fields(EditorSettings)}
    if preset == "paper" or not its_own.isdisjoint(given):
        from models.eib.training import train_eib

        return train_eib(data, out, **given)
    from models.editor.training import train_editor

    return train_editor(data, out, **given)
