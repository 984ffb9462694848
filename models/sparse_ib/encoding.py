"""Rows as the backbone's tokens, grouped into units: the sentences or words that a gate covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import torch
from torch import Tensor

from corpora.eraser.rows import Document, RationaleRow, TokenSpan, refuse_too_long
from corpora.errors import DataError
from models.common.pretrained import encoder_window
from models.errors import ModelError
from models.metrics.eraser.spans import token_mask
from models.sparse_ib.settings import Task

_MAX_WINDOW = 512
#: A query is never cut, and must leave this share of a window for the text.
_TEXT_SHARE = 1 / 8


@dataclass(frozen=True, eq=False)
class Units:
    """One document. Rows about the same document share one object."""

    #: Each unit's place among the document's words.
    spans: Sequence[TokenSpan]
    tokens: Tensor
    #: How many of `tokens` each unit has, and each sentence.
    lengths: Tensor
    sentence_lengths: list[int]

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def owners(self) -> Tensor:
        """The unit of each token."""
        return torch.repeat_interleave(self.lengths)


@dataclass(frozen=True, eq=False)
class TokenizedRow:
    query: Tensor
    documents: tuple[Units, ...]
    #: The share of each unit's words that are gold.
    gold: Tensor

    def __len__(self) -> int:
        return len(self.gold)

    @property
    def token_count(self) -> int:
        return sum(len(document.tokens) for document in self.documents)

    @cached_property
    def lengths(self) -> Tensor:
        return torch.cat([document.lengths for document in self.documents])

    def joined(self, separator: int) -> tuple[Tensor, Tensor]:
        """All tokens, and the unit of each. A separator between two documents has unit -1."""
        tokens, owners, first = [], [], 0
        for document in self.documents:
            tokens += [torch.tensor([separator]), document.tokens]
            owners += [torch.tensor([-1]), first + document.owners]
            first += len(document)
        return torch.cat(tokens)[1:], torch.cat(owners)[1:]


class TokenFrame:
    """The special tokens that a backbone wants around a text, or around a query and a text."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        pair = tokenizer("a", "a")
        query, text = (
            [place for place, part in enumerate(pair.sequence_ids()) if part == number]
            for number in (0, 1)
        )
        ids = torch.tensor(pair["input_ids"])
        self._head, self._tail = ids[: query[0]], ids[text[-1] + 1 :]
        self._middle = ids[query[-1] + 1 : text[0]]
        if config.is_encoder_decoder or not len(self._middle) or tokenizer.pad_token_id is None:
            raise ModelError("Sparse-IB needs an encoder, such as BERT or MiniLM, as its backbone.")
        self.separator, self.padding = int(self._middle[0]), int(tokenizer.pad_token_id)
        self.has_types = any(pair.get("token_type_ids", ()))
        window = min(_MAX_WINDOW, encoder_window(tokenizer, config))
        self._room = window - (len(ids) - len(query) - len(text))
        self.longest_query = int(self._room * (1 - _TEXT_SHARE))

    def room(self, query: Tensor) -> int:
        """How many tokens of text fit in a window beside the query."""
        return self._room - len(query)

    def around(self, query: Tensor, text: Tensor) -> tuple[Tensor, slice]:
        """A window's tokens, and where its text lies."""
        before = [self._head, query, self._middle] if len(query) else [self._head]
        start = sum(map(len, before))
        return torch.cat([*before, text, self._tail]), slice(start, start + len(text))


class UnitTokenizer:
    def __init__(self, tokenizer: Any, frame: TokenFrame, task: Task) -> None:
        self._tokenizer, self._frame, self._task = tokenizer, frame, task
        #: Stands for a text of which the tokenizer keeps nothing.
        self._nothing = [tokenizer.unk_token_id or frame.separator]

    def examples(self, rows: Sequence[RationaleRow]) -> list[TokenizedRow]:
        queries = self._tokens([row.query for row in rows])
        units: dict[int, Units] = {}
        examples = []
        for row, query in zip(rows, queries, strict=True):
            query = query if self._task.reads_queries else []
            if len(query) > self._frame.longest_query:
                raise DataError(
                    f"{row.id}: the query has {len(query):,} tokens, over this backbone's limit "
                    f"of {self._frame.longest_query}. Move the long part into the text."
                )
            gold = []
            for document in row.documents:
                if id(document) not in units:
                    units[id(document)] = self._units(document)
                mask = token_mask(document, row.gold[document.id])
                gold += [mask[a:b].count(1) / max(1, b - a) for a, b in units[id(document)].spans]
            documents = tuple(units[id(document)] for document in row.documents)
            examples.append(TokenizedRow(_long(query), documents, torch.tensor(gold)))
        return examples

    def _units(self, document: Document) -> Units:
        """Each unit is tokenized alone, so that its tokens tell nothing of its neighbours."""
        by_word = self._task.granularity == "word"
        texts = list(chain(*document.sentences) if by_word else map(" ".join, document.sentences))
        if not document.token_count:
            raise DataError(f"Document {document.id} has no text.")
        refuse_too_long(sum(map(len, texts)), f"Document {document.id}")
        tokens = self._tokens(texts)
        lengths = list(map(len, tokens))
        spans, sentence_lengths = document.sentence_spans, lengths
        if by_word:
            sentence_lengths = [sum(lengths[start:end]) for start, end in spans]
            spans = tuple(TokenSpan(*pair) for pair in pairwise(range(len(texts) + 1)))
        return Units(spans, _long(list(chain(*tokens))), _long(lengths), sentence_lengths)

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        if not texts:
            return []
        # A "[SEP]" in a text stays text, and half a surrogate pair would stop the tokenizer.
        spaced = [f" {text}".encode(errors="replace").decode() for text in texts]
        encoded = self._tokenizer(
            spaced, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return [tokens or self._nothing for tokens in encoded["input_ids"]]


def _long(values: list[int]) -> Tensor:
    return torch.tensor(values, dtype=torch.long)
