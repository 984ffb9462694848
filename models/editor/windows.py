"""From a passage to the tensors that the model reads: windows of whole units, after the sample."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from models.editor.features import WORD_FEATURES, unit_features, word_features
from models.editor.passage import Passage
from models.errors import ModelError
from perturb.text.units import split

#: The most tokens that are read of a sample, and of a code block, formula or table. They are
#: taken from its two ends.
_SAMPLE_TOKENS = 96
_BLOCK_TOKENS = 48
_LONGEST_WINDOW = 512


class Window(NamedTuple):
    """One window, or a batch of them with a first dimension more."""

    #: (tokens,)
    tokens: Tensor
    #: (tokens,): 1 for the sample, 2 for the window's first unit, and so on. Padding has 0.
    owners: Tensor
    #: (tokens, WORD_FEATURES)
    token_features: Tensor
    #: (tokens,): for the first token of a word, the word's number in its passage, from 1. Else 0.
    words: Tensor
    #: (units, UNIT_FEATURES)
    unit_features: Tensor


def stacked(rows: Sequence[Sequence[Tensor]], device: torch.device) -> list[Tensor]:
    return [
        pad_sequence(list(part), batch_first=True).to(device) for part in zip(*rows, strict=True)
    ]


class WindowCutter:
    def __init__(self, tokenizer: Any, length: int) -> None:
        if not tokenizer.is_fast or None in (tokenizer.cls_token_id, tokenizer.sep_token_id):
            raise ModelError(
                "The editor's backbone must be a two-way encoder with a fast tokenizer, such as "
                "BERT. A causal model is for `--preset paper`."
            )
        self._tokenizer, self._length = tokenizer, min(length, _LONGEST_WINDOW)

    def windows(self, passage: Passage) -> list[Window]:
        """Every unit is in one of them, in order."""
        tokenizer, sample_room = self._tokenizer, min(_SAMPLE_TOKENS, self._length // 4)
        sample = " ".join((passage.task_input, passage.task_output))
        sample = sample if len(sample) < 2_000 else f"{sample[:1_000]} {sample[-1_000:]}"
        texts = [passage.text[unit.lead : unit.end] for unit in passage.units]
        # A word's capital is one of its features.
        uncased = [lowered(text) for text in (sample, *texts)]
        asked, *encoded = tokenizer(
            uncased, add_special_tokens=False, split_special_tokens=True, verbose=False
        ).encodings
        head = np.array(asked.ids, int)[_ends(len(asked), sample_room)]
        head = np.array([tokenizer.cls_token_id, *head, tokenizer.sep_token_id])
        room = self._length - len(head) - 1

        of_words = word_features(passage)
        of_units = torch.from_numpy(unit_features(passage, of_words))
        of_words = np.vstack([np.zeros((1, WORD_FEATURES), np.float32), of_words])
        pieces, words_before = [], 0
        for unit, words, encoding in zip(passage.units, passage.words, encoded, strict=True):
            ends = [unit.lead + end for _, end in encoding.offsets] or [unit.end]
            numbers = np.searchsorted([start for start, _ in words], ends)  # 0 in its marker.
            is_first = np.diff(numbers, prepend=0) > 0
            numbers = words_before + numbers.clip(min=1)
            piece = np.stack(
                [encoding.ids or [tokenizer.sep_token_id], numbers, numbers * is_first]
            )
            pieces.append(
                piece[:, _ends(len(ends), min(room, room if unit.is_prose else _BLOCK_TOKENS))]
            )
            words_before += len(words)

        found = []
        for some in _even_runs([piece.shape[1] for piece in pieces], room):
            tokens, numbers, firsts = np.hstack(pieces[some])
            lengths = [len(head), *(piece.shape[1] for piece in pieces[some])]
            owners = np.repeat(np.arange(len(lengths)) + 1, lengths)
            parts = (
                np.concatenate([head, tokens, head[-1:]]),
                np.append(owners, 1),
                of_words[np.pad(numbers, (len(head), 1))],
                np.pad(firsts, (len(head), 1)),
            )
            found.append(Window._make([*map(torch.from_numpy, parts), of_units[some]]))
        return found


def window_characters(text: str, sample: str) -> int:
    """About how long a text's windows will be, so that a batch can have little padding."""
    block, room = 4 * _BLOCK_TOKENS, 4 * (_LONGEST_WINDOW - _SAMPLE_TOKENS)
    read = sum(min(unit.end - unit.lead, room if unit.is_prose else block) for unit in split(text))
    return read // math.ceil((read + 1) / room) + min(len(sample), 4 * _SAMPLE_TOKENS)


def lowered(text: str) -> str:
    """At the same length, and without the halves of surrogate pairs, which no tokenizer takes."""
    return text.replace("İ", "i").lower().encode(errors="replace").decode()


def _ends(count: int, room: int) -> Any:
    """The places to read: all, or the first two thirds of the room and the last third."""
    return np.arange(count) if count <= room else np.r_[: room - room // 3, -(room // 3) : 0]


def _even_runs(lengths: list[int], room: int) -> Iterator[slice]:
    target = sum(lengths) / math.ceil(sum(lengths) / room)
    start = filled = 0
    for number, length in enumerate(lengths):
        if filled + length > room or filled >= target:
            yield slice(start, number)
            start, filled = number, 0
        filled += length
    yield slice(start, len(lengths))
