"""Training the editor."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from transformers import set_seed

from corpora.tables import Source
from models.common.pretrained import encoder_window, require_text_model
from models.editor.lessons import EditingLesson, read_lessons
from models.editor.model import UNKNOWN, Editor
from models.editor.settings import KIND, PRESETS, EditorSettings
from models.editor.teaching import Teacher
from models.editor.windows import WindowCutter, window_characters
from models.training import run
from models.training.batches import Batches
from models.training.counts import announce, none_left
from models.training.job import train_model
from models.training.settings import from_preset
from models.training.splits import read_splits
from perturb.runtime.device import choose_device
from perturb.runtime.pretrained import load_config, load_tokenizer
from perturb.text.identity import digest
from perturb.text.units import MAX_CHARACTERS
from perturb.text.words import is_wordy

#: Validation uses a fixed sample of at most this many rows.
VALIDATION_ROWS = 400
#: A model has learned little if its loss on units is above this share of a blind guess's.
_LEARNED = 0.75

_ABOUT = """# Explanation editor

Shortens an explanation by deleting what it doesn't need. Run it with
`models refine FOLDER FILE --out FILE`, or with `models.Refiner(FOLDER)`. It checks no facts. The
licences of its backbone and of its training data apply."""


def train_editor(
    data: Sequence[Source],
    out: str | Path,
    *,
    preset: str = "default",
    validation: Sequence[Source] = (),
    exclude: Sequence[Source] = (),
    progress: bool = False,
    **overrides: Any,
) -> run.Progress:
    """Train into `out`, or resume there. `overrides` are fields of the two kinds of settings."""
    shape, training = from_preset(PRESETS, preset, overrides)
    out = run.usable_folder(out)
    train, held_out, left_out = read_splits(
        data,
        validation,
        exclude,
        read=read_lessons,
        is_empty=lambda lesson: not (is_wordy(lesson.hypothesis) and is_wordy(lesson.gold)),
    )
    rng = Random(training.seed)
    held_out = rng.sample(held_out, min(len(held_out), VALIDATION_ROWS))
    train = _prepared(train, "train", shape, rng, left_out)
    held_out = _prepared(held_out, "validation", shape, rng, left_out)
    if progress:
        announce(len(train), len(held_out), "rows", left_out)

    set_seed(training.seed)
    config, tokenizer = load_config(shape.backbone, dropout=False), load_tokenizer(shape.backbone)
    require_text_model(config, shape.backbone)
    cutter = WindowCutter(tokenizer, encoder_window(tokenizer, config))
    model = Editor(shape, config, shape.backbone, choose_device().dtype)

    def batches(lessons: list[EditingLesson], epochs: int) -> Batches:
        lengths = [window_characters(each.hypothesis, each.task_input) for each in lessons]
        rows, seed = training.rows_at_once, training.seed
        return Batches(
            lessons, lengths, Teacher(cutter, lessons), rows=rows, epochs=epochs, seed=seed
        )

    counts = {"train": len(train), "validation": len(held_out), "left_out": dict(left_out)}
    return train_model(
        model,
        batches(train, training.epochs),
        batches(held_out, 1),
        training,
        out,
        kind=KIND,
        shape=shape,
        config=config,
        tokenizer=tokenizer,
        data={"rows": {**counts, "sha256": digest([*train, *held_out])}},
        about=_ABOUT,
        show_progress=progress,
        only_trained=shape.adapter_only,
        warn=partial(_warning, held_out=held_out, cutter=cutter),
    )


def _prepared(
    lessons: list[EditingLesson],
    split: str,
    shape: EditorSettings,
    rng: Random,
    left_out: Counter[str],
) -> list[EditingLesson]:
    """Those within the limit of length, and some of their golds as texts to leave alone."""
    fitting = [lesson for lesson in lessons if len(lesson.hypothesis) <= MAX_CHARACTERS]
    left_out += Counter({"too long": len(lessons) - len(fitting)})
    if not fitting:
        raise none_left(split, "rows", left_out)
    damaged = [lesson for lesson in fitting if lesson.is_damaged]
    clean = rng.sample(damaged, round(shape.clean_share * len(damaged)))
    return fitting + [lesson.cleaned() for lesson in clean]


def _warning(
    progress: run.Progress, held_out: list[EditingLesson], cutter: WindowCutter
) -> str | None:
    labels = Teacher(cutter, held_out)(held_out, 0).labels
    counts = Counter(label for each in labels for label in each.units.tolist() if label != UNKNOWN)
    guess = -sum(n * math.log(n / counts.total()) for n in counts.values()) / len(held_out)
    if (loss := progress.best_validation()["units"]) <= _LEARNED * guess:
        return None
    return (
        f"This run was too short, or had too few rows, to learn much: its loss on units is "
        f"{loss:.3g}, where a blind guess has {guess:.3g}. Train for longer or on more rows, "
        "or use the bundled model."
    )
