"""Prompting a Hugging Face causal or chat model on this machine."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from mixexpl.errors import SettingsError
from models.common.batching import by_token_count
from models.common.memory import clear_when_out_of_memory
from models.explain.prompts import EXAMPLE_END, Keep, Request
from models.explain.sampling import RowSampler
from models.explain.settings import TOP_P, Prompting
from perturb.runtime.device import choose_device
from perturb.runtime.pretrained import load_config, load_model, load_tokenizer

#: The same on any device: a prompter may fill an accelerator's memory by itself.
_BATCH_TOKENS = 8_192
_MAX_BATCH_ROWS = 64
_THOUGHT_TAG = re.compile(r"</?think(?:ing)?>")
_OPEN_THOUGHT = re.compile(r"<think(?:ing)?>\s*\Z")


def ask_local(
    requests: Iterable[Request], done: Mapping[str, Any], prompting: Prompting, keep: Keep
) -> None:
    """Answer the requests that aren't done, but for those that the model has no room for.

    Batches are planned over all requests, so a resumed run rounds as an unbroken one does.
    """
    tokenizer = load_tokenizer(prompting.prompter)
    chat = bool(tokenizer.chat_template) if prompting.chat is None else prompting.chat
    if chat and not tokenizer.chat_template:
        raise SettingsError(f"{prompting.prompter} has no chat template. Leave out --chat.")
    config = load_config(prompting.prompter)
    context = getattr(config.get_text_config(), "max_position_embeddings", None) or math.inf
    if prompting.max_tokens >= context:
        raise SettingsError(f"--max-tokens must be below the model's context of {context:,}.")
    specials = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    prompts = [
        (request, tokens)
        for request in sorted(requests, key=lambda request: request.key)
        if len(tokens := _encode(request, tokenizer, specials, chat)) + prompting.max_tokens
        <= context
    ]
    lengths = [len(tokens) + prompting.max_tokens for _, tokens in prompts]
    model = None
    with clear_when_out_of_memory("a smaller --prompter, or serve it and use --endpoint"):
        for rows in by_token_count(lengths, tokens=_BATCH_TOKENS, max_rows=_MAX_BATCH_ROWS):
            if batch := dict(prompts[row] for row in rows if prompts[row][0].key not in done):
                model = model or _load(prompting.prompter, config, tokenizer)
                keep(_generate(model, tokenizer, batch, prompting.max_tokens, chat))


def _encode(request: Request, tokenizer: Any, specials: list[str], chat: bool) -> list[int]:
    def inert(text: str) -> str:
        """A zero-width space inside a special token's name keeps it text."""
        for special in specials:
            if special in text:
                text = text.replace(special, f"{special[0]}\u200b{special[1:]}")
        return text

    if not chat:
        return tokenizer(inert(request.plain()), verbose=False).input_ids
    messages = [turn | {"content": inert(turn["content"])} for turn in request.messages()]
    text = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
    )
    return tokenizer(text, add_special_tokens=False, verbose=False).input_ids


def _load(name: str, config: Any, tokenizer: Any) -> Any:
    device = choose_device()
    model = load_model(
        AutoModelForCausalLM,
        config,
        name,
        allow_bin=True,
        dtype=device.dtype if os.environ.get("MIXEXPL_PRECISION") else "auto",
        device_map="auto" if device.name == "cuda" else device.name,
    )
    # The model's own settings, such as a repetition penalty, would change the paper's decoding.
    end = model.generation_config.eos_token_id
    model.generation_config = GenerationConfig(
        eos_token_id=tokenizer.eos_token_id if end is None else end,
        pad_token_id=tokenizer.pad_token_id or tokenizer.eos_token_id or 0,
    )
    return model


def _generate(
    model: Any, tokenizer: Any, batch: dict[Request, list[int]], max_tokens: int, chat: bool
) -> dict[str, str]:
    width, pad = max(map(len, batch.values())), model.generation_config.pad_token_id
    tokens = [[pad] * (width - len(row)) + row for row in batch.values()]
    is_real = [[0] * (width - len(row)) + [1] * len(row) for row in batch.values()]

    added = tokenizer.added_tokens_decoder.items()
    hidden = {n for n, token in added if token.special and not _THOUGHT_TAG.match(token.content)}

    def replies(sequences: torch.Tensor) -> list[str]:
        rows = sequences[:, width:].tolist()
        return [tokenizer.decode([token for token in row if token not in hidden]) for row in rows]

    def opening(prompt: list[int]) -> str:
        """A chat template may begin the thoughts, and a limit on tokens may leave them open."""
        return "".join(_OPEN_THOUGHT.findall(tokenizer.decode(prompt[-16:]))) if chat else ""

    def example_has_ended(sequences: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        pairs = zip(batch, replies(sequences), strict=True)
        ended = [bool(request.examples) and EXAMPLE_END in text.lstrip() for request, text in pairs]
        return torch.tensor(ended, device=sequences.device)

    has_examples = not chat and any(request.examples for request in batch)
    sequences = model.generate(
        input_ids=torch.tensor(tokens, device=model.device),
        attention_mask=torch.tensor(is_real, device=model.device),
        max_new_tokens=max_tokens,
        logits_processor=[RowSampler([request.seed for request in batch], TOP_P, model.device)],
        stopping_criteria=[example_has_ended] if has_examples else None,
    )
    return {
        request.key: request.candidate(opening(prompt) + reply, chat=chat)
        for (request, prompt), reply in zip(batch.items(), replies(sequences), strict=True)
    }
