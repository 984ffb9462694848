"""From a hypothesis to the Gaussian T, and from T to a prefix."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from models.eib import losses
from models.eib.encoding import Padded


@torch.no_grad()
def read_layers(encoder: Any, rows: Sequence[Sequence[int]]) -> tuple[Tensor, list[Tensor]]:
    """A vector for each layer, (batch, layers, width), and its states, (batch, tokens, width).

    Each row opens with the start token, which takes the attention that a language model dumps on
    its first position, and is left out of both.
    """
    tokens, is_real = Padded.of(rows, encoder.device)
    output = encoder.base_model(
        input_ids=tokens,
        attention_mask=is_real.long(),
        output_hidden_states=True,
        output_attentions=True,
        use_cache=False,
    )
    layers = [states[:, 1:] for states in output.hidden_states[1:]]
    pooled = [
        losses.pool_by_attention(states, attention[:, :, 1:, 1:], is_real[:, 1:])
        for states, attention in zip(layers, output.attentions, strict=True)
    ]
    return torch.stack(pooled, dim=1), layers


class Bottleneck(nn.Module):
    def __init__(self, width: int, key_value_shape: tuple[int, int, int]) -> None:
        super().__init__()
        layers, heads, head_width = key_value_shape
        self._shape = (layers, 2, heads, head_width)
        self.mean = nn.Linear(width, width)
        self.log_deviation = nn.Linear(width, width)
        self.to_prefix = nn.Linear(width, layers * 2 * heads * head_width)
        nn.init.constant_(self.log_deviation.bias, -1.0)

    def forward(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """T's mean and log deviation. All: (batch, layers, width)."""
        squashed = pooled.tanh()
        return self.mean(squashed).float(), self.log_deviation(squashed).float()

    def prefix(self, t: Tensor) -> Tensor:
        """(batch, n, width) to (layers, 2, batch, heads, n, head width)."""
        return self.to_prefix(t.tanh()).unflatten(-1, self._shape).permute(2, 3, 0, 4, 1, 5)
