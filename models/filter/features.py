"""What a frozen language model makes of a candidate, from its text and the sample's alone."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import rms_norm

from models.common.pretrained import CHARACTERS_A_TOKEN
from models.filter.settings import FilterSettings

#: How many numbers `likelihood_features` gives.
LIKELIHOOD_FEATURES = 10

_PACKED_TOKENS = 768


@torch.no_grad()
def read_candidates(
    reader: Any, tokenizer: Any, sample: str, candidates: Sequence[str], settings: FilterSettings
) -> Tensor:
    """Likelihood features, then mean states. Shape: (candidates, features)."""
    options = {"split_special_tokens": True, "verbose": False}
    opening = f"{_spaced(sample)[-settings.sample_tokens * CHARACTERS_A_TOKEN :]}\nExplanation:"
    prefix = tokenizer(opening, **options).input_ids[-settings.sample_tokens :]
    texts = [_spaced(text)[: settings.candidate_tokens * CHARACTERS_A_TOKEN] for text in candidates]
    lines = [f" {text[:1].upper()}{text[1:]}\n" for text in texts]
    packs: list[list[list[int]]] = [[]]
    for tokens in tokenizer(lines, add_special_tokens=False, **options).input_ids:
        if sum(map(len, packs[-1])) >= _PACKED_TOKENS:
            packs.append([])
        packs[-1].append(tokens[: settings.candidate_tokens])
    return torch.cat([_read_pack(reader, prefix, pack, settings.depths) for pack in packs])


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _read_pack(
    reader: Any, prefix: list[int], candidates: list[list[int]], depths: Sequence[float]
) -> Tensor:
    """One sequence holds the sample once, then each candidate, which sees only it and itself."""
    start, lengths, device = len(prefix), [len(tokens) for tokens in candidates], reader.device
    tokens = torch.tensor([*prefix, *(t for row in candidates for t in row)], device=device)
    positions = [*range(start), *(start + at for length in lengths for at in range(length))]
    places = torch.tensor(positions, device=device)
    owners = (places == start).cumsum(0)
    sees = ((owners[:, None] == owners) | (owners == 0)).tril()
    mask = torch.where(sees, 0.0, torch.finfo(reader.dtype).min).to(reader.dtype)
    before = torch.arange(start - 1, len(tokens) - 1, device=device)
    output = reader(
        tokens[None],
        attention_mask=mask[None, None],
        position_ids=places[None],
        logits_to_keep=before.masked_fill(places[start:] == start, start - 1),
        output_hidden_states=True,
        use_cache=False,
    )
    log_chances = output.logits[0].float().log_softmax(-1)
    losses = -log_chances.gather(1, tokens[start:, None])[:, 0]
    regrets = losses + log_chances.amax(-1)
    layers = (round(depth * (len(output.hidden_states) - 1)) for depth in depths)
    chosen = (output.hidden_states[layer][0, start:].float() for layer in layers)
    states = torch.cat([rms_norm(state, state.shape[-1:]) for state in chosen], dim=-1)
    parts = zip(candidates, *(x.split(lengths) for x in (losses, regrets, states)), strict=True)
    return torch.stack([torch.cat([likelihood_features(*row), own.mean(0)]) for *row, own in parts])


def likelihood_features(tokens: list[int], losses: Tensor, regrets: Tensor) -> Tensor:
    """`regrets` is how much likelier the model's own choice was. Both tensors: (tokens,).

    A token that repeats a trigram is left out, as it would make a loop look fluent.
    """
    firsts: dict[tuple[int, ...], int] = {}
    for at in range(len(tokens)):
        firsts.setdefault(tuple(tokens[max(0, at - 2) : at + 1]), at)
    new, regrets = losses[list(firsts.values())], regrets[list(firsts.values())]
    length = losses.new_tensor(len(tokens))
    return torch.stack(
        [
            *(new.mean(), new.sum().log1p(), new.max(), new.std(correction=0)),
            *(regrets.mean(), regrets.max(), (regrets < 1e-3).float().mean()),
            *(losses[-1], length.log(), 1 - len(new) / length),
        ]
    )
