"""Sparse-IB in its authors' shape on our backbone: two fp32 encoders on 512 padded tokens.

The texts are Movies reviews, which fill the 512 tokens and share nothing, so they flatter us least.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

import models
from benchmarks.speed.timing import timed
from corpora.eraser import read_eraser
from corpora.tables import write_table
from models.common.memory import keep_freed_memory
from models.sparse_ib import gates
from models.sparse_ib.settings import PRESETS

BACKBONE, PI, UNIT = PRESETS["default"][0].backbone, 0.4, "tokens"
TOKENIZER = AutoTokenizer.from_pretrained(BACKBONE)


def reviews(count):
    rows = read_eraser("movies", "train")
    return rows[:: len(rows) // count][:count]


def text(row):
    return "\n".join(map(" ".join, row.documents[0].sentences))


def token_count(rows):
    return sum(len(TOKENIZER.tokenize(text(row), verbose=False)) for row in rows)


def train_ours(rows, folder, **options):
    """One epoch through the public call, with its loading, validation and saving."""
    columns = {"text": list(map(text, rows)), "label": [row.label for row in rows]}
    write_table(columns | {"split": ["val"] + ["train"] * (len(rows) - 1)}, folder / "rows.jsonl")
    models.train("sparse-ib", folder / "rows.jsonl", folder / "model", pi=PI, epochs=1, **options)


def time_our_training(count, **options):
    import models.sparse_ib.training  # noqa: F401

    keep_freed_memory()
    rows = reviews(count)
    with TemporaryDirectory() as folder:
        return timed(lambda: train_ours(rows, Path(folder), **options), token_count(rows), UNIT)


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.explainer, self.predictor = (
            AutoModel.from_pretrained(BACKBONE, attn_implementation="eager") for _ in range(2)
        )
        width = self.explainer.config.hidden_size
        self.gate, self.head = nn.Linear(width, 1), nn.Linear(width, 2)

    def forward(self, tokens, is_real, sentences):
        states = self.explainer(tokens, is_real).last_hidden_state
        members = nn.functional.one_hot(sentences).float() * is_real[..., None]
        sizes = members.sum(1)
        logits = self.gate(members.mT @ states / sizes.clamp(min=1)[..., None]).squeeze(-1)
        if self.training:
            mask = gates.relaxed_mask(logits, 0.7)
        else:
            mask = (logits >= logits.quantile(1 - PI, dim=1, keepdim=True)).float()
        bias = (mask.gather(1, sentences) * is_real).clamp(min=1e-12).log()
        first = self.predictor(tokens, bias[:, None, None]).last_hidden_state[:, 0]
        return self.head(first), gates.sparsity_kl(logits, sizes > 0, PI).mean()


def time_plain(count, *, trains, batch_size=4):
    model, rows = Plain().train(trains), reviews(count)
    optimizer = torch.optim.AdamW(model.parameters(), 5e-5)
    encoded = TOKENIZER(
        list(map(text, rows)), padding="max_length", truncation=True, return_tensors="pt"
    )
    tokens, is_real = encoded["input_ids"], encoded["attention_mask"]
    sentences = (tokens == TOKENIZER.convert_tokens_to_ids(".")).cumsum(1)
    labels = torch.tensor([row.label == "POS" for row in rows]).long()

    @torch.set_grad_enabled(trains)
    def work():
        for batch in torch.arange(count).split(batch_size):
            predicted, kl = model(tokens[batch], is_real[batch], sentences[batch])
            if trains:
                (nn.functional.cross_entropy(predicted, labels[batch]) + kl).backward()
        if trains:
            optimizer.step()

    return timed(work, int(is_real.sum()), UNIT)
