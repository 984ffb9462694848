"""Time an epoch of the paper's EIB on a GPU, with the GPU's utilisation and peak memory.

    python -m benchmarks.gpu [--rows N] [MICRO_BATCH_SIZE...]

Nothing is downloaded: the backbone has GPT-2's sizes and random weights, and the rows are random
words at the lengths of MIXEXPL's. docs/scaling.md lists the few packages that it needs.
"""

import argparse
import json
import math
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path
from random import Random
from statistics import mean
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
import transformers
from tokenizers import Tokenizer, decoders, pre_tokenizers
from tokenizers.models import BPE
from torch.optim.optimizer import register_optimizer_step_post_hook
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast, set_seed

import models
from perturb.runtime.device import choose_device

ROWS = 2_000
WORDS = ["".join(letters) for letters in islice(product(ascii_lowercase, repeat=2), 500)]
_END = "<|endoftext|>"


class Epoch(NamedTuple):
    steps: int
    seconds: float
    utilisation: float


def write_backbone(folder: Path, **sizes: int) -> str:
    """A GPT-2 with random weights, and a tokenizer that gives each of `WORDS` one token."""
    merges = [("Ġ", letter) for letter in ascii_lowercase]
    merges += [(f"Ġ{word[0]}", word[1]) for word in WORDS]
    pieces = [_END, *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    tokenizer = Tokenizer(BPE({piece: number for number, piece in enumerate(pieces)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=_END).save_pretrained(folder)
    set_seed(0)
    GPT2LMHeadModel(GPT2Config(bos_token_id=0, eos_token_id=0, **sizes)).save_pretrained(folder)
    return str(folder)


def make_pairs(count: int) -> list[dict[str, str]]:
    """Rows whose hypothesis says the last sentence of the gold twice."""
    rng = Random(0)

    def sentence() -> str:
        return " ".join(rng.choices(WORDS, k=rng.randint(8, 24))) + "."

    rows = []
    for _ in range(count):
        gold = [sentence() for _ in range(rng.randint(1, 4))]
        texts = {"hypothesis": " ".join([*gold, gold[-1]]), "explanation": " ".join(gold)}
        rows.append({"task_input": sentence(), "task_output": sentence(), **texts})
    return rows


def write_pairs(path: Path, *, train: int, validation: int) -> Path:
    splits = ["train"] * train + ["validation"] * validation
    rows = zip(make_pairs(len(splits)), splits, strict=True)
    path.write_text("".join(json.dumps(row | {"split": split}) + "\n" for row, split in rows))
    return path


def time_epoch(
    folder: Path, rows: int, at_once: int, utilisation: Callable[[], float], **sizes: int
) -> Epoch:
    """Loading, validating and saving count neither in the time nor in the utilisation."""
    backbone = write_backbone(folder / "backbone", **sizes)
    pairs = write_pairs(folder / "pairs.jsonl", train=rows, validation=1)
    options = {"backbone": backbone, "epochs": 1, "micro_batch_size": at_once}
    samples, steps, has_ended = [], [], threading.Event()

    def sample() -> None:
        while not has_ended.wait(0.2):
            samples.append((time.monotonic(), utilisation()))

    threading.Thread(target=sample).start()
    try:
        with register_optimizer_step_post_hook(lambda *_: steps.append(time.monotonic())):
            outcome = models.train("eib", pairs, folder / "model", preset="paper", **options)
    finally:
        has_ended.set()
    during = [value for at, value in samples if steps[-1] - outcome.seconds <= at <= steps[-1]]
    return Epoch(outcome.step, outcome.seconds, mean(during or [math.nan]))


def gpu_utilisation() -> float:
    """The percentage of the last moment in which a kernel ran, or NaN if the driver won't say."""
    gpu = f"--id=GPU-{torch.cuda.get_device_properties(0).uuid}"
    query = ["nvidia-smi", gpu, "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"]
    answer = subprocess.run(query, capture_output=True, text=True).stdout.strip()
    return float(answer) if answer.isdigit() else math.nan


def main() -> None:
    parser = argparse.ArgumentParser(description="Time an epoch of EIB training on a GPU.")
    parser.add_argument(
        "sizes", nargs="*", type=int, metavar="MICRO_BATCH_SIZE", help="by default the device's"
    )
    parser.add_argument("--rows", type=int, default=ROWS)
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a GPU with CUDA.")
    versions = f"torch {torch.__version__}, transformers {transformers.__version__}"
    print(f"{torch.cuda.get_device_name()}, {versions}\n")
    print("| Micro-batch | Rows | Seconds an epoch | Rows/s | GPU utilisation | Peak GB |")
    print("|---|---|---|---|---|---|", flush=True)
    rows = arguments.rows
    for at_once in arguments.sizes or [choose_device().micro_batch_size(1)]:
        torch.cuda.reset_peak_memory_stats()
        with TemporaryDirectory() as folder:
            epoch = time_epoch(Path(folder), rows, at_once, gpu_utilisation)
        print(
            f"| {at_once} | {rows:,} | {epoch.seconds:.1f} | {rows / epoch.seconds:.1f} "
            f"| {epoch.utilisation:.0f}% | {torch.cuda.max_memory_allocated() / 1e9:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
