"""Sparse-IB: an explainer that gates a text's units, and a predictor that sees what is let by."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout
from torch.nn.utils.rnn import pad_sequence

from models.sparse_ib import gates
from models.sparse_ib.backbone import Backbone
from models.sparse_ib.encoding import TokenFrame, TokenizedRow
from models.sparse_ib.explainer import Explainer
from models.sparse_ib.inputs import Gatherer, Inputs, SlowLinear
from models.sparse_ib.predictors import Pooler, Rereader
from models.sparse_ib.reading import Reading, read_apart, read_together
from models.sparse_ib.settings import Task
from perturb.runtime.device import Device


class Lesson(NamedTuple):
    """A row to train on."""

    example: TokenizedRow
    label: int
    #: Whether the explainer is shown its gold rationale.
    is_supervised: bool
    #: A frozen encoder's, where it is kept from one epoch to the next.
    reading: Reading | None = None


class Scored(NamedTuple):
    """A batch after the explainer has read it."""

    examples: Sequence[TokenizedRow]
    inputs: Inputs
    #: (batch, units): the log-odds of each gate
    logits: Tensor
    #: (batch, units, labels), for the pooler
    evidence: Tensor | None


class SparseIb(nn.Module):
    def __init__(self, task: Task, config: Any, frame: TokenFrame, *, pretrained: bool) -> None:
        super().__init__()
        self.task = task
        weights, labels = task.backbone if pretrained else None, len(task.labels)
        self.encoder = Backbone(config, frame, weights).requires_grad_(task.fine_tunes)
        width = self.encoder.width
        self.gatherer = Gatherer(width)
        if task.fine_tunes:
            self.gate = SlowLinear(width, 1)
        else:
            self.explainer = Explainer(
                width, reads_queries=task.reads_queries, is_supervised=task.rationale_share > 0
            )
            self.pooler = Pooler(width, labels, reads_queries=task.reads_queries)
        if task.rereads:
            pace = 1.0 if task.fine_tunes else 0.1
            self.rereader = Rereader(Backbone(config, frame, weights), labels, pace=pace)
        self.train()

    def place(self, device: Device) -> "SparseIb":
        """Weights that training moves stay in fp32."""
        if not self.task.fine_tunes:
            self.encoder.to(device.dtype)
        return self.to(device.name)

    def train(self, mode: bool = True) -> "SparseIb":
        super().train(mode)
        self.encoder.train(mode and self.task.fine_tunes)
        return self

    def fresh_parameters(self) -> list[nn.Parameter]:
        return [parameter for name, parameter in self.named_parameters() if ".body." not in name]

    def read(self, examples: Sequence[TokenizedRow]) -> list[Reading]:
        if self.task.fine_tunes:
            return read_together(self.encoder, examples)
        with self._in_fp32():
            return read_apart(self.encoder, examples)

    def score(self, examples: Sequence[TokenizedRow], readings: Sequence[Reading]) -> Scored:
        task, evidence = self.task, None
        with self._in_fp32():
            inputs: Inputs = self.gatherer(examples, readings)
            inputs = inputs._replace(
                vectors=dropout(inputs.vectors, task.dropout, self.training),
                query=dropout(inputs.query, task.dropout, self.training),
            )
            if task.fine_tunes:
                shift = self.gate(inputs.vectors).squeeze(-1)
            else:
                evidence = self.pooler.evidence(inputs.vectors)
                shift = self.explainer(inputs, evidence)
        return Scored(examples, inputs, shift + math.log(task.pi / (1 - task.pi)), evidence)

    def select(self, scored: Scored, pi: float) -> Tensor:
        """The mask of ones and zeros that inference uses."""
        if self.task.explains:
            return gates.top_mask(scored.logits, scored.examples, pi)
        is_kept = self._gold(scored) > 0 if self.task.variant == "gold" else scored.inputs.is_real
        return is_kept.float()

    def predict(self, scored: Scored, mask: Tensor) -> Tensor:
        if self.task.rereads:
            return self.rereader(scored.examples, mask)
        return self._pool(scored, mask)

    def forward(self, batch: Sequence[Lesson]) -> dict[str, Tensor]:
        """The named losses and measures, each a mean over rows. Validation keeps the top units."""
        task, examples = self.task, [lesson.example for lesson in batch]
        readings = [lesson.reading for lesson in batch if lesson.reading]
        scored = self.score(examples, readings or self.read(examples))
        logits, is_real = scored.logits, scored.inputs.is_real
        labels = torch.tensor([lesson.label for lesson in batch], device=logits.device)
        drawn = gates.relaxed_mask(logits, task.temperature)
        mask = drawn if self.training and task.explains else self.select(scored, task.pi)
        predicted = self.predict(scored, mask)
        named = {"task": cross_entropy(predicted, labels)}
        loss = named["task"]
        if task.explains:
            shown = torch.tensor([lesson.is_supervised for lesson in batch], device=logits.device)
            named["sparsity"] = (self._sparsity(logits, drawn, is_real) * ~shown).mean()
            loss = loss + task.sparsity_weight * named["sparsity"]
            if task.rationale_share:
                missed = gates.rationale_loss(logits, self._gold(scored), is_real)
                named["rationale"] = (missed * shown).mean()
                loss = loss + task.rationale_weight * named["rationale"]
            if self.training and not task.fine_tunes:
                # Learning from the full input too keeps the two from locking onto an early mistake.
                loss = loss + cross_entropy(self._pool(scored, is_real.float()), labels)
            mean, spread = gates.mean_and_spread(logits, is_real)
            named |= {"mean_p": mean.mean(), "spread_p": spread.mean()}
        return {"loss": loss, **named, "accuracy": (predicted.argmax(1) == labels).float().mean()}

    def _sparsity(self, logits: Tensor, drawn: Tensor, is_real: Tensor) -> Tensor:
        match self.task.variant:
            case "sparse-ib":
                return gates.sparsity_kl(logits, is_real, self.task.pi)
            case "sparse-norm":
                return gates.norm(drawn, is_real, 0.0)
            case "sparse-norm-c":
                return gates.norm(drawn, is_real, self.task.pi)
        return logits.new_zeros(len(logits))

    def _pool(self, scored: Scored, mask: Tensor) -> Tensor:
        with self._in_fp32():
            return self.pooler(scored.inputs, scored.evidence, mask)

    def _gold(self, scored: Scored) -> Tensor:
        gold = pad_sequence([example.gold for example in scored.examples], batch_first=True)
        return gold.to(scored.logits)

    def _in_fp32(self) -> torch.autocast:
        """The heads are small, and bf16 would make ties of their scores."""
        return torch.autocast(self.encoder.body.device.type, enabled=False)
