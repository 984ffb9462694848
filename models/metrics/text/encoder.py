"""The Hugging Face encoder behind BERTScore."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mixexpl.errors import SettingsError
from models.errors import ModelError

if TYPE_CHECKING:
    import torch

DEFAULT_MODEL = "FacebookAI/roberta-large"
_ROBERTA_LARGE_LAYER = 17


@dataclass(frozen=True, kw_only=True)
class ScoringEncoder:
    model: Any
    tokenizer: Any
    #: The model's last layer; those after it were never loaded.
    layer: int
    max_tokens: int

    @property
    def pad_id(self) -> int:
        return self.tokenizer.pad_token_id

    def windows(self, text: str) -> list[list[int]]:
        """A text's tokens in as few equal parts as fit, each between start and end marks."""
        # With the space, RoBERTa reads the first word as it reads any other.
        start, *ids, end = self.tokenizer(f" {text}", verbose=False)["input_ids"]
        count = max(math.ceil(len(ids) / (self.max_tokens - 2)), 1)
        edges = [len(ids) * part // count for part in range(count + 1)]
        return [[start, *ids[edges[part] : edges[part + 1]], end] for part in range(count)]


def load_encoder(name: str, *, layer: int | None, dtype: "torch.dtype") -> ScoringEncoder:
    """Load up to `layer`: by default 17 for RoBERTa-large, and the last for other models."""
    from transformers import AutoModel  # Slow, and `--help` imports this module.

    from models.common.pretrained import encoder_window, require_text_model
    from perturb.runtime.pretrained import load_config, load_model, load_tokenizer

    with _ways_out():
        config, tokenizer = load_config(name), load_tokenizer(name)
        require_text_model(config, name)
    marks = len(tokenizer("")["input_ids"])
    if config.is_encoder_decoder or marks != 2 or tokenizer.pad_token_id is None:
        raise SettingsError(
            f"BERTScore needs an encoder such as BERT or RoBERTa; {name} isn't one."
        )
    depth = config.num_hidden_layers
    if layer is None:
        layer = _ROBERTA_LARGE_LAYER if (config.model_type, depth) == ("roberta", 24) else depth
    if not 1 <= layer <= depth:
        raise SettingsError(
            f"{name} has layers 1 to {depth}, so --bertscore-layer can't be {layer}."
        )
    config.num_hidden_layers = layer
    with _ways_out():
        model = load_model(AutoModel, config, name, dtype=dtype)
    max_tokens = encoder_window(tokenizer, config)
    return ScoringEncoder(
        model=model.eval(), tokenizer=tokenizer, layer=layer, max_tokens=max_tokens
    )


@contextmanager
def _ways_out() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(
            f"{error} --bertscore-model names another, and --no-bertscore needs none."
        ) from error
