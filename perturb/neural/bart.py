"""BART's layers, run so that nearly all the time goes into matrix products on real tokens.

It gives what `AnyDecoding` gives. But no padding passes through a linear layer, rows may be at
different positions, and the cache is written in place. Lengths are kept in Python, so that no
layer waits for the device.
"""

from typing import Any

import torch
from torch import Tensor

from perturb.runtime.device import batch_sizes


class _Ragged:
    """Rows of tokens, end to end."""

    def __init__(self, rows: list[list[int]], device: torch.device) -> None:
        self.tokens = torch.tensor([token for row in rows for token in row], device=device)
        self.is_real = _is_real(list(map(len, rows)), device)
        self.last = self.is_real.sum(1).cumsum(0) - 1
        #: Where each token may attend, to broadcast over (rows, heads, queries, keys).
        self.anywhere = self.is_real[:, None, None]
        self.earlier = self.is_real.new_ones([self.is_real.shape[1]] * 2).tril()
        width = self.is_real.shape[1]
        slots = [number * width + at for number, row in enumerate(rows) for at in range(len(row))]
        self._slots = torch.tensor(slots, device=device)
        self.positions = self._slots % width
        self._padded = self.is_real.flatten().cumsum(0) - 1  # Padding repeats the last token.

    def to_heads(self, states: Tensor, heads: int) -> Tensor:
        """From (tokens, width) to (rows, heads, length, head width)."""
        padded = states.index_select(0, self._padded)
        return padded.view(*self.is_real.shape, heads, -1).transpose(1, 2)

    def from_heads(self, states: Tensor) -> Tensor:
        return states.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, self._slots)


class BartDecoding:
    def __init__(
        self, model: Any, sources: list[list[int]], forced: list[list[int]], *, steps: int
    ) -> None:
        self._encoder, self._decoder = model.get_encoder(), model.get_decoder()
        self._device, self._heads = model.device, model.config.decoder_attention_heads
        self._encoder_heads = model.config.encoder_attention_heads
        self._lengths, self._source_lengths = list(map(len, forced)), list(map(len, sources))

        def cache(length: int) -> Tensor:
            """(layers, keys and values, rows, heads, length, head width)"""
            shape = len(self._decoder.layers), 2, len(sources), self._heads, length
            width = model.config.d_model // self._heads
            return torch.zeros(*shape, width, dtype=model.dtype, device=self._device)

        self._own = cache(max(map(len, forced)) + steps)
        self._source = cache(max(map(len, sources)))
        size = batch_sizes(self._device).sources
        parts = (slice(start, start + size) for start in range(0, len(sources), size))
        self.states = torch.cat([self._open(sources[rows], forced[rows], rows) for rows in parts])

    def keep(self, rows: list[int]) -> None:
        for place, row in enumerate(rows):
            if place != row:
                self._own[:, :, place] = self._own[:, :, row]
                self._source[:, :, place] = self._source[:, :, row]
        self._own, self._source = self._own[:, :, : len(rows)], self._source[:, :, : len(rows)]
        self._lengths = [self._lengths[row] for row in rows]
        self._source_lengths = [self._source_lengths[row] for row in rows]

    def read(self, tokens: list[int]) -> None:
        rows = torch.arange(len(tokens), device=self._device)
        new, at = torch.tensor([tokens, self._lengths], device=self._device)
        self._lengths = [length + 1 for length in self._lengths]
        states = _embed(self._decoder, new, at)
        seen = [_is_real(each, self._device) for each in (self._lengths, self._source_lengths)]
        for number, layer in enumerate(self._decoder.layers):
            keys, values = self._own[number]
            keys[rows, :, at] = layer.self_attn.k_proj(states).unflatten(1, (self._heads, -1))
            values[rows, :, at] = layer.self_attn.v_proj(states).unflatten(1, (self._heads, -1))
            states = self._finish_layer(number, states, slice(None), *seen)
        self.states = states

    def _open(self, sources: list[list[int]], forced: list[list[int]], rows: slice) -> Tensor:
        """Fill these rows' caches, and return the state of each one's last forced token."""
        source, opening = _Ragged(sources, self._device), _Ragged(forced, self._device)
        encoded, heads = self._encode(source), self._heads
        states = _embed(self._decoder, opening.tokens, opening.positions)
        for number, layer in enumerate(self._decoder.layers):
            own = _keys_and_values(layer.self_attn, states, opening, heads)
            theirs = _keys_and_values(layer.encoder_attn, encoded, source, heads)
            for cache, pair in ((self._own, own), (self._source, theirs)):
                for kind, part in enumerate(pair):
                    cache[number, kind, rows, :, : part.shape[2]] = part
            if layer is not self._decoder.layers[-1]:  # Nothing reads the last one's other states.
                states = _attend(layer.self_attn, states, opening, own, opening.earlier)
                states = layer.self_attn_layer_norm(states)
                states = _attend(layer.encoder_attn, states, opening, theirs, source.anywhere)
                states = _feed_forward(layer, layer.encoder_attn_layer_norm(states))
        return self._finish_layer(
            number, states[opening.last], rows, opening.is_real, source.is_real
        )

    def _encode(self, source: _Ragged) -> Tensor:
        states = _embed(self._encoder, source.tokens, source.positions)
        for layer in self._encoder.layers:
            pair = _keys_and_values(layer.self_attn, states, source, self._encoder_heads)
            states = _attend(layer.self_attn, states, source, pair, source.anywhere)
            states = _feed_forward(layer, layer.self_attn_layer_norm(states))
        return states

    def _finish_layer(
        self, number: int, states: Tensor, rows: slice, in_own: Tensor, in_source: Tensor
    ) -> Tensor:
        """A decoder layer on each row's last token, whose key and value are in the cache."""
        layer = self._decoder.layers[number]
        own, source = self._own[number, :, rows], self._source[number, :, rows]
        states = _attend_once(layer.self_attn, states, own, in_own)
        states = layer.self_attn_layer_norm(states)
        states = _attend_once(layer.encoder_attn, states, source, in_source)
        return _feed_forward(layer, layer.encoder_attn_layer_norm(states))


def _is_real(lengths: list[int], device: torch.device) -> Tensor:
    """(rows, the longest length)"""
    return torch.arange(max(lengths), device=device) < torch.tensor(lengths, device=device)[:, None]


def _embed(stack: Any, tokens: Tensor, positions: Tensor) -> Tensor:
    placed = stack.embed_positions.weight[positions + stack.embed_positions.offset]
    return stack.layernorm_embedding(stack.embed_tokens(tokens) + placed)


def _keys_and_values(attention: Any, states: Tensor, rows: _Ragged, heads: int) -> list[Tensor]:
    return [rows.to_heads(layer(states), heads) for layer in (attention.k_proj, attention.v_proj)]


def _attend(
    attention: Any, states: Tensor, rows: _Ragged, pair: list[Tensor], allowed: Tensor
) -> Tensor:
    """`states` plus their attention to the keys and values in `pair`."""
    keys, values = pair
    queries = rows.to_heads(attention.q_proj(states), keys.shape[1])
    mixed = _mix(queries, keys, values, allowed)
    return attention.out_proj(rows.from_heads(mixed)).add_(states)


def _attend_once(attention: Any, states: Tensor, cache: Tensor, is_real: Tensor) -> Tensor:
    """The same for one token a row. `states`: (rows, width). `is_real`: (rows, keys)."""
    keys, values = cache[..., : is_real.shape[1], :]
    queries = attention.q_proj(states).view(*keys.shape[:2], 1, -1)
    mixed = _mix(queries, keys, values, is_real[:, None, None])
    return attention.out_proj(mixed.flatten(1)).add_(states)


def _mix(queries: Tensor, keys: Tensor, values: Tensor, allowed: Tensor) -> Tensor:
    """Attention written out, which at these lengths is faster than torch's fused kernel."""
    scores = (queries @ keys.mT).mul_(keys.shape[-1] ** -0.5).masked_fill_(~allowed, -torch.inf)
    return scores.softmax(-1) @ values


def _feed_forward(layer: Any, states: Tensor) -> Tensor:
    return layer.final_layer_norm(layer.fc2(layer.activation_fn(layer.fc1(states))).add_(states))
