"""Top-p sampling in which each row of a batch has its own seed."""

from collections.abc import Sequence

import torch
from torch import Tensor


def sample_top_p(logits: Tensor, generators: Sequence[torch.Generator], top_p: float) -> Tensor:
    """A token for each row. Shapes: (rows, vocabulary) to (rows,).

    Tokens race under Gumbel noise, and the first that lies in the nucleus wins. That is exact, and
    spares sorting the vocabulary, which takes longer than a small model's whole step.
    """
    chances = logits.float().softmax(-1)
    noise = [torch.rand(logits.shape[1], generator=g, device=logits.device) for g in generators]
    race = chances / torch.stack(noise).clamp_min_(1e-20).log_().neg_()
    tokens, rows = race.argmax(-1), torch.arange(len(logits), device=logits.device)
    while len(rows):
        is_likelier = chances > chances.gather(1, tokens[rows, None])
        is_outside = (chances * is_likelier).sum(-1) >= top_p
        rows, chances = rows[is_outside], chances[is_outside]
        race = race[is_outside] * is_likelier[is_outside]
        tokens[rows] = race.argmax(-1)
    return tokens


class RowSampler:
    """A logits processor after which greedy decoding samples for the rows that have a seed."""

    def __init__(self, seeds: Sequence[int | None], top_p: float, device: torch.device) -> None:
        self._rows = [row for row, seed in enumerate(seeds) if seed is not None]
        self._generators = [torch.Generator(device).manual_seed(s) for s in seeds if s is not None]
        self._top_p = top_p

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        if self._rows:
            tokens = sample_top_p(scores[self._rows], self._generators, self._top_p)
            scores[self._rows, tokens] = torch.inf
        return scores
