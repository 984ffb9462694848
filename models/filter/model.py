"""A linear score over a frozen language model's reading of each candidate."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus
from transformers import AutoModelForCausalLM

from corpora.published.acceptability import Judged
from models.common.pretrained import require_attention_alone
from models.errors import ModelError
from models.filter.features import LIKELIHOOD_FEATURES, read_candidates
from models.filter.settings import FilterSettings
from perturb.runtime.device import choose_device
from perturb.runtime.pretrained import load_model

#: The few likelihood features are scaled up, so that weight decay bears on them less.
_LIKELIHOOD_GAIN = 5.0


def ranking_loss(scores: Tensor, accepted: Tensor) -> Tensor:
    """RankNet's loss on each pair, weighted by its gap in acceptance. Both: (candidates,)."""
    gaps = (accepted[:, None] - accepted).relu()
    return (gaps * softplus(scores - scores[:, None])).mean()


class FilterModel(nn.Module):
    scale: Tensor

    def __init__(
        self, settings: FilterSettings, config: Any, tokenizer: Any, *, pretrained: bool
    ) -> None:
        super().__init__()
        self.settings, self._tokenizer, device = settings, tokenizer, choose_device()
        require_attention_alone(config, settings.backbone)
        window = getattr(config, "sliding_window", None)
        if window and window < (longest := settings.sample_tokens + settings.candidate_tokens):
            raise ModelError(
                f"{settings.backbone} attends within a window of {window} tokens, and the filter "
                f"reads up to {longest}. Name another model with --backbone."
            )
        weights = settings.backbone if pretrained else None
        self.reader = load_model(AutoModelForCausalLM, config, weights, dtype=device.dtype)
        self.reader.requires_grad_(False)
        takes = inspect.signature(self.reader.forward).parameters
        if "position_ids" not in takes or "logits_to_keep" not in takes:
            raise ModelError(
                f"{settings.backbone} can't read several candidates in one sequence. "
                "Name a model such as GPT-2, SmolLM2 or Qwen with --backbone."
            )
        width = LIKELIHOOD_FEATURES + len(settings.depths) * config.hidden_size
        self.weight = nn.Parameter(torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        #: The reader never changes, so training has it read each item once.
        self._read: dict[tuple[str, ...], Tensor] = {}
        self.to(device.name)

    def fresh_parameters(self) -> list[nn.Parameter]:
        return [self.weight]

    def calibrate(self, items: Sequence[Judged]) -> None:
        """Give the features one spread. Their means cancel between an item's candidates."""
        spread = torch.cat([self._remembered(item) for item in items]).std(0)
        self.scale.copy_(1 / spread.clamp_min(0.01))
        self.scale[:LIKELIHOOD_FEATURES] *= _LIKELIHOOD_GAIN

    def features(self, sample: str, candidates: Sequence[str]) -> Tensor:
        with torch.autocast(self.weight.device.type, enabled=False):
            return read_candidates(self.reader, self._tokenizer, sample, candidates, self.settings)

    def score(self, features: Tensor) -> Tensor:
        """Shapes: (candidates, features) to (candidates,). A sum of products stays in fp32."""
        return (features.to(self.weight.device) * self.scale * self.weight).sum(-1)

    def forward(self, batch: Sequence[Judged]) -> dict[str, Tensor]:
        losses = [
            ranking_loss(self.score(self._remembered(item)), self.weight.new_tensor(item.accepted))
            for item in batch
        ]
        return {"loss": torch.stack(losses).mean()}

    def _remembered(self, item: Judged) -> Tensor:
        if (key := (item.sample.text, *item.candidates)) not in self._read:
            self._read[key] = self.features(item.sample.text, item.candidates).cpu()
        return self._read[key]
