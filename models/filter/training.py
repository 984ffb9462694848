"""Training the filter on people's judgements."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from corpora.errors import DataError
from corpora.published.acceptability import Judged, judgement_files, read_judgements
from corpora.published.ecqa import is_held_out
from corpora.tables.finding import split_of
from corpora.tables.source import Source
from mixexpl.terminal import say
from models.filter.model import FilterModel
from models.filter.settings import KIND, PRESETS
from models.training import run
from models.training.batches import Batches
from models.training.counts import announce
from models.training.job import train_model
from models.training.settings import from_preset
from models.training.splits import held_out_tenth
from perturb.runtime.pretrained import load_config, load_tokenizer
from perturb.text.identity import digest, match_key

_CALIBRATION_ITEMS = 100
_ABOUT = """# Acceptability filter

Chooses the candidate explanation that people are likeliest to accept (Wiegreffe et al. 2022). Run
it with `models explain FILE --filter FOLDER --out FILE`, or with `models.Filter(FOLDER)`. It checks
no facts. The licences of its backbone and of its training data apply."""


def train_filter(
    data: Sequence[Source],
    out: str | Path,
    *,
    preset: str = "default",
    progress: bool = False,
    **overrides: Any,
) -> run.Progress:
    """Train into `out`, or resume there. `overrides` are fields of the two kinds of settings."""
    overrides.setdefault("fresh_learning_rate", overrides.get("learning_rate"))  # All are fresh.
    shape, training = from_preset(PRESETS, preset, overrides)
    out = run.usable_folder(out)
    train, validation, left_out = read_items(data)
    if progress:
        announce(len(train), len(validation), "items", left_out)
        say("The first epoch is the slow one: the language model reads each item once.")
    config, tokenizer = load_config(shape.backbone, dropout=False), load_tokenizer(shape.backbone)
    model = FilterModel(shape, config, tokenizer, pretrained=True)
    model.calibrate(Random(training.seed).sample(train, min(len(train), _CALIBRATION_ITEMS)))

    def batches(items: list[Judged], epochs: int) -> Batches:
        rows, seed = training.rows_at_once, training.seed
        return Batches(items, [0] * len(items), rows=rows, epochs=epochs, seed=seed)

    counts = {"train": len(train), "validation": len(validation), "left_out": dict(left_out)}
    sha256 = digest([train, validation])
    return train_model(
        model,
        batches(train, training.epochs),
        batches(validation, 1),
        training,
        out,
        kind=KIND,
        shape=shape,
        config=config,
        tokenizer=tokenizer,
        data={"items": {**counts, "sha256": sha256}},
        about=_ABOUT,
        show_progress=progress,
    )


def read_items(data: Sequence[Source]) -> tuple[list[Judged], list[Judged], Counter[str]]:
    """Train and validation items, which share no question or premise, and those left out."""
    left_out: Counter[str] = Counter()
    by_subject: dict[str, list[Judged]] = {}
    items = [
        (source, match_key(item.sample.parts.get("premise", item.sample.task_input)), item)
        for source in judgement_files(data, "train")
        for item in map(_without_empty_candidates, read_judgements(source))
    ]
    tested = {subject for file, subject, _ in items if split_of(file.path, file.path) == "test"}
    for _, subject, item in items:
        if subject in tested:
            left_out["in a file whose name says test"] += 1
        elif is_held_out(subject):
            left_out["a validation or test question of ECQA"] += 1
        elif len(set(item.accepted)) < 2:
            left_out["all candidates judged alike"] += 1
        else:
            by_subject.setdefault(subject, []).append(item)
    if len(by_subject) < 2:
        reasons = "; ".join(f"{count} {reason}" for reason, count in left_out.items())
        raise DataError(
            f"Training needs judgements of at least two samples (left out: {reasons or 'none'})."
        )
    held = held_out_tenth(by_subject)
    train, validation = (
        [item for subject in sorted(part) for item in by_subject[subject]]
        for part in (by_subject.keys() - held, held)
    )
    return train, validation, left_out


def _without_empty_candidates(item: Judged) -> Judged:
    kept = [number for number, text in enumerate(item.candidates) if text]
    candidates, accepted = (item.candidates[n] for n in kept), (item.accepted[n] for n in kept)
    return replace(item, candidates=tuple(candidates), accepted=tuple(accepted))
