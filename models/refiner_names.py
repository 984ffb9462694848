"""What the name of a refiner stands for. Nothing is loaded here."""

import re
from pathlib import Path

from models.baselines.settings import BOTTLESUM, SUPERVISED
from models.common import checkpoint
from models.editor.settings import KIND as EDITOR
from models.eib.stored import KIND as GENERATOR
from models.eib.stored import has_selector
from perturb.runtime.checkpoints import locate

DEFAULT = "default"
BUNDLED = Path(__file__).parent / "editor" / "bundled"
#: The default model of format 1.
SELECTOR = "selector"

_HUB_ID = re.compile(r"(?P<owner>\w[\w.-]*)/\w[\w.-]*(@[\w./-]+)?", re.ASCII)


def find_refiner(model: str | Path) -> tuple[str, Path]:
    """Its kind and its folder, fetched if it is on the Hub. Raises `ModelError` if it is none."""
    folder = Path(model)
    if not (folder / checkpoint.CONFIG).exists():
        if str(model).lower() == BOTTLESUM:
            return BOTTLESUM, folder
        hub_id = _HUB_ID.fullmatch(str(model))
        if str(model) == DEFAULT:
            folder = BUNDLED
        elif hub_id and not Path(hub_id["owner"]).exists():  # Else it is a mistyped path.
            folder = locate(str(model), allow_bin=False)
    kind = checkpoint.read_config(folder, GENERATOR, EDITOR, SUPERVISED)["kind"]
    return SELECTOR if kind == GENERATOR and has_selector(folder) else kind, folder
