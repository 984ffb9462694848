"""What models need to know of a backbone: its limits, and whether they can run it rightly."""

from pathlib import Path
from typing import Any

from models.errors import ModelError
from perturb.runtime.pretrained import load_config, load_tokenizer

#: No token is this long, so a text past this many characters a token needn't be tokenized.
CHARACTERS_A_TOKEN = 32


def stored_backbone(folder: Path) -> tuple[Any, Any]:
    """The configuration and the tokenizer in a trained model's folder, which may be anyone's."""
    config = load_config(str(folder))
    vars(config).pop("quantization_config", None)  # A quantizer fetches kernels of its own.
    return config, load_tokenizer(str(folder))


def encoder_window(tokenizer: Any, config: Any) -> int:
    """The most tokens that an encoder reads at once."""
    positions = getattr(config, "max_position_embeddings", 514)
    # RoBERTa keeps two positions for padding, and a local tokenizer may state no limit.
    return tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2


def require_text_model(config: Any, name: str) -> None:
    if config.get_text_config() is not config or "vision_config" in config.sub_configs:
        raise ModelError(
            f"{name} is a multimodal model ({config.model_type}). Name one that reads text alone."
        )


def require_attention_alone(config: Any, name: str) -> None:
    """A mask hides no token from a recurrent or convolution layer, which takes no prefix either."""
    require_text_model(config, name)
    keys = ("layer_types", "layers_block_type")
    kinds = {kind for key in keys for kind in getattr(config, key, None) or ()}
    if others := kinds - {"attention", "full_attention", "sliding_attention"}:
        raise ModelError(
            f"{name} has {min(others)} layers, which an attention mask doesn't govern. "
            "Name a model with attention in every layer, such as GPT-2, SmolLM2 or Qwen3."
        )
