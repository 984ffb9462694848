"""The Hugging Face glue: making a causal language model, and running it after a prefix."""

import inspect
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, DynamicCache

from models.errors import ModelError
from perturb.runtime.pretrained import load_model


def language_model(config: Any, weights: str | None, *, shows_attention: bool = False) -> Any:
    options: dict[str, Any] = {"attn_implementation": "eager"} if shows_attention else {}
    return load_model(AutoModelForCausalLM, config, weights, **options)


def context(config: Any) -> int:
    """The most tokens that a prompt and its output may have together."""
    return min(getattr(config, "max_position_embeddings", 2048), 2048)


@torch.no_grad()
def key_value_shape(model: Any) -> tuple[int, int, int]:
    """Layers, heads and head width of the cache, read off a run, since configs name them freely."""
    past = DynamicCache()
    token = torch.zeros(1, 1, dtype=torch.long)
    read(model, model.get_input_embeddings()(token), torch.ones(1, 1, dtype=torch.bool), past)
    shapes = {part.shape for layer in past.layers for part in (layer.keys, layer.values)}
    if len(shapes) != 1:
        raise ModelError("EIB needs a backbone whose layers all have attention of one shape.")
    _, heads, _, width = shapes.pop()
    return len(past.layers), heads, width


def embed(model: Any, tokens: Tensor) -> Tensor:
    """A tied table has a gradient from the logits, to which these rows' are added in place."""
    table = model.get_input_embeddings()
    is_tied = table.weight is getattr(model.get_output_embeddings(), "weight", None)
    if is_tied and type(table) is nn.Embedding:
        return nn.functional.embedding(tokens, table.weight, table.padding_idx, sparse=True)
    return table(tokens)


def prefix_cache(prefix: Tensor | None) -> DynamicCache:
    """A new cache, as each call mutates its own. `prefix`: (layers, 2, batch, heads, n, width)."""
    past = DynamicCache()
    for layer, (keys, values) in enumerate(() if prefix is None else prefix):
        past.update(keys, values, layer)
    return past


def read(model: Any, embedded: Tensor, is_real: Tensor, past: DynamicCache, **options: Any) -> Any:
    """Run the model's body on new tokens, and add them to `past`.

    `is_real` covers the tokens already in `past` and the new ones, but not the prefix, which
    every token sees and which takes up no position. Padding may lie anywhere.
    """
    new = embedded.shape[1]
    prefix = is_real.new_ones(len(is_real), past.get_seq_length() + new - is_real.shape[1])
    body = model.base_model
    return body(
        inputs_embeds=embedded,
        attention_mask=torch.cat([prefix, is_real], dim=1).long(),
        position_ids=(is_real.cumsum(1) - 1).clamp(min=0)[:, -new:],
        use_cache=True,
        **{cache_argument(type(body).forward): past},
        **options,
    )


@cache
def cache_argument(forward: Any) -> str:
    """Transformers renamed it within version 5, and swallows the wrong name silently."""
    return "cache" if "cache" in inspect.signature(forward).parameters else "past_key_values"
