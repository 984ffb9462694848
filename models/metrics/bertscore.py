"""BERTScore F1 (Zhang et al., 2020), with no IDF weights and no rescaling."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from models.common.batching import by_token_count
from models.common.inference import speed_up
from models.metrics.text.encoder import DEFAULT_MODEL, load_encoder
from perturb.runtime.device import batch_sizes, choose_device

#: Pairs are scored in blocks of about this many new tokens, which bounds the vectors in memory.
_BLOCK_TOKENS = 100_000

#: A prediction and its reference.
Pair = tuple[str, str]


class BertScorer:
    """`progress` is called with the pairs scored so far and their total."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        layer: int | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self._name = model
        self._device = choose_device()
        self._encoder = load_encoder(model, layer=layer, dtype=self._device.dtype)
        speed_up(self._encoder.model, self._device)
        self._progress = progress
        self._long_texts = 0

    def settings(self) -> dict[str, Any]:
        """What makes scores comparable, and how many texts of the last call needed windows."""
        return {
            "model": self._name,
            "layer": self._encoder.layer,
            "device": self._device.name,
            "precision": self._device.precision,
            "texts_read_in_windows": self._long_texts,
        }

    @torch.inference_mode()
    def score(self, predictions: Sequence[str], references: Sequence[str]) -> list[float]:
        """Each row's F1, which is 1 for equal texts and 0 if either is blank."""
        rows = [(a.strip(), b.strip()) for a, b in zip(predictions, references, strict=True)]
        scores = {pair: float(all(pair)) for pair in rows}
        # A gold's pairs lie together, so that its vectors can soon be freed.
        pairs = sorted(
            (pair for pair in scores if all(pair) and pair[0] != pair[1]),
            key=lambda pair: (len(pair[1]), pair[1], pair[0]),
        )
        uses = Counter(text for pair in pairs for text in pair)
        windows = {text: self._encoder.windows(text) for text in uses}
        self._long_texts = sum(len(parts) > 1 for parts in windows.values())

        vectors: dict[str, list[Tensor]] = {}
        budget = batch_sizes(self._device.name).read_tokens
        done = 0
        for block in _blocks(pairs, windows):
            new = dict.fromkeys(text for pair in block for text in pair if text not in vectors)
            inputs = [window for text in new for window in windows[text]]
            states: dict[int, Tensor] = {}
            for batch in by_token_count([*map(len, inputs)], tokens=budget):
                states.update(zip(batch, self._embed([inputs[i] for i in batch]), strict=True))
                self._progress(done + len(block) * len(states) // len(inputs), len(pairs))
            in_order = (states.pop(index) for index in range(len(inputs)))
            vectors |= {text: [next(in_order) for _ in windows[text]] for text in new}
            for pair in block:
                scores[pair] = _f1(vectors[pair[0]], vectors[pair[1]])
                uses.subtract(pair)
            vectors = {text: parts for text, parts in vectors.items() if uses[text]}
            done += len(block)
        return [scores[pair] for pair in rows]

    def _embed(self, inputs: Sequence[list[int]]) -> list[Tensor]:
        """Each input's states: (its tokens, width)."""
        rows = [torch.tensor(ids) for ids in inputs]
        ids = pad_sequence(rows, batch_first=True, padding_value=self._encoder.pad_id)
        mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        device = self._device.name
        output = self._encoder.model(input_ids=ids.to(device), attention_mask=mask.to(device))
        states = output.last_hidden_state.cpu()
        return [state[: len(row)].clone() for state, row in zip(states, rows, strict=True)]


def _blocks(pairs: Sequence[Pair], windows: dict[str, list[list[int]]]) -> Iterator[list[Pair]]:
    block: list[Pair] = []
    seen: set[str] = set()
    tokens = 0
    for pair in pairs:
        block.append(pair)
        tokens += sum(len(window) for text in set(pair) - seen for window in windows[text])
        seen.update(pair)
        if tokens >= _BLOCK_TOKENS:
            yield block
            block, tokens = [], 0
    if block:
        yield block


def _f1(predicted: list[Tensor], gold: list[Tensor]) -> float:
    precision, recall = _best_match(predicted, gold), _best_match(gold, predicted)
    return 2 * precision * recall / (precision + recall) if precision + recall > 0 else 0.0


def _best_match(windows: list[Tensor], others: list[Tensor]) -> float:
    """The mean cosine of a token to its nearest in `others`. Each tensor: (tokens, width).

    A window's start and end marks may be matched but aren't scored, as in the authors' code.
    """
    targets = normalize(torch.cat(others).float(), dim=1).T
    best = torch.cat([(normalize(w[1:-1].float(), dim=1) @ targets).amax(dim=1) for w in windows])
    return best.mean().item() if len(best) else 0.0
