"""Running an encoder-decoder a token at a time, on rows that finish at different times."""

import inspect
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


class Decoding(Protocol):
    #: The decoder's output at each row's last token: (rows, width).
    states: Tensor

    def keep(self, rows: list[int]) -> None:
        """Go on with these rows, in this order. Each keeps its place, or takes a dropped one's."""

    def read(self, tokens: list[int]) -> None:
        """Give each row its next token."""


class AnyDecoding:
    """Through the model's own `forward`. The rows' forced openings must be of one length."""

    def __init__(self, model: Any, sources: list[list[int]], forced: list[list[int]]) -> None:
        self._decoder, self._device, self._past = model.get_decoder(), model.device, None
        tokens = [torch.tensor(source, device=self._device) for source in sources]
        self._mask = pad_sequence([torch.ones_like(row) for row in tokens], batch_first=True)
        padded = pad_sequence(tokens, batch_first=True)
        self._encoded = model.get_encoder()(padded, attention_mask=self._mask)[0]
        self._decode(forced)

    def keep(self, rows: list[int]) -> None:
        index = torch.tensor(rows, device=self._device)
        self._past.batch_select_indices(index)  # type: ignore[attr-defined]
        self._encoded, self._mask = self._encoded[index], self._mask[index]

    def read(self, tokens: list[int]) -> None:
        self._decode([[token] for token in tokens])

    def _decode(self, tokens: list[list[int]]) -> None:
        named = inspect.signature(self._decoder.forward).parameters
        cache_name = "cache" if "cache" in named else "past_key_values"  # Renamed within version 5.
        output = self._decoder(
            input_ids=torch.tensor(tokens, device=self._device),
            encoder_hidden_states=self._encoded,
            encoder_attention_mask=self._mask,
            use_cache=True,
            **{cache_name: self._past},
        )
        self._past = output[cache_name if cache_name in output else "past_key_values"]
        self.states = output.last_hidden_state[:, -1]
