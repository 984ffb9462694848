"""Do the papers' two terms help the editor? Train it with each, on the same steps and seed.

    python -m benchmarks.editor.ablation FOLDER [STEPS]

Each run trains on the labelled real answers, and is scored on their dev rows.
"""

import os
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch.nn import functional

import models
from models.common.memory import keep_freed_memory
from models.editor.model import Editor, EditorBatch, Logits
from models.editor.windows import Window, stacked
from models.sparse_ib.gates import sparsity_kl

#: Each term's weight. The labels' own loss is about 6 nats a row.
TERMS = {"neither": 0.0, "compression": 1.0, "v-information": 1.0}
#: The share of units that compression asks for: about that of the needed ones.
PRIOR = 0.4
TEMPERATURE = 0.1


def compression(keeping: Tensor, window: Window, _: Editor) -> Tensor:
    """Sparse-IB's KL from each unit's gate to the prior. `keeping`: (windows, units)."""
    is_real = torch.arange(keeping.shape[1]) < window.owners.amax(1, keepdim=True) - 1
    return sparsity_kl(keeping.logit(1e-6), is_real, PRIOR).mean()


def lost_information(keeping: Tensor, window: Window, model: Editor) -> Tensor:
    """−log p(sample | kept text), among the batch's samples, less −log p(sample).

    The reader averages static word vectors, so nothing reaches it but through the kept units.
    """
    vectors = model.encoder.get_input_embeddings()(window.tokens).float()
    gates = functional.pad(keeping, (2, 0)).gather(1, window.owners)
    kept, sample = (
        functional.normalize(
            (mean := (w[..., None] * vectors).sum(1) / (w.sum(1, True) + 1e-3)) - mean.mean(0)
        )
        for w in (gates, (window.owners == 1).float())
    )
    rows = torch.arange(len(kept))
    return (
        functional.cross_entropy(kept @ sample.T / TEMPERATURE, rows)
        - torch.tensor(len(rows)).log()
    )


def with_term(name: str) -> type[Editor]:
    class WithTerm(Editor):
        def score(self, windows: Any) -> Logits:
            self.logits = super().score(windows)
            return self.logits

        def forward(self, batch: EditorBatch) -> dict[str, Tensor]:
            losses = super().forward(batch)
            if self.training and TERMS[name]:
                term = compression if name == "compression" else lost_information
                window = Window(*stacked(batch.windows, self.device))
                keeping = self.logits.units.softmax(-1)[..., 0]
                losses["loss"] = losses["loss"] + TERMS[name] * term(keeping, window, self)
            return losses

    return WithTerm


def main(folder: Path, steps: int) -> None:
    answers = Path(os.environ["MIXEXPL_DATA_DIR"], "answers")
    keep_freed_memory()
    for name in TERMS:
        with patch("models.editor.training.Editor", with_term(name)):
            options = {"batch_size": 8, "max_steps": steps, "validations": 1}
            dev = answers / "dev.jsonl"
            outcome = models.train(
                "eib", answers / "train.jsonl", folder / name, validation=dev, **options
            )
        models.refine_table(folder / name, dev, folder / f"{name}.jsonl", keep=0.65, overwrite=True)
        print(f"{name}: validation loss {outcome.best_loss:.3f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 155)
