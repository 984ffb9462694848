"""The selector in a folder of format 1: the odds of keeping each word. It is no longer trained."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from models.common import checkpoint
from models.common.batching import by_token_count
from models.common.inference import speed_up
from models.common.memory import clear_when_out_of_memory
from models.eib import backbone, stored
from models.eib.bottleneck import read_layers
from models.eib.encoding import Padded, PromptTokenizer
from perturb.runtime.device import batch_sizes, choose_device
from perturb.text.units import split

#: A word, as the selector was trained on them: a run of letters and digits, or any other sign.
_WORD = re.compile(r"\w+|\S")
_FEATURES, _STEM, _WIDTH = 21, 5, 192
_UNUSED = ("generator.", "scorer.", "hinter.", "bottleneck.log_deviation.", "bottleneck.to_prefix.")
#: Texts are tokenized and sorted this many at a time, which bounds the memory.
_TEXTS_AT_ONCE = 256


class WordOdds(NamedTuple):
    """The log-odds of keeping the sentence of `text[start:end]`, and the word if that is kept."""

    start: int
    end: int
    sentence: float
    word: float


class _Word(NamedTuple):
    span: tuple[int, int]
    folded: str
    sentence: int
    #: The places of its first token and its last. Two words may share a token.
    first: int
    last: int
    rarity: float


class _Stretch(NamedTuple):
    """Words that are read together."""

    tokens: list[int]
    words: list[_Word]
    features: list[list[float]]


class StoredSelector:
    """For a folder of which `stored.has_selector` holds."""

    def __init__(self, folder: str | Path) -> None:
        settings, config, tokenizer = stored.read_description(Path(folder))
        width, device = config.hidden_size, choose_device()
        self._encoder = backbone.language_model(config, None, shows_attention=True)
        self._selector = _Selector(width)
        self._mean = nn.Linear(width, width) if settings.bottleneck else None
        parts = nn.ModuleDict({"encoder": self._encoder, "selector": self._selector})
        if self._mean:
            parts["bottleneck"] = nn.ModuleDict({"mean": self._mean})
        checkpoint.read_weights(Path(folder), parts, unused=_UNUSED)
        self._encoder.set_output_embeddings(None)
        speed_up(self._encoder, device)
        parts.eval().to(device.name)
        self._tokenizer, self._room = PromptTokenizer(tokenizer), backbone.context(config) - 1

    def odds(self, hypotheses: Sequence[str], samples: Sequence[str]) -> list[list[WordOdds]]:
        """For every word of each text. A long text is read in windows of whole units."""
        rows = list(zip(hypotheses, samples, strict=True))
        found: list[list[WordOdds]] = [[] for _ in rows]
        budget = batch_sizes(self._encoder.device).read_tokens
        for start in range(0, len(rows), _TEXTS_AT_ONCE):
            some = enumerate(rows[start : start + _TEXTS_AT_ONCE], start)
            owned = [(row, each) for row, texts in some for each in self._stretches(*texts)]
            for batch in by_token_count([len(each.tokens) for _, each in owned], tokens=budget):
                with clear_when_out_of_memory("MIXEXPL_DEVICE=cpu"):
                    scored = self._score([owned[n][1] for n in batch])
                for (row, stretch), odds in zip((owned[n] for n in batch), scored, strict=True):
                    pairs = zip(stretch.words, odds, strict=False)  # Less the padding.
                    found[row] += [WordOdds(*word.span, *both) for word, both in pairs]
        return [sorted(words) for words in found]

    def _stretches(self, text: str, sample: str) -> Iterator[_Stretch]:
        encoded = self._tokenizer.encode([f" {text.strip()}"], return_offsets_mapping=True)
        [tokens], [offsets] = encoded.input_ids, encoded.offset_mapping
        shift = len(text) - len(text.lstrip()) - 1
        starts, ends = [start + shift for start, _ in offsets], [unit.end for unit in split(text)]
        words, before = [], -1
        for match in _WORD.finditer(text):
            last = bisect_left(starts, match.end()) - 1
            # A rare word takes several tokens, or one that the tokenizer learned late.
            rarity = math.log10(max(tokens[last], 500) / 500) / 2 + 0.4 * max(0, last - before - 1)
            first = max(min(before + 1, last), last + 1 - self._room)
            sentence = bisect_right(ends, match.start())
            words.append(_Word(match.span(), match[0].casefold(), sentence, first, last, rarity))
            before = last
        asked = [word.casefold() for word in _WORD.findall(sample)]
        phrases = {phrase for end in range(len(asked)) for phrase in _phrases(asked, end)}
        stems = {word[:_STEM] for word in asked}
        for own in _windows(words, self._room):
            read = [self._tokenizer.start, *tokens[own[0].first : own[-1].last + 1]]
            yield _Stretch(read, own, _features(own, phrases, stems))

    @torch.inference_mode()
    def _score(self, batch: list[_Stretch]) -> list[list[list[float]]]:
        device = self._encoder.device
        pooled, layers = read_layers(self._encoder, [each.tokens for each in batch])
        ends = [[word.last - each.words[0].first for word in each.words] for each in batch]
        places = torch.arange(len(batch), device=device)[:, None], Padded.of(ends, device).values
        states = torch.cat([layers[(len(layers) - 1) // 2][places], layers[-1][places]], -1)
        return self._selector(
            states.float(),
            Padded.of([each.features for each in batch], device).values,
            Padded.of([[word.sentence for word in each.words] for each in batch], device),
            self._mean(pooled.tanh()) if self._mean else None,
        ).tolist()


def _windows(words: list[_Word], room: int) -> Iterator[list[_Word]]:
    """As many whole units as have `room` tokens. A unit that has more is cut between words."""
    window: list[_Word] = []
    for _, group in groupby(words, lambda word: word.sentence):
        unit = list(group)
        for part in [unit] if unit[-1].last - unit[0].first < room else ([word] for word in unit):
            if window and part[-1].last - window[0].first >= room:
                yield window
                window = []
            window += part
    if window:
        yield window


def _phrases(words: list[str], end: int) -> list[tuple[str, ...]]:
    return [tuple(words[max(0, end - length + 1) : end + 1]) for length in (1, 2, 4)]


def _features(
    words: list[_Word], in_sample: set[tuple[str, ...]], sample_stems: set[str]
) -> list[list[float]]:
    """Whether each word and its phrases are in the sample or said elsewhere, and where it lies."""
    folded = [word.folded for word in words]
    sentences = [word.sentence - words[0].sentence for word in words]
    places: dict[str, list[int]] = defaultdict(list)
    for place, word in enumerate(folded):
        places[word[:_STEM]].append(place)
    homes = {stem: {sentences[place] for place in found} for stem, found in places.items()}
    said: set[tuple[str, ...]] = set()
    rows = []
    for place, (word, sentence) in enumerate(zip(folded, sentences, strict=True)):
        phrases, stem = _phrases(folded, place), word[:_STEM]
        first, last = places[stem][0], places[stem][-1]
        flags = [
            *(phrase in in_sample for phrase in phrases),
            *(phrase in said for phrase in phrases),
            stem in sample_stems,
            first < place,
            last > place,
            sentences[first] < sentence,
            sentences[last] > sentence,
            sentence - 1 in homes[stem],
            sentence + 1 in homes[stem],
            word.isalnum(),
            len(word) >= _STEM,
            sentence == 0,
            sentence == sentences[-1],
            place == 0 or sentences[place - 1] != sentence,
        ]
        rarity = min(1.3, words[place].rarity) if word.isalnum() else 0.0
        rows.append([*map(float, flags), (place + 1) / len(words), 1 / (1 + sentences[-1]), rarity])
        said.update(phrases)
    return rows


class _Selector(nn.Module):
    state_mean: Tensor
    state_scale: Tensor

    def __init__(self, encoder_width: int) -> None:
        super().__init__()
        self.register_buffer("state_mean", torch.zeros(2 * encoder_width))
        self.register_buffer("state_scale", torch.ones(2 * encoder_width))
        self.states = nn.Sequential(nn.Identity(), nn.Linear(2 * encoder_width, _WIDTH))
        self.features = nn.Linear(3 * _FEATURES + 1, _WIDTH)
        self.summary = nn.Linear(encoder_width, _WIDTH, bias=False)
        self.context = nn.ModuleList([_BothWays(), _BothWays()])
        self.keep_sentence, self.keep_word = (
            nn.Sequential(nn.Linear(width, 96), nn.GELU(), nn.Linear(96, 1))
            for width in (_WIDTH, 2 * _WIDTH)
        )

    def forward(
        self, states: Tensor, features: Tensor, sentences: Padded, t: Tensor | None
    ) -> Tensor:
        """`states`, `features`, the result: (batch, words, …). `t`: (batch, layers, width)."""
        numbers, is_real = sentences
        together = ((numbers[:, :, None] == numbers[:, None]) & is_real[:, None]).float()
        by_rarity = together * (features[:, None, :, -1] + 0.02)
        even, weighted = (normalize(each, p=1, dim=2) for each in (together, by_rarity))
        length = together.sum(2, keepdim=True).log1p() / 3
        described = torch.cat([features, even @ features, weighted @ features, length], -1)
        hidden = 0.3 * self.states((states - self.state_mean) * self.state_scale)
        hidden = hidden + 3 * self.features(described)
        if t is not None:
            hidden = hidden + 0.1 * self.summary(t.tanh().mean(1))[:, None]
        for layer in self.context:
            hidden = layer(hidden, is_real)
        whole = even @ hidden
        # Read off each sentence's first word, so that its words agree to the last digit.
        sentence = self.keep_sentence(whole).gather(1, together.argmax(2, keepdim=True))
        return torch.cat([sentence, self.keep_word(torch.cat([hidden, whole], -1))], -1)


class _BothWays(nn.Module):
    """A two-way LSTM that ignores padding."""

    def __init__(self) -> None:
        super().__init__()
        self.forwards = nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True)
        self.backwards = nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True)

    def forward(self, inputs: Tensor, is_real: Tensor) -> Tensor:
        rows = torch.arange(len(inputs), device=inputs.device)[:, None]
        places = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = torch.where(is_real, is_real.sum(1, keepdim=True) - 1 - places, places)
        backwards = self.backwards(inputs[rows, mirror])[0][rows, mirror]
        return torch.cat([self.forwards(inputs)[0], backwards], -1)
