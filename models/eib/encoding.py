"""From text to the tensors that the model reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from models.errors import ModelError


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """`tokens` is the start token, the sample, a marker, the hypothesis and another marker."""

    tokens: list[int]
    #: These two each open with the start token too.
    sample: list[int]
    hypothesis: list[int]


class Example(NamedTuple):
    prompt: Prompt
    #: The tokens to write, with the end token.
    target: list[int]


class Padded(NamedTuple):
    """Rows padded on the right. Both: (batch, length)."""

    values: Tensor
    is_real: Tensor

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], device: torch.device) -> "Padded":
        values = pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        lengths = torch.tensor([len(row) for row in rows])
        is_real = torch.arange(values.shape[1]) < lengths[:, None]
        return cls(values.to(device), is_real.to(device))


class PromptTokenizer:
    def __init__(self, tokenizer: Any) -> None:
        if not tokenizer.is_fast or tokenizer.eos_token_id is None:
            raise ModelError("The backbone needs a fast tokenizer with an end-of-text token.")
        self.tokenizer = tokenizer
        self.end: int = tokenizer.eos_token_id
        self.start: int = tokenizer.bos_token_id if tokenizer.bos_token else self.end
        self._markers = self.encode(["\nDraft:", "\nExplanation:"]).input_ids

    def encode(self, texts: list[str], **options: Any) -> Any:
        # A special token in a text stays text, and half a surrogate pair would stop the tokenizer.
        whole = [text.encode(errors="replace").decode() for text in texts]
        return self.tokenizer(
            whole, add_special_tokens=False, split_special_tokens=True, verbose=False, **options
        )

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return self.encode([f" {text.strip()}" for text in texts]).input_ids if texts else []

    def text(self, tokens: Sequence[int]) -> str:
        words = [token for token in tokens if token != self.end]
        return self.tokenizer.decode(words, clean_up_tokenization_spaces=False).strip()

    def prompts(self, samples: Sequence[str], hypotheses: Sequence[str]) -> list[Prompt]:
        start, (before, after) = self.start, self._markers
        return [
            Prompt(
                tokens=[start, *sample, *before, *hypothesis, *after],
                sample=[start, *sample],
                hypothesis=[start, *hypothesis],
            )
            for sample, hypothesis in zip(
                self.tokens(samples), self.tokens(hypotheses), strict=True
            )
        ]

    def examples(
        self, samples: Sequence[str], hypotheses: Sequence[str], golds: Sequence[str]
    ) -> list[Example]:
        rows = zip(self.prompts(samples, hypotheses), self.tokens(golds), strict=True)
        return [Example(prompt, [*target, self.end]) for prompt, target in rows]
