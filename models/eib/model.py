"""EIB: a frozen encoder, a Gaussian bottleneck, and two language models that read its prefix."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from models.common.pretrained import require_attention_alone
from models.eib import backbone, losses
from models.eib.bottleneck import Bottleneck, read_layers
from models.eib.encoding import Example, Padded, Prompt
from models.eib.settings import EibSettings
from models.training.dropout import QuickDropout


class Eib(nn.Module):
    """The ablations go without the scorer, or without all but the generator."""

    def __init__(self, settings: EibSettings, config: Any, *, pretrained: bool) -> None:
        super().__init__()
        require_attention_alone(config, settings.backbone)
        self.settings, self.context = settings, backbone.context(config)
        weights = settings.backbone if pretrained else None
        self.generator = backbone.language_model(config, weights)
        for table in (
            self.generator.get_input_embeddings(),
            self.generator.get_output_embeddings(),
        ):
            table.requires_grad_(settings.trains_embeddings)
        if settings.bottleneck:
            self.encoder = backbone.language_model(config, weights, shows_attention=True)
            self.encoder.requires_grad_(False).eval()
            self.bottleneck = Bottleneck(config.hidden_size, backbone.key_value_shape(self.encoder))
            if settings.preservation_weight:
                self.scorer = backbone.language_model(config, weights)

    def train(self, mode: bool = True) -> "Eib":
        super().train(mode)
        if self.settings.bottleneck:
            self.encoder.eval()
        return self

    def fresh_parameters(self) -> list[nn.Parameter]:
        """None: the paper has one rate for all."""
        return []

    def forward(self, batch: Sequence[Example]) -> dict[str, Tensor]:
        """The named losses, each in nats a row."""
        with QuickDropout() if self.training and self.settings.dropout else nullcontext():
            means = {name: values.mean() for name, values in self._terms(batch).items()}
        settings = self.settings
        weights = {"compression": settings.beta, "v_information": -settings.preservation_weight}
        loss = torch.stack([weights.get(name, 1.0) * value for name, value in means.items()]).sum()
        return {"loss": loss, **means}

    def compress(self, prompts: Sequence[Prompt]) -> tuple[Tensor, Tensor]:
        """The prefix, and each row's KL. T is drawn in training, and is its mean otherwise."""
        pooled, _ = read_layers(self.encoder, [prompt.hypothesis for prompt in prompts])
        t, log_deviation = self.bottleneck(pooled)
        compression = losses.compression(t, log_deviation)
        if self.training:
            noise = torch.randn(self.settings.samples, *t.shape, device=t.device)
            t = (t + log_deviation.exp() * noise).flatten(0, 1)
        return self.bottleneck.prefix(t), compression

    def _terms(self, batch: Sequence[Example]) -> dict[str, Tensor]:
        terms, prefix, draws = {}, None, 1
        if self.settings.bottleneck:
            prefix, terms["compression"] = self.compress([example.prompt for example in batch])
            draws = self.settings.samples if self.training else 1
            if self.settings.preservation_weight:
                samples = [(prompt.sample[:1], prompt.sample[1:]) for prompt, _ in batch]
                # First, as autocast may reuse a copy of a weight that it made without a gradient.
                given_t = _log_likelihood(self.scorer, samples * draws, prefix)
                with torch.no_grad():  # Once, however many draws of T there are.
                    alone = _log_likelihood(self.scorer, samples, None)
                terms["v_information"] = losses.v_information(given_t, alone.repeat(draws))
        rows = [(prompt.tokens, target) for prompt, target in batch]
        return terms | {"generation": -_log_likelihood(self.generator, rows * draws, prefix)}


def _log_likelihood(
    model: Any, rows: list[tuple[list[int], list[int]]], prefix: Tensor | None
) -> Tensor:
    """log p of each row's second part, after the prefix and its first part."""
    device = model.device
    tokens, is_real = Padded.of([(given + scored)[:-1] for given, scored in rows], device)
    starts = torch.tensor([len(given) - 1 for given, _ in rows], device=device)
    predicts = (torch.arange(tokens.shape[1], device=device) >= starts[:, None]) & is_real
    targets = torch.tensor([token for _, scored in rows for token in scored], device=device)
    past = backbone.prefix_cache(prefix)
    states = backbone.read(model, backbone.embed(model, tokens), is_real, past)[0][predicts]
    return losses.log_likelihood(model.get_output_embeddings()(states), targets, predicts)
