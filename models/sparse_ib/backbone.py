"""The Hugging Face glue: running an encoder on any number of windows."""

import inspect
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint
from transformers import AutoModel

from models.common.batching import by_token_count
from models.errors import ModelError
from models.sparse_ib.encoding import TokenFrame
from models.training.dropout import QuickDropout
from perturb.runtime.device import batch_sizes
from perturb.runtime.pretrained import load_model


class TokenWindow(NamedTuple):
    query: Tensor
    text: Tensor
    #: Added to the attention logits of the text's tokens.
    log_mask: Tensor | None = None


class Backbone(nn.Module):
    def __init__(self, config: Any, frame: TokenFrame, weights: str | None) -> None:
        super().__init__()
        self.frame = frame
        self.body = load_model(AutoModel, config, weights)
        if getattr(self.body, "pooler", None) is not None:
            self.body.pooler = None
        #: A token's state joins the middle layer's and the last's.
        self.width: int = 2 * config.hidden_size
        accepted = inspect.signature(self.body.forward).parameters
        self._has_types = frame.has_types and "token_type_ids" in accepted

    def forward(self, windows: Sequence[TokenWindow]) -> list[tuple[Tensor, slice]]:
        """Each window's states, (tokens, width), and where its text lies among them."""
        framed = [self.frame.around(window.query, window.text) for window in windows]
        lengths = [len(tokens) for tokens, _ in framed]
        sizes = batch_sizes(self.body.device)
        recomputes = self.training and sum(lengths) > sizes.held_tokens
        run = partial(checkpoint, self._run, use_reentrant=False) if recomputes else self._run
        states: dict[int, Tensor] = {}
        for rows in by_token_count(lengths, tokens=sizes.read_tokens):
            batch = run(self._inputs([windows[n] for n in rows], [framed[n] for n in rows]))
            states |= {n: each[: lengths[n]] for n, each in zip(rows, batch.unbind(), strict=True)}
        return [(states[n], text) for n, (_, text) in enumerate(framed)]

    def _inputs(
        self, windows: list[TokenWindow], framed: list[tuple[Tensor, slice]]
    ) -> dict[str, Any]:
        tokens = pad_sequence([each for each, _ in framed], True, self.frame.padding)
        places = torch.arange(tokens.shape[1])
        is_real = places < torch.tensor([len(each) for each, _ in framed])[:, None]
        inputs = {"input_ids": tokens, "attention_mask": is_real.long()}
        if self._has_types and any(len(window.query) for window in windows):
            starts = torch.tensor([text.start for _, text in framed])
            inputs["token_type_ids"] = (places >= starts[:, None]).long()
        inputs = {name: values.to(self.body.device) for name, values in inputs.items()}
        biases = [
            pad(window.log_mask, (text.start, len(places) - text.stop))
            for window, (_, text) in zip(windows, framed, strict=True)
            if window.log_mask is not None
        ]
        if biases or self.training:  # The quick dropout of attention needs a mask of numbers.
            is_padding = inputs["attention_mask"] == 0
            bias = torch.stack(biases) if biases else is_padding.float()
            bias = bias.masked_fill(is_padding, -torch.inf)
            inputs["attention_mask"] = bias[:, None, None].to(self.body.dtype)
        return inputs

    def _run(self, inputs: dict[str, Tensor]) -> Tensor:
        with QuickDropout() if self.training else nullcontext():
            layers = self.body(**inputs, output_hidden_states=True).hidden_states
        return torch.cat([layers[len(layers) // 2], layers[-1]], dim=-1)

    @torch.no_grad()
    def require_soft_masks(self, name: str) -> None:
        """Some encoders take only a mask of ones and zeros, and would misread a log of one."""
        query, text = torch.tensor([self.frame.separator]), torch.arange(5, 9)
        hidden = torch.tensor([0, 0, -1e4, -1e4], device=self.body.device)
        was_training = self.training
        self.eval()
        try:
            one, other, shown = (
                self([window])[0][0][0]
                for window in (
                    TokenWindow(query, text, hidden),
                    TokenWindow(query, text + torch.tensor([0, 0, 4, 4]), hidden),
                    TokenWindow(query, text, hidden * 0),
                )
            )
            obeys = torch.allclose(one, other, atol=1e-4) and not torch.equal(one, shown)
        except (RuntimeError, ValueError):
            obeys = False
        self.train(was_training)
        if not obeys:
            raise ModelError(
                f"{name} can't take a soft attention mask, which word granularity and --fine-tune "
                "need. Use a backbone of BERT's, DistilBERT's or RoBERTa's kind."
            )
