"""Train the bundled editor in a work folder, then put it into the package.

    python scripts/bundled/make.py train|install FOLDER

MIXEXPL_DATA_DIR must hold the corpora, gsm8k/train.jsonl, and the real answers in answers/. The
model's card names their sources. Our labels are kept apart from the answers, which aren't ours.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from safetensors.torch import load_file

import mixexpl
import models
from corpora.user_source import Columns
from models.common import checkpoint, weights
from models.common.memory import keep_freed_memory
from models.refiner_names import BUNDLED

HERE = Path(__file__).parent


def train(work: Path) -> None:
    data = Path(os.environ["MIXEXPL_DATA_DIR"])
    answers, more, solutions = data / "answers", work / "more.jsonl", work / "gsm8k.jsonl"
    work.mkdir(exist_ok=True)
    labels = {row["id"]: row for row in map(json.loads, _lines(HERE / "labels.jsonl"))}
    rows = map(json.loads, _lines(answers / "unlabelled.jsonl"))
    more.write_text("".join(json.dumps(row | labels[row["id"]]) + "\n" for row in rows))
    solutions.write_bytes(b"\n".join(_lines(data / "gsm8k" / "train.jsonl")[:450]))
    mixexpl.build(
        work / "pairs",
        recipe=HERE / "recipe.toml",
        corpora=["liar_plus", "pubhealth", "aqua_rat"],
        inputs=[solutions],
        columns=Columns(explanation="answer"),
        limit=200,
        workers=1,
    )
    keep_freed_memory()
    models.train(
        "eib",
        [answers / "train.jsonl", more, HERE / "written-train.jsonl", work / "pairs"],
        work / "model",
        validation=[answers / "dev.jsonl", HERE / "written-dev.jsonl"],
        exclude=answers / "test.jsonl",
        backbone="sentence-transformers/all-MiniLM-L12-v2",
        rank=16,
        learning_rate=5e-4,
        fresh_learning_rate=1.5e-3,
        epochs=2,
        batch_size=8,
        validations=4,
        adapter_only=True,
        progress=True,
    )


def install(work: Path) -> None:
    """In half precision, to fit in 5 MB. The card is written by hand."""
    shutil.copytree(work / "model" / "backbone", BUNDLED / "backbone", dirs_exist_ok=True)
    shutil.copy(work / "model" / checkpoint.CONFIG, BUNDLED)
    tensors = load_file(work / "model" / checkpoint.WEIGHTS)
    weights.save_tensors(
        {n: each.half() for n, each in tensors.items()}, BUNDLED / checkpoint.WEIGHTS
    )
    (BUNDLED / checkpoint.WEIGHTS).chmod(0o644)


def _lines(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines()


if __name__ == "__main__":
    {"train": train, "install": install}[sys.argv[1]](Path(sys.argv[2]))
