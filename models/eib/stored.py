"""An EIB model's folder."""

from pathlib import Path
from typing import Any

from models.common import checkpoint
from models.eib.model import Eib
from models.eib.settings import EibSettings

KIND = "eib"


def load(folder: Path) -> tuple[Eib, Any]:
    """The model, on the CPU in fp32, and its tokenizer."""
    settings, config, tokenizer = checkpoint.read_description(folder, KIND, EibSettings)
    model = Eib(settings, config, pretrained=False)
    checkpoint.read_weights(folder, model)
    return model.eval(), tokenizer
