"""Scoring many near-identical texts with a causal language model, each shared prefix once."""

import inspect
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import torch
from transformers import AutoModelForCausalLM

from models.common.inference import centre_logits, speed_up
from models.common.pretrained import require_attention_alone
from models.errors import ModelError
from perturb.runtime.device import batch_sizes, choose_device
from perturb.runtime.pretrained import load_config, load_model, load_tokenizer


class _Tree(NamedTuple):
    """Texts laid out as one row of tokens, in which those that start alike share their start."""

    tokens: list[int]
    #: For each text, by its number, the place of each of its tokens but the last.
    paths: dict[int, list[int]]


class Likelihood:
    def __init__(self, name: str) -> None:
        self._tokenizer = load_tokenizer(name)
        config = load_config(name)
        require_attention_alone(config, name)
        model = load_model(AutoModelForCausalLM, config, name)
        start = self._tokenizer.bos_token_id, self._tokenizer.eos_token_id
        takes_positions = "position_ids" in inspect.signature(model.base_model.forward).parameters
        if (
            start == (None, None)
            or not takes_positions
            or getattr(config, "is_decoder", 1) is False
        ):
            raise ModelError(f"BottleSum needs a causal model like GPT-2 or Llama, not {name}.")
        #: The token that stands before a text.
        self.start: int = start[start[0] is None]
        positions = getattr(config, "max_position_embeddings", 2048)
        #: Our mask would let a token see past a sliding window.
        self.context: int = min(positions, getattr(config, "sliding_window", None) or positions)
        centre_logits(model)
        speed_up(model, choose_device())
        self._model = model

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """A special token in a text is only text."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self._tokenizer(list(texts), **options).input_ids if texts else []

    def __call__(self, texts: Sequence[list[int]], following: Sequence[int] = ()) -> list[float]:
        """log p of each text or, if there is `following`, of that after each text."""
        rows = [[self.start, *text, *following] for text in texts]
        scored = [len(following) or len(text) for text in texts]
        scores: dict[int, float] = {}
        for tree in _trees(rows, batch_sizes(self._model.device).tree_tokens):
            targets = [rows[number][-scored[number] :] for number in tree.paths]
            scores.update(zip(tree.paths, self._score(tree, targets), strict=True))
        return [scores[number] for number in range(len(rows))]

    @torch.inference_mode()
    def _score(self, tree: _Tree, targets: list[list[int]]) -> list[float]:
        """The sum of log p over each path's targets, which its last places predict."""
        model, size = self._model, len(tree.tokens)
        positions = torch.zeros(size, dtype=torch.long)
        sees = torch.zeros(size, size, dtype=torch.bool)
        for path in map(torch.tensor, tree.paths.values()):
            positions[path] = torch.arange(len(path))
            sees[path[:, None], path] = True
        mask = torch.where(sees.tril(), 0.0, torch.finfo(model.dtype).min)
        states = model.base_model(
            input_ids=torch.tensor([tree.tokens], device=model.device),
            position_ids=positions[None].to(model.device),
            attention_mask=mask[None, None].to(model.device, model.dtype),
            use_cache=False,
        ).last_hidden_state[0]
        pairs = zip(tree.paths.values(), targets, strict=True)
        places = torch.tensor([place for path, wanted in pairs for place in path[-len(wanted) :]])
        different, index = places.to(model.device).unique(return_inverse=True)
        log_odds = model.get_output_embeddings()(states[different]).log_softmax(-1)
        picked = log_odds[index, [token for wanted in targets for token in wanted]].float().cpu()
        return [float(part.sum()) for part in picked.split(list(map(len, targets)))]


def _trees(rows: Sequence[list[int]], size: int) -> Iterator[_Tree]:
    """In sorted order, no earlier row shares more with a row than the one just before it."""
    tree, path = _Tree([], {}), list[int]()
    for number in sorted(range(len(rows)), key=rows.__getitem__):
        if len(tree.tokens) >= size:
            yield tree
            tree, path = _Tree([], {}), []
        inputs = rows[number][:-1]
        alike = (tree.tokens[place] == token for place, token in zip(path, inputs, strict=False))
        shared = sum(takewhile(bool, alike))
        path = [*path[:shared], *range(len(tree.tokens), len(tree.tokens) + len(inputs) - shared)]
        tree.tokens.extend(inputs[shared:])
        tree.paths[number] = path
    if tree.paths:
        yield tree
