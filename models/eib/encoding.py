"""From text to the tensors that the model reads."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from models.eib import words
from models.eib.draft import Cursor, Hint, Vocabulary
from models.errors import ModelError

#: No token is this long, so a text past this many characters a token of context can't fit.
CHARACTERS_A_TOKEN = 32


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """`tokens` is the start token, the sample, a marker, the hypothesis and another marker."""

    sample: str
    hypothesis: str
    tokens: list[int]
    sample_end: int
    hypothesis_span: slice
    #: For each word of the hypothesis, the place of its last token within the span.
    word_ends: list[int]
    #: For each word, the number of its sentence.
    sentences: list[int]

    @property
    def hypothesis_length(self) -> int:
        return self.hypothesis_span.stop - self.hypothesis_span.start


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


@dataclass(frozen=True, kw_only=True)
class Example:
    prompt: Prompt
    keep: list[bool]
    #: The tokens to write, with the end token, and the hint for each. Empty if only read.
    target: list[int]
    hints: list[Hint]


class PromptTokenizer:
    def __init__(self, tokenizer: Any) -> None:
        if not tokenizer.is_fast or tokenizer.eos_token_id is None:
            raise ModelError("The backbone needs a fast tokenizer with an end-of-text token.")
        self.tokenizer = tokenizer
        self.vocabulary = Vocabulary(tokenizer)
        self._start = tokenizer.bos_token_id if tokenizer.bos_token else tokenizer.eos_token_id
        self._markers = self._tokenize(["\nDraft:", "\nExplanation:"]).input_ids

    def _tokenize(self, texts: list[str], **options: Any) -> Any:
        # A special token in the user's text is only text.
        return self.tokenizer(
            texts, add_special_tokens=False, split_special_tokens=True, verbose=False, **options
        )

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return self._tokenize([f" {text.strip()}" for text in texts]).input_ids if texts else []

    def text(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False).strip()

    def prompts(self, samples: Sequence[str], hypotheses: Sequence[str]) -> list[Prompt]:
        if not hypotheses:
            return []
        spaced = [f" {text.strip()}" for text in hypotheses]
        encoded = self._tokenize(spaced, return_offsets_mapping=True)
        prompts = []
        for row, (sample, asked) in enumerate(zip(samples, self.tokens(samples), strict=True)):
            head = [self._start, *asked, *self._markers[0]]
            body, starts = (
                encoded.input_ids[row],
                [start for start, _ in encoded.offset_mapping[row]],
            )
            ends = (word.end() for word in words.WORD.finditer(spaced[row]))
            prompts.append(
                Prompt(
                    sample=sample,
                    hypothesis=spaced[row][1:],
                    tokens=[*head, *body, *self._markers[1]],
                    sample_end=1 + len(asked),
                    hypothesis_span=slice(len(head), len(head) + len(body)),
                    word_ends=[bisect_left(starts, end) - 1 for end in ends],
                    sentences=words.sentence_numbers(spaced[row]),
                )
            )
        return prompts

    def example(self, prompt: Prompt, keep: list[bool], target: str | None) -> Example:
        if target is None:
            return Example(prompt=prompt, keep=keep, target=[], hints=[])
        draft, tokens = self.tokens([words.kept_text(prompt.hypothesis, keep), target])
        cursor, hints = Cursor(draft, self.vocabulary), []
        for token in tokens:
            hints.append(cursor.hint())
            cursor.advance(token)
        return Example(
            prompt=prompt,
            keep=keep,
            target=[*tokens, self.vocabulary.end],
            hints=[*hints, cursor.hint()],
        )
