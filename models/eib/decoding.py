"""Greedy decoding, in batches of prompts of about one length."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from models.common import checkpoint
from models.common.batching import by_token_count
from models.common.inference import centre_logits, speed_up
from models.eib import backbone
from models.eib.encoding import Padded, Prompt
from models.eib.model import Eib
from models.eib.settings import EibSettings
from perturb.runtime.device import batch_sizes, choose_device


def load_for_decoding(folder: Path, settings: EibSettings, config: Any) -> Eib:
    """On its device, and without what only training needs."""
    model, device = (
        Eib(replace(settings, preservation_weight=0), config, pretrained=False),
        choose_device(),
    )
    checkpoint.read_weights(folder, model, unused=("scorer.",))
    centre_logits(model.generator)
    speed_up(model.generator, device)
    if settings.bottleneck:
        model.encoder.set_output_embeddings(None)
        speed_up(model.encoder, device)
        speed_up(model.bottleneck, replace(device, precision="float32"))
    return model.eval()


def decode(
    model: Eib, prompts: Sequence[Prompt], limits: Sequence[int], end: int
) -> Iterator[tuple[int, list[int]]]:
    """Each prompt's number and its output, as they are done.

    An output stops with the token `end`, or else at its limit or where the context is full.
    """
    sizes, lengths = batch_sizes(model.generator.device), [len(each.tokens) for each in prompts]
    for batch in by_token_count(lengths, tokens=sizes.prompt_tokens, max_rows=sizes.written_rows):
        rooms = [min(limits[row], model.context - lengths[row] + 1) for row in batch]
        yield from zip(batch, _write(model, [prompts[n] for n in batch], rooms, end), strict=True)


@torch.inference_mode()
def _write(model: Eib, prompts: list[Prompt], rooms: list[int], end: int) -> list[list[int]]:
    """A row leaves the batch as soon as it stops."""
    generator = model.generator
    embed, device = generator.get_input_embeddings(), generator.device
    prefix = model.compress(prompts)[0].to(generator.dtype) if model.settings.bottleneck else None
    past = backbone.prefix_cache(prefix)
    tokens, is_real = Padded.of([prompt.tokens[:-1] for prompt in prompts], device)
    backbone.read(generator, embed(tokens), is_real, past)
    written: list[list[int]] = [[] for _ in prompts]
    active = list(range(len(prompts)))
    last = torch.tensor([prompt.tokens[-1:] for prompt in prompts], device=device)
    while active:
        is_real = torch.cat([is_real, is_real.new_ones(len(active), 1)], dim=1)
        states = backbone.read(generator, embed(last), is_real, past)[0]
        last = generator.get_output_embeddings()(states).argmax(-1)
        going = []
        for place, (row, [token]) in enumerate(zip(active, last.tolist(), strict=True)):
            written[row].append(token)
            if token != end and len(written[row]) < rooms[row]:
                going.append(place)
        if len(going) < len(active):
            index = torch.tensor(going, dtype=torch.long, device=device)
            past.batch_select_indices(index)
            active, is_real, last = [active[n] for n in going], is_real[index], last[index]
    return written
