"""The explainer on a frozen encoder. Every weight of its score starts at zero, and is learned."""

import torch
from torch import Tensor, nn

from models.sparse_ib.inputs import PLACE_KINDS, Inputs, SlowLinear, masked_mean
from models.sparse_ib.reading import MATCH_KINDS


class Explainer(nn.Module):
    def __init__(self, width: int, *, reads_queries: bool, is_supervised: bool) -> None:
        super().__init__()
        # Gold rationales say far more about a unit's content than labels do.
        self.content = SlowLinear(width, 1, pace=0.01 if is_supervised else 0.003)
        self.direct = SlowLinear(PLACE_KINDS + 1, 1)
        self.combined = nn.Sequential(nn.Linear(PLACE_KINDS + 1, 32), nn.GELU(), SlowLinear(32, 1))
        self.relevance = _Relevance(width) if reads_queries else None

    def forward(self, inputs: Inputs, evidence: Tensor) -> Tensor:
        """How far each unit's log-odds lie from the prior's: (batch, units).

        `evidence`, (batch, units, labels), is what each unit alone says for each label. Only its
        strength is passed on: an explainer that knew its direction could make the decision itself.
        """
        strength = (evidence - evidence.mean(-1, keepdim=True)).detach().norm(dim=-1)
        usual = masked_mean(strength.square(), inputs.is_real).sqrt()[:, None]
        described = torch.cat([inputs.places, (strength / (usual + 1e-3) - 0.8)[..., None]], dim=-1)
        scores = self.content(inputs.vectors) + self.direct(described) + self.combined(described)
        return scores.squeeze(-1) + (self.relevance(inputs) if self.relevance else 0)


class _Relevance(nn.Module):
    """How much better a unit matches each query token than the document's other units do."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.importance = SlowLinear(width, 1, pace=0.1)
        self.score = SlowLinear(3 * MATCH_KINDS, 1, pace=4.0)

    def forward(self, inputs: Inputs) -> Tensor:
        is_real = inputs.is_real[..., None, None]
        matches, hidden = inputs.matches, inputs.matches.masked_fill(~is_real, -1e4)
        above_mean = (matches - masked_mean(matches, inputs.is_real)[:, None]).relu()
        below_best = matches - hidden.amax(1, keepdim=True)
        share = (2 * hidden).softmax(1) - 1 / is_real.sum(1, keepdim=True)
        scores = self.score(torch.cat([above_mean, below_best, 4 * share], dim=-1)).squeeze(-1)
        return masked_mean(scores.mT * self.importance(inputs.query).sigmoid(), inputs.is_query)
