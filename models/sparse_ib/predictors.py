"""Two predictors that see a text only through a mask, (batch, units), and give labels' logits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from models.sparse_ib.backbone import Backbone, TokenWindow
from models.sparse_ib.encoding import TokenizedRow
from models.sparse_ib.inputs import Inputs, SlowLinear, masked_mean
from models.sparse_ib.reading import MATCH_KINDS

_HIDDEN = 32
#: Between a mean of the kept units' matches, at 0, and the best of them.
_SHARPNESS = 2.0
_WORST_MATCH = -5.0
_SENTENCE_TOKENS = 25


class Pooler(nn.Module):
    """Pools vectors that were read a sentence at a time, so a dropped one leaves no trace."""

    def __init__(self, width: int, labels: int, *, reads_queries: bool) -> None:
        super().__init__()
        self.evidence = SlowLinear(width, labels, pace=0.02 if reads_queries else 0.04)
        self.comparison = _Comparison(width, labels) if reads_queries else None

    def forward(self, inputs: Inputs, evidence: Tensor, mask: Tensor) -> Tensor:
        logits = masked_mean(evidence, mask * inputs.is_real)
        return logits + self.comparison(inputs, mask) if self.comparison else logits


class _Comparison(nn.Module):
    """Judges each query token by what it says, and by how well the kept text covers it."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.token = SlowLinear(width, _HIDDEN, pace=0.3)
        self.coverage = nn.Linear(MATCH_KINDS, _HIDDEN)
        self.verdict = nn.Linear(2 * _HIDDEN, labels)

    def forward(self, inputs: Inputs, mask: Tensor) -> Tensor:
        mask = mask * inputs.is_real
        found = torch.einsum(
            "bu,buqk->bqk", mask, (_SHARPNESS * inputs.matches).clamp(max=50).exp()
        )
        # Dividing by the kept length makes a long sentence that matches nothing cost more.
        sentences = (mask * inputs.lengths).sum(1)[:, None, None] / _SENTENCE_TOKENS
        coverage = (found / (sentences + 1e-6) + 1e-9).log() / _SHARPNESS
        judged = gelu(self.token(inputs.query) + self.coverage(coverage.clamp(min=_WORST_MATCH)))
        strongest = judged.masked_fill(~inputs.is_query[..., None], -1.0).amax(1)
        return self.verdict(torch.cat([masked_mean(judged, inputs.is_query), strongest], dim=-1))


class Rereader(nn.Module):
    """Reads the query and the kept text with an encoder of its own."""

    def __init__(self, backbone: Backbone, labels: int, *, pace: float) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = SlowLinear(backbone.width, labels, pace=pace)

    def forward(self, examples: Sequence[TokenizedRow], mask: Tensor) -> Tensor:
        rows = [self._windows(*row) for row in zip(examples, mask, strict=True)]
        read = iter(self.backbone([window for windows, _ in rows for window in windows]))
        with torch.autocast(mask.device.type, enabled=False):
            pooled = [
                weights @ torch.stack([next(read)[0][0] for _ in windows]).float()
                for windows, weights in rows
            ]
            return self.head(torch.stack(pooled))

    def _windows(self, example: TokenizedRow, mask: Tensor) -> tuple[list[TokenWindow], Tensor]:
        """A row's windows, and each one's share of the mask.

        Tokens at 0 are left out. Those under a half go last, so that in training too the kept text
        closes up, and its positions don't tell what was dropped.
        """
        frame = self.backbone.frame
        tokens, owners = example.joined(frame.separator)
        weights = pad(mask, (0, 1), value=1.0)[owners.to(mask.device)]
        seen = weights.detach().cpu()
        order = torch.cat([(seen >= 0.5).nonzero(), ((seen > 0) & (seen < 0.5)).nonzero()])[:, 0]
        room = frame.room(example.query)
        parts = weights[order.to(mask.device)].split(room)
        windows = [
            TokenWindow(example.query, text, part.clamp(min=1e-12).log() if self.training else None)
            for text, part in zip(tokens[order].split(room), parts, strict=True)
        ]
        mass = torch.stack([part.sum() for part in parts]) + 1e-6
        return windows, mass / mass.sum()
