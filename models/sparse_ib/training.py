"""Training Sparse-IB on ERASER's data, or on a table of labelled texts."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import torch
from transformers import set_seed

from corpora.eraser.rows import RationaleRow
from corpora.errors import DataError
from corpora.labelled import TextColumns
from corpora.tables.source import Source
from mixexpl.errors import SettingsError
from mixexpl.terminal import progress_bars, say
from models.common.checkpoint import public_settings
from models.common.memory import clear_when_out_of_memory
from models.common.pretrained import require_text_model
from models.sparse_ib.encoding import TokenFrame, TokenizedRow, UnitTokenizer
from models.sparse_ib.model import Lesson, SparseIb
from models.sparse_ib.reading import chunks
from models.sparse_ib.rows import LabelledData, read_labelled
from models.sparse_ib.settings import KIND, PAPER_PI, PRESETS, USUAL_PI, SparseIbSettings, Task
from models.training import processes, run
from models.training.batches import Batches
from models.training.counts import announce
from models.training.job import train_model
from models.training.settings import TrainingSettings, from_preset
from perturb.runtime.device import choose_device
from perturb.runtime.pretrained import load_config, load_tokenizer

#: Validation uses a fixed sample of at most this many rows.
VALIDATION_ROWS = 1000
#: A small table gets more epochs, as the heads need about this many steps.
_ENOUGH_STEPS, _MOST_EPOCHS = 300, 100
_SCALE_UNITS = 20_000
_ABOUT = """# Sparse-IB extractor

Picks the part of a text that justifies a label, and predicts from that part alone (Paranjape et al.
2020). Run it with `models extract FOLDER FILE --out FILE`, or with `models.Extractor(FOLDER)`. The
licences of its backbone and of its training data apply."""


def train_sparse_ib(
    data: Sequence[Source],
    out: str | Path,
    *,
    preset: str = "default",
    validation: Sequence[Source] = (),
    text_column: str | None = None,
    label_column: str | None = None,
    query_column: str | None = None,
    progress: bool = False,
    **overrides: Any,
) -> run.Progress:
    """Train into `out`, or resume there. `overrides` are fields of the two kinds of settings."""
    shape, training = from_preset(PRESETS, preset, overrides)
    out = run.usable_folder(out)
    columns = TextColumns(text=text_column, label=label_column, query=query_column)
    rows = read_labelled(data, validation, columns=columns)
    given = {name for name, value in overrides.items() if value is not None}
    task = _task(shape, rows, given)
    training = _schedule(training, task, len(rows.train), given)
    rng = Random(training.seed)
    held_out = rng.sample(rows.validation, min(len(rows.validation), VALIDATION_ROWS))
    if progress:
        announce(len(rows.train), len(held_out), "rows", rows.left_out)
        say(f"Labels: {', '.join(task.labels)}. π is {task.pi:g}, by {task.granularity}.")

    set_seed(training.seed)
    config, tokenizer = (
        load_config(task.backbone, dropout=task.dropout > 0),
        load_tokenizer(task.backbone),
    )
    require_text_model(config, task.backbone)
    frame = TokenFrame(tokenizer, config)
    model = SparseIb(task, config, frame, pretrained=True)
    if task.rereads:
        model.rereader.backbone.require_soft_masks(task.backbone)
    model.place(choose_device())
    encoder = UnitTokenizer(tokenizer, frame, task)
    lessons = [
        lesson
        for split in (rows.train, held_out)
        for lesson in _lessons(split, encoder.examples(split), task, rng)
    ]
    counts = {"train": len(rows.train), "validation": len(held_out), "left_out": rows.left_out}
    described = {"rows": counts | {"sha256": _digest(lessons, task)}}

    def batches(some: list[Lesson], epochs: int) -> Batches:
        lengths = [lesson.example.token_count for lesson in some]
        size = training.rows_at_once
        return Batches(some, lengths, rows=size, epochs=epochs, seed=training.seed)

    with processes.joined():
        processes.require_alike(described | public_settings(task))
        if not task.fine_tunes and not processes.from_first(run.outcome(out)):
            with clear_when_out_of_memory("fewer rows, or a smaller --backbone"):
                if not task.rereads:
                    lessons = _with_readings(model, lessons, show_progress=progress)
                _fit_scales(model, lessons[: len(rows.train)], rng)
        return train_model(
            model,
            batches(lessons[: len(rows.train)], training.epochs),
            batches(lessons[len(rows.train) :], 1),
            training,
            out,
            kind=KIND,
            shape=task,
            config=config,
            tokenizer=tokenizer,
            data=described,
            about=_ABOUT,
            show_progress=progress,
        )


def _task(shape: SparseIbSettings, rows: LabelledData, given: set[str]) -> Task:
    """Settle what the user left open, from the data."""
    if "pi" not in given:
        shape = replace(shape, pi=PAPER_PI.get(rows.name, USUAL_PI))
    documents = [document for row in rows.train for document in row.documents]
    single = sum(len(document.sentences) == 1 for document in documents)
    if "granularity" not in given and single > len(documents) / 2:
        shape = replace(shape, granularity="word")
    if (shape.rationale_share or shape.variant == "gold") and not any(
        any(row.gold.values()) for row in rows.train
    ):
        raise SettingsError(
            "--rationale-share and --variant gold need gold rationales, and this data has none."
        )
    labels = sorted({row.label for row in rows.train})
    if len(labels) < 2:
        raise DataError(f"Every train row has the label {labels[0]!r}. Give at least two labels.")
    if unknown := {row.label for row in rows.validation}.difference(labels):
        raise DataError(f"The label {min(unknown)!r} is in validation, but in no train row.")
    queries = {row.query for row in rows.train}
    fixed_query = queries.pop() if len(queries) == 1 else None
    return Task(**asdict(shape), labels=labels, fixed_query=fixed_query)


def _schedule(
    training: TrainingSettings, task: Task, rows: int, given: set[str]
) -> TrainingSettings:
    changes: dict[str, Any] = {}
    if task.rereads:
        on_cpu = 2 if task.granularity == "sentence" else 4
        changes["micro_batch_size"] = choose_device().micro_batch_size(on_cpu)
    else:
        # Only the heads learn, so the one rate that the command sets is theirs.
        if "learning_rate" in given:
            changes["fresh_learning_rate"] = training.learning_rate
        enough = math.ceil(_ENOUGH_STEPS / math.ceil(rows / training.batch_size))
        changes["epochs"] = max(training.epochs, min(enough, _MOST_EPOCHS))
    if task.fine_tunes:
        changes["fresh_learning_rate"] = training.learning_rate
    return replace(training, **{name: changes[name] for name in changes.keys() - given})


def _lessons(
    rows: Sequence[RationaleRow], examples: list[TokenizedRow], task: Task, rng: Random
) -> list[Lesson]:
    """The supervised rows are drawn once, and a larger share includes a smaller one."""
    order = [n for n in rng.sample(range(len(rows)), len(rows)) if examples[n].gold.any()]
    supervised = set(order[: math.ceil(task.rationale_share * len(order))])
    return [
        Lesson(example, task.labels.index(row.label), number in supervised)
        for number, (row, example) in enumerate(zip(rows, examples, strict=True))
    ]


def _with_readings(model: SparseIb, lessons: list[Lesson], *, show_progress: bool) -> list[Lesson]:
    """Each process reads its share of the rows, and gets the others' readings."""
    examples, read = [lesson.example for lesson in lessons], list(lessons)
    every = list(chunks(examples))
    with progress_bars(show=show_progress) as bars:
        bar = bars.add_task("Reading", total=len(lessons))
        for start in range(0, len(every), processes.count()):
            turn = every[start : start + processes.count()]
            own = turn[processes.number()] if processes.number() < len(turn) else []
            readings = processes.from_all(model.read([examples[n] for n in own]) if own else [])
            for n, reading in zip(chain(*turn), chain(*readings), strict=True):
                read[n] = lessons[n]._replace(reading=reading)
            bars.advance(bar, sum(map(len, turn)))
    return read


def _fit_scales(model: SparseIb, lessons: list[Lesson], rng: Random) -> None:
    readings, units = [], 0
    for lesson in rng.sample(lessons, len(lessons)):
        readings.append(lesson.reading or model.read([lesson.example])[0])
        if (units := units + len(lesson.example)) > _SCALE_UNITS:
            break
    model.gatherer.fit(readings)


def _digest(lessons: list[Lesson], task: Task) -> str:
    """Of all that training sees: the gold rationales count only where they are used."""
    digest = hashlib.sha256()
    for example, label, is_supervised, *_ in lessons:
        gold = example.gold * (is_supervised or task.variant == "gold")
        parts = [torch.tensor([label]), example.query, example.lengths, example.joined(0)[0], gold]
        digest.update(torch.cat(parts).numpy().tobytes())
    return digest.hexdigest()
