"""Loading Hugging Face models, with no remote code. `revision` is a Hub commit, tag or branch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer
from transformers.initialization import no_init_weights
from transformers.utils import logging

from perturb.errors import ModelError
from perturb.runtime.checkpoints import loading, locate, locate_description

#: By these a configuration can name a kernel on the Hub, which is code.
KERNEL_SETTINGS = ("attn_implementation", "experts_implementation", "kernel_config", "use_kernels")


@contextmanager
def loading_quietly(name: str) -> Iterator[None]:
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        with loading(name):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def load_tokenizer(name: str, *, revision: str | None = None) -> Any:
    folder = locate_description(name, revision)
    with loading_quietly(name):
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def load_config(name: str, *, revision: str | None = None, dropout: bool = True) -> Any:
    """A configuration in which no part, however deep, names a kernel or the folder it was in."""

    def cleaned(part: dict[str, Any]) -> dict[str, Any]:
        if part.get("activation_function") == "gelu_new":
            part["activation_function"] = "gelu_pytorch_tanh"  # The same function, in one kernel.
        for key, value in part.items():
            if not dropout and key.endswith(("pdrop", "dropout", "dropout_prob")):
                part[key] = 0.0 if isinstance(value, float) else value
        unwanted = (*KERNEL_SETTINGS, "name_or_path")
        return {key: value for key, value in part.items() if key.lstrip("_") not in unwanted}

    folder = locate_description(name, revision)
    with loading_quietly(name):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        return config.from_dict(json.loads(json.dumps(config.to_dict()), object_hook=cleaned))


def load_model(
    auto_class: Any,
    config: Any,
    weights: str | None,
    *,
    revision: str | None = None,
    allow_bin: bool = False,
    **options: Any,
) -> Any:
    """A model with the named pretrained weights, or with none yet. In fp32 unless told."""
    options = {"dtype": torch.float32, "trust_remote_code": False} | options
    if not weights:
        with loading_quietly(config.model_type), no_init_weights():
            model = auto_class.from_config(deepcopy(config), **options)
        model.tie_weights()
        return model
    folder = locate(weights, revision, allow_bin=allow_bin)
    if not allow_bin and not any(folder.glob("*.safetensors")):
        raise ModelError(
            f"{weights} has no safetensors weights. Name another model, or convert this one: "
            "load it with transformers, and call `save_pretrained`."
        )
    with loading_quietly(weights):
        model, loaded = auto_class.from_pretrained(
            folder,
            config=deepcopy(config),
            use_safetensors=None if allow_bin else True,
            weights_only=True,
            output_loading_info=True,
            **options,
        )
    # Transformers would make them up at random. We never use an encoder's pooler.
    if missing := sorted(key for key in loaded["missing_keys"] if "pooler" not in key):
        raise ModelError(f"{weights} has no weights for {missing[0]}. Name another model.")
    return model
