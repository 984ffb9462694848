"""Training steps of EIB's paper preset on the authors' MIXEXPL rows, beside the authors' shapes.

The baseline is their method in plain form on our model: rows padded to 150 and 300 tokens, logits
at every place, fp32, eager attention, and p(z) scored again for each of the 5 draws of T. Both
sides have GPT-2's dropout, and count a step of Adam for every 32 rows (ours, two for its 40).
Neither counts loading, validating or saving. A padded row's cost doesn't depend on its text, so the
baseline reads only two.
"""

import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig

import models
from benchmarks.speed.timing import Timing, timed
from corpora.tables import Source
from corpora.tables.writer import write_table
from models.common.memory import keep_freed_memory
from models.eib import backbone, losses
from models.eib.encoding import Example, PromptTokenizer
from models.eib.model import Eib
from models.eib.pairs import TrainingPair, read_rows
from models.eib.settings import PRESETS
from perturb.runtime.pretrained import load_tokenizer

TITLE = "EIB training, paper preset"
SHAPE, TRAINING = PRESETS["paper"]
SHORT, LONG = 150, 300
#: More than a step's, so that the peak of memory includes Adam's state.
ROWS = 40
BASELINE_ROWS = 2


def ours() -> Timing:
    keep_freed_memory()  # As the command does.
    pairs = sample(ROWS + 1)
    with TemporaryDirectory() as folder:
        table = Path(folder, "pairs.jsonl")
        columns = {
            "task_input": [pair.sample for pair in pairs],
            "hypothesis": [pair.hypothesis for pair in pairs],
            "explanation": [pair.gold for pair in pairs],
            "split": ["train"] * ROWS + ["validation"],
        }
        write_table(columns, table)
        outcome = models.train("eib", table, Path(folder, "model"), preset="paper", epochs=1)
    return Timing(ROWS, "rows", outcome.seconds)


def baseline() -> Timing:
    model = Eib(SHAPE, AutoConfig.from_pretrained(SHAPE.backbone), pretrained=True).train()
    for part in (model.generator, model.scorer):
        part.set_attn_implementation("eager")
    encoder, pairs = PromptTokenizer(load_tokenizer(SHAPE.backbone)), sample(BASELINE_ROWS)
    texts = [(pair.sample, pair.hypothesis, pair.gold) for pair in pairs]
    rows = encoder.examples(*zip(*texts, strict=True))
    optimizer = torch.optim.Adam(model.parameters(), TRAINING.learning_rate)
    start = time.perf_counter()
    for row in rows:
        plain_loss(model, row).backward()
    seconds = time.perf_counter() - start
    step = timed(optimizer.step, TRAINING.batch_size, "rows")
    return Timing(len(rows), "rows", seconds + len(rows) / step.rate)


def sample(count: int) -> list[TrainingPair]:
    """Rows with different golds, from those that the authors' lengths wouldn't cut."""
    encoder, pairs = PromptTokenizer(load_tokenizer(SHAPE.backbone)), {}
    for _, pair in read_rows(Source("eib:mixexpl_dev")):
        lengths = [*map(len, encoder.tokens([pair.sample, pair.hypothesis, pair.gold]))]
        if max(lengths) < SHORT and sum(lengths) < LONG - 10:  # The prompt has markers too.
            pairs[pair.gold] = pair
    return Random(0).sample(list(pairs.values()), count)


def plain_loss(model: Eib, row: Example) -> Tensor:
    prompt = row.prompt
    with torch.no_grad():
        tokens, is_real = _padded(prompt.hypothesis, SHORT)
        read = model.encoder(
            tokens, attention_mask=is_real, output_hidden_states=True, output_attentions=True
        )
        pooled = [
            losses.pool_by_attention(states[:, 1:], attention[:, :, 1:, 1:], is_real[:, 1:])
            for states, attention in zip(read.hidden_states[1:], read.attentions, strict=True)
        ]
    mean, log_deviation = model.bottleneck(torch.stack(pooled, dim=1))
    loss = SHAPE.beta * losses.compression(mean, log_deviation).sum()
    z, whole = prompt.sample, prompt.tokens + row.target
    for _ in range(SHAPE.samples):
        prefix = model.bottleneck.prefix(mean + log_deviation.exp() * torch.randn_like(mean))
        with torch.no_grad():
            alone = _log_likelihood(model.scorer, z, 1, SHORT, None)
        gain = losses.v_information(_log_likelihood(model.scorer, z, 1, SHORT, prefix), alone)
        written = _log_likelihood(model.generator, whole, len(prompt.tokens), LONG, prefix)
        loss = loss - (gain + written) / SHAPE.samples
    return loss


def _log_likelihood(model: Any, row: list[int], start: int, size: int, prefix: Any) -> Tensor:
    tokens, is_real = _padded(row, size)
    embedded = model.get_input_embeddings()(tokens)
    states = backbone.read(model, embedded, is_real, backbone.prefix_cache(prefix))[0]
    scores = model.get_output_embeddings()(states[0, :-1]).log_softmax(-1)
    return scores.gather(1, tokens[0, 1:, None])[start - 1 : len(row) - 1].sum()


def _padded(row: list[int], size: int) -> tuple[Tensor, Tensor]:
    return torch.tensor([row + [0] * (size - len(row))]), torch.arange(size)[None] < len(row)
