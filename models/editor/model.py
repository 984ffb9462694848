"""The editor's network: an adapted encoder, and heads for units, words and capitals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from models.editor.adapter import adapt
from models.editor.features import UNIT_FEATURES, WORD_FEATURES
from models.editor.settings import EditorSettings
from models.editor.windows import Window, stacked
from perturb.runtime.device import choose_device
from perturb.runtime.pretrained import load_model

#: The label of what isn't taught.
UNKNOWN = 0
_SIMILARITIES = 5


class Logits(NamedTuple):
    #: (windows, units, 3): needed, optional, needless.
    units: Tensor
    #: (windows, tokens, 2): keep and drop, given that the word's unit is kept.
    words: Tensor
    #: (windows, tokens, 3): lower case, Capitalised, UPPER CASE.
    capitals: Tensor


class WindowLabels(NamedTuple):
    """In the shapes and the order of `Logits`, counted from 1."""

    units: Tensor
    words: Tensor
    capitals: Tensor
    #: (units,): what each counts for in the loss.
    weights: Tensor


class EditorBatch(NamedTuple):
    windows: list[Window]
    labels: list[WindowLabels]
    rows: int


class Editor(nn.Module):
    def __init__(
        self, settings: EditorSettings, config: Any, weights: str | None, dtype: torch.dtype
    ) -> None:
        """`weights` names the backbone's, if it is to have any yet. It is frozen, at `dtype`."""
        super().__init__()
        # On a processor, attention written out is faster than torch's fused kernel.
        attention = "eager" if choose_device().name == "cpu" else None
        encoder = load_model(AutoModel, config, weights, dtype=dtype, attn_implementation=attention)
        self.encoder = encoder
        encoder.pooler = None
        adapt(encoder, settings.rank)
        embedding_width = encoder.get_input_embeddings().embedding_dim
        self.flags = nn.Linear(WORD_FEATURES + 1, embedding_width, bias=False)
        nn.init.zeros_(self.flags.weight)
        self.heads = _Heads(encoder.config.hidden_size, settings.width, settings.dropout)

    def fresh_parameters(self) -> list[nn.Parameter]:
        return [*self.flags.parameters(), *self.heads.parameters()]

    @property
    def device(self) -> torch.device:
        return self.flags.weight.device

    def score(self, windows: Sequence[Window]) -> Logits:
        batch = Window(*stacked(windows, self.device))
        embedded = self.encoder.get_input_embeddings()(batch.tokens)
        flags = torch.cat([batch.token_features, (batch.owners > 1)[..., None]], -1)
        embedded = embedded + (0.1 * self.flags(flags)).to(embedded.dtype)
        states = self.encoder(inputs_embeds=embedded, attention_mask=batch.owners > 0)[0]
        with torch.autocast(self.device.type, enabled=False):
            return self.heads(states.float(), batch)

    def forward(self, batch: EditorBatch) -> dict[str, Tensor]:
        """The cross-entropy of each head, in nats a row."""
        *labels, weights = stacked(batch.labels, self.device)
        losses = [
            functional.cross_entropy(logits.mT, own - 1, ignore_index=UNKNOWN - 1, reduction="none")
            for logits, own in zip(self.score(batch.windows), labels, strict=True)
        ]
        units, words, capitals = (each.sum() / batch.rows for each in losses)
        loss = (weights * losses[0]).sum() / batch.rows + 0.15 * words + 0.05 * capitals
        return {"loss": loss, "units": units, "words": words, "capitals": capitals}


class _Heads(nn.Module):
    def __init__(self, encoder_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.meaning = nn.Linear(2 * encoder_width, width)
        self.features = nn.Sequential(
            nn.Linear(UNIT_FEATURES + _SIMILARITIES, width), nn.GELU(), nn.Linear(width, width)
        )
        self.forwards = nn.GRU(width, width // 2, batch_first=True)
        self.backwards = nn.GRU(width, width // 2, batch_first=True)
        self.units = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, 3))
        self.words = nn.Sequential(
            nn.Linear(encoder_width + WORD_FEATURES, width), nn.GELU(), nn.Linear(width, 2 + 3)
        )

    def forward(self, states: Tensor, batch: Window) -> Logits:
        """`states`: (windows, tokens, encoder's width)."""
        places = torch.arange(batch.unit_features.shape[1] + 1, device=states.device)
        owns = (batch.owners[:, None] == places[:, None] + 1).float()  # The sample, then the units.
        is_real = owns.sum(2)[:, 1:] > 0
        means = functional.normalize(owns, p=1, dim=2) @ states
        firsts = (owns * (owns.cumsum(2) == 1))[:, 1:] @ states
        hidden = self.meaning(self.dropout(torch.cat([means[:, 1:], firsts], -1)))
        described = torch.cat([batch.unit_features, _similarities(means, is_real)], -1)
        hidden = self.dropout(hidden + 2 * self.features(described))
        # Reversed within each window's own length, so that padding changes nothing.
        mirror = torch.where(is_real, is_real.sum(1, keepdim=True) - places[1:], places[:-1])
        mirror = mirror[..., None].expand_as(hidden)
        backwards = self.backwards(hidden.gather(1, mirror))[0]
        backwards = backwards.gather(1, mirror[..., : backwards.shape[2]])
        context = torch.cat([hidden, self.forwards(hidden)[0], backwards], -1)
        words = self.words(torch.cat([states, batch.token_features], -1))
        return Logits(self.units(self.dropout(context)), words[..., :2], words[..., 2:])


def _similarities(means: Tensor, is_real: Tensor) -> Tensor:
    """Each unit's cosine to the sample, its nearest earlier and later unit, the last one, and all.

    `means`: (windows, 1 + units, width), the sample first. Gives (windows, units, 5).
    """
    vectors = functional.normalize(means, dim=2)
    cosines = vectors[:, 1:] @ vectors.mT
    among = cosines[..., 1:] * is_real[:, None]
    earlier, later = among.tril(-1), among.triu(1)
    previous = (earlier - among.tril(-2)).sum(2)
    mean = among.sum(2) / is_real.sum(1, keepdim=True)
    return torch.stack([cosines[..., 0], earlier.amax(2), later.amax(2), previous, mean], -1)
