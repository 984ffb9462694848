"""Loading Hugging Face models by name or from a folder, with no remote code and no pickles."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoTokenizer
from transformers.initialization import no_init_weights
from transformers.utils import logging

from models.errors import ModelError


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep transformers quiet, and name the model if it fails to load."""
    if (Path(name).is_absolute() or str(name).startswith(".")) and not Path(name).is_dir():
        raise ModelError(f"There is no folder {name} to load a model from.")
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Couldn't load {name}: {cause}\n"
            "Check the name and the network, or name a folder that holds the model."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def load_tokenizer(name: str) -> Any:
    with loading(name):
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def load_config(name: str, *, dropout: bool = True) -> Any:
    with loading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # The same function, in one kernel.
    for key, value in config.to_dict().items():
        is_rate = key.endswith(("pdrop", "dropout", "dropout_prob")) and isinstance(value, float)
        if is_rate and not dropout:
            setattr(config, key, 0.0)
    return config


def load_model(auto_class: Any, config: Any, weights: str | None, **options: Any) -> Any:
    """A model with the named pretrained weights, or with none yet. In fp32 unless told."""
    options = {"dtype": torch.float32, "trust_remote_code": False} | options
    if weights:
        with loading(weights):
            model, loaded = auto_class.from_pretrained(
                weights,
                config=deepcopy(config),
                use_safetensors=True,
                output_loading_info=True,
                **options,
            )
        # Transformers would make them up at random. We never use an encoder's pooler.
        if missing := sorted(key for key in loaded["missing_keys"] if "pooler" not in key):
            raise ModelError(f"{weights} has no weights for {missing[0]}. Name another model.")
        return model
    with no_init_weights():
        model = auto_class.from_config(deepcopy(config), **options)
    model.tie_weights()
    return model


def encoder_window(tokenizer: Any, config: Any) -> int:
    """The most tokens that an encoder reads at once."""
    positions = getattr(config, "max_position_embeddings", 514)
    # RoBERTa keeps two positions for padding, and a local tokenizer may state no limit.
    return tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2
