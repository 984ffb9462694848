"""EIB: a frozen encoder, a Gaussian bottleneck, and two language models that read its prefix."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from models.common.pretrained import require_attention_alone
from models.eib import backbone, losses
from models.eib.encoding import Example, Padded, Prompt
from models.eib.features import word_features
from models.eib.parts import Bottleneck, Hinter, Selector
from models.eib.settings import EibSettings
from models.training.dropout import QuickDropout


class Compressed(NamedTuple):
    """What the model makes of hypotheses before it writes. A part that it lacks is None."""

    #: (draws × batch, layers, width)
    t: Tensor | None
    #: (batch,)
    compression: Tensor | None
    #: (batch, words, 2), as `Selector` gives them
    keep_odds: Tensor | None


class Eib(nn.Module):
    def __init__(self, settings: EibSettings, config: Any, *, pretrained: bool) -> None:
        super().__init__()
        require_attention_alone(config, settings.backbone)
        self.settings = settings
        #: The most tokens that a prompt and its output may have together.
        self.context: int = min(getattr(config, "max_position_embeddings", 2048), 2048)
        weights = settings.backbone if pretrained else None
        self.generator = backbone.language_model(config, weights)
        embeddings = self.generator.get_input_embeddings()
        for table in (embeddings, self.generator.get_output_embeddings()):
            table.requires_grad_(settings.trains_embeddings)
        if settings.bottleneck or settings.selects_words:
            self.encoder = backbone.language_model(config, weights, shows_attention=True)
            self.encoder.requires_grad_(False).eval()
        if settings.bottleneck:
            self.bottleneck = Bottleneck(config.hidden_size, backbone.key_value_shape(self.encoder))
            if settings.own_scorer and settings.preservation_weight:
                self.scorer = backbone.language_model(config, weights)
        if settings.selects_words:
            self.selector = Selector(config.hidden_size)
            self.hinter = Hinter(embeddings.embedding_dim)

    @property
    def device(self) -> torch.device:
        return self.generator.device

    def train(self, mode: bool = True) -> "Eib":
        super().train(mode)
        if hasattr(self, "encoder"):
            self.encoder.eval()
        return self

    def fresh_parameters(self) -> list[nn.Parameter]:
        parts = [self.selector, self.hinter] if self.settings.selects_words else []
        return [parameter for part in parts for parameter in part.parameters()]

    def forward(self, batch: Sequence[Example]) -> dict[str, Tensor]:
        """The named losses, each in nats a row."""
        with QuickDropout() if self.training and self.settings.dropout else nullcontext():
            return self._losses(batch)

    def _losses(self, batch: Sequence[Example]) -> dict[str, Tensor]:
        settings, named = self.settings, {}
        reading = self.read([example.prompt for example in batch])
        if reading.compression is not None:
            named["compression"] = reading.compression
        if reading.keep_odds is not None:
            keep = Padded.of([example.keep for example in batch], self.device)
            sentences = Padded.of([example.prompt.sentences for example in batch], self.device)
            named["selection"] = losses.selection(reading.keep_odds, keep.values, *sentences)
        if batch[0].target:
            prefix, draws = None, 1
            if reading.t is not None:
                prefix, draws = self.bottleneck.prefix(reading.t), len(reading.t) // len(batch)
                if settings.preservation_weight:
                    named["v_information"] = self._v_information(batch, prefix, draws)
            named["generation"] = self._generation(list(batch) * draws, prefix)
        means = {name: values.mean() for name, values in named.items()}
        weights = {"compression": settings.beta, "v_information": -settings.preservation_weight}
        loss = torch.stack([weights.get(name, 1.0) * value for name, value in means.items()]).sum()
        return {"loss": loss, **means}

    def read(self, prompts: Sequence[Prompt]) -> Compressed:
        """Encode, compress and select. T is drawn in training, and is its mean otherwise."""
        t = compression = keep_odds = None
        if not hasattr(self, "encoder"):
            return Compressed(t, compression, keep_odds)
        pooled, word_states = self._encode(prompts)
        if self.settings.bottleneck:
            t, log_deviation = self.bottleneck(pooled)
            compression = losses.compression(t, log_deviation)
            if self.training:
                noise = torch.randn(self.settings.samples, *t.shape, device=self.device)
                t = (t + log_deviation.exp() * noise).flatten(0, 1)
        if self.settings.selects_words:
            described = Padded.of(list(map(word_features, prompts)), self.device)
            first_t = None if t is None else t[: len(prompts)]
            sentences = Padded.of([prompt.sentences for prompt in prompts], self.device)
            keep_odds = self.selector(word_states.values, described.values, sentences, first_t)
        return Compressed(t, compression, keep_odds)

    def calibrate(self, prompts: Sequence[Prompt]) -> None:
        """Before training, show the selector what the encoder's states are like."""
        if self.settings.selects_words:
            states = [self._encode([prompt])[1].values[0] for prompt in prompts]
            self.selector.calibrate(torch.cat(states))

    @torch.no_grad()
    def _encode(self, prompts: Sequence[Prompt]) -> tuple[Tensor, Padded]:
        """A vector for each layer, and each word's states at the middle layer and the last."""
        # The start token takes the attention that a language model dumps on its first position.
        rows = [[prompt.tokens[0], *prompt.tokens[prompt.hypothesis_span]] for prompt in prompts]
        tokens, is_real = Padded.of(rows, self.device)
        output = self.encoder.base_model(
            input_ids=tokens,
            attention_mask=is_real.long(),
            output_hidden_states=True,
            output_attentions=True,
            use_cache=False,
        )
        layers = [states[:, 1:] for states in output.hidden_states[1:]]
        pooled = [
            losses.pool_by_attention(states, attention[:, :, 1:, 1:], is_real[:, 1:])
            for states, attention in zip(layers, output.attentions, strict=True)
        ]
        ends = Padded.of([prompt.word_ends for prompt in prompts], self.device)
        places = torch.arange(len(prompts), device=self.device)[:, None], ends.values
        word_states = torch.cat([layers[(len(layers) - 1) // 2][places], layers[-1][places]], -1)
        return torch.stack(pooled, dim=1), Padded(word_states.float(), ends.is_real)

    def write(
        self, tokens: Tensor, hints: Tensor, is_written: Tensor, is_real: Tensor, past: Any
    ) -> Tensor:
        """The generator's states at the places that predict a token of the output.

        `tokens`, `is_written`: (batch, length). `hints`: (written, 4). `is_real` and `past` are as
        in `backbone.read`. Gives (written, width).
        """
        embedded = backbone.embed(self.generator, tokens)
        if self.settings.selects_words:
            embedded[is_written] += self.hinter.embed(hints, self.generator.get_input_embeddings())
        return backbone.read(self.generator, embedded, is_real, past)[0][is_written]

    def logits(self, states: Tensor, hints: Tensor) -> Tensor:
        logits = self.generator.get_output_embeddings()(states).float()
        return self.hinter.adjust(logits, states, hints) if self.settings.selects_words else logits

    def _generation(self, batch: Sequence[Example], prefix: Tensor | None) -> Tensor:
        """−log p of each target, whose first token the prompt's last one predicts."""
        device = self.device
        tokens, is_real = Padded.of(
            [each.prompt.tokens + each.target[:-1] for each in batch], device
        )
        starts = torch.tensor([len(each.prompt.tokens) - 1 for each in batch], device=device)
        is_written = (torch.arange(tokens.shape[1], device=device) >= starts[:, None]) & is_real
        hints = torch.tensor([hint for each in batch for hint in each.hints], device=device)
        targets = torch.tensor([token for each in batch for token in each.target], device=device)
        states = self.write(tokens, hints, is_written, is_real, backbone.prefix_cache(prefix))
        return -losses.log_likelihood(self.logits(states, hints), targets, is_written)

    def _v_information(self, batch: Sequence[Example], prefix: Tensor, draws: int) -> Tensor:
        samples = [example.prompt.tokens[: example.prompt.sample_end] for example in batch]
        # First, as autocast may reuse a copy of a weight that it made without a gradient.
        given_t = self._score(samples * draws, prefix)
        with torch.no_grad():  # Once, however many draws of T there are.
            alone = self._score(samples, None)
        return losses.v_information(given_t, alone.repeat(draws))

    def _score(self, samples: list[list[int]], prefix: Tensor | None) -> Tensor:
        scorer = self.scorer if self.settings.own_scorer else self.encoder
        tokens = Padded.of(samples, self.device)
        embedded = backbone.embed(scorer, tokens.values)
        output = backbone.read(scorer, embedded, tokens.is_real, backbone.prefix_cache(prefix))
        is_scored = tokens.is_real[:, 1:]
        logits = scorer.get_output_embeddings()(output.last_hidden_state[:, :-1][is_scored])
        return losses.log_likelihood(logits, tokens.values[:, 1:][is_scored], is_scored)
