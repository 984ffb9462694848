"""Filling blanks with BART or T5. Only the fill is generated, and each row samples on its own."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from random import Random

import torch
from transformers import AutoModelForSeq2SeqLM

from perturb.errors import PerturbError
from perturb.neural.bart import BartDecoding
from perturb.neural.decoding import AnyDecoding, Decoding
from perturb.runtime.device import batch_sizes, choose_device
from perturb.runtime.packing import pack
from perturb.runtime.pretrained import load_config, load_model, load_tokenizer

LEFT_TOKENS = 32
RIGHT_TOKENS = 24
MAX_FILL_TOKENS = 18
TOP_K = 8
TEMPERATURE = 0.6
_T5_BLANK, _T5_END = "<extra_id_0>", "<extra_id_1>"


@dataclass(frozen=True)
class Blank:
    left: str
    right: str
    rng: Random


@dataclass
class _Fill:
    source: list[int]
    #: What the decoder is given before it writes the fill.
    forced: list[int]
    #: The fill is over when the decoder writes this.
    end: list[int]
    rng: Random
    written: list[int] = field(default_factory=list)

    @property
    def is_filled(self) -> bool:
        return self.written[-len(self.end) :] == self.end


class Infiller:
    def __init__(self, name: str, *, plain: bool = False) -> None:
        """`plain` runs BART as it does any other model, which is slower."""
        device, self._tokenizer = choose_device(), load_tokenizer(name)
        self._model = load_model(
            AutoModelForSeq2SeqLM, load_config(name), name, allow_bin=True, dtype=device.dtype
        )
        self._model.to(device.name).eval()
        self._is_t5 = _T5_BLANK in self._tokenizer.get_vocab()
        if not self._is_t5 and self._tokenizer.mask_token_id is None:
            raise PerturbError(f"{name} has no mask token. Name a BART or a T5 model.")
        self._special = set(self._tokenizer.all_special_ids)
        self._is_bart = self._model.config.model_type == "bart" and not plain
        if self._is_bart:
            pack(self._model)

    def fill(self, blanks: Sequence[Blank]) -> list[str]:
        """The text to put between each left and right, or "" if the model gave none."""
        rows = [self._row(blank) for blank in blanks]
        for batch in self._batches(rows):
            self._generate(batch)
        fills = [row.written[: -len(row.end)] if row.is_filled else [] for row in rows]
        texts = [self._tokenizer.decode(fill, clean_up_tokenization_spaces=False) for fill in fills]
        # T5's tokenizer drops the space that opens a text.
        return [" " + t if self._is_t5 and t[:1].isalnum() else t for t in texts]

    def _row(self, blank: Blank) -> _Fill:
        tokenizer, start = self._tokenizer, self._model.config.decoder_start_token_id
        # A mask token in the user's text is only text.
        left, right = tokenizer(
            [blank.left, blank.right], add_special_tokens=False, split_special_tokens=True
        ).input_ids
        left, right, eos = left[-LEFT_TOKENS:], right[:RIGHT_TOKENS], tokenizer.eos_token_id
        if self._is_t5:
            opening, closing = tokenizer.convert_tokens_to_ids([_T5_BLANK, _T5_END])
            return _Fill([*left, opening, *right, eos], [start, opening], [closing], blank.rng)
        # BART rewrites its whole input, so its fill ends where it goes back to copying.
        left = [tokenizer.bos_token_id, *left]
        source = [*left, tokenizer.mask_token_id, *right, eos]
        at_a_stop = not blank.right.startswith(" ")
        return _Fill(source, [start, *left], [*right, eos][: 1 if at_a_stop else 2], blank.rng)

    def _batches(self, rows: list[_Fill]) -> Iterator[list[_Fill]]:
        """Even batches of rows that are alike in length."""

        def kind(row: _Fill) -> int:
            return 0 if self._is_bart else len(row.forced)

        most = batch_sizes(self._model.device).written_rows
        for _, group in groupby(sorted(rows, key=lambda row: (kind(row), len(row.source))), kind):
            alike = list(group)
            size = math.ceil(len(alike) / math.ceil(len(alike) / most))
            yield from (alike[start : start + size] for start in range(0, len(alike), size))

    @torch.inference_mode()
    def _generate(self, rows: list[_Fill]) -> None:
        given = self._model, [row.source for row in rows], [row.forced for row in rows]
        decoding: Decoding = (
            BartDecoding(*given, steps=MAX_FILL_TOKENS + 1)
            if self._is_bart
            else AnyDecoding(*given)
        )
        while True:
            self._sample(rows, decoding.states)
            going = [n for n, row in enumerate(rows) if not self._is_over(row)]
            if not going:
                return
            if len(going) < len(rows):
                # The last rows take the places of the finished ones, so that few need moving.
                order = [n if n in going else going.pop() for n in range(len(going))]
                decoding.keep(order)
                rows = [rows[n] for n in order]
            decoding.read([row.written[-1] for row in rows])

    def _sample(self, rows: list[_Fill], states: torch.Tensor) -> None:
        """Add a token to each row, drawn from its own generator. `states`: (rows, width)."""
        if self._is_t5 and getattr(self._model.config, "scale_decoder_outputs", True):
            states = states * states.shape[-1] ** -0.5
        best = self._model.get_output_embeddings()(states).topk(TOP_K)
        odds = (best.values.float() / TEMPERATURE).log_softmax(-1).clamp(min=-80).exp()
        for row, tokens, weights in zip(rows, best.indices.tolist(), odds.tolist(), strict=True):
            if not row.written:  # A fill must add something.
                banned = self._special | {row.end[0]}
                weights = [
                    1e-99 if t in banned else w for t, w in zip(tokens, weights, strict=True)
                ]
            row.written += row.rng.choices(tokens, weights)

    def _is_over(self, row: _Fill) -> bool:
        too_long = len(row.written) >= MAX_FILL_TOKENS + len(row.end)
        return row.is_filled or too_long or not self._special.isdisjoint(row.written)


load_infiller = cache(Infiller)
