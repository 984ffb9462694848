"""From lessons to a batch: fresh damage, windows, and a label for each unit and word."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import torch

from models.editor.lessons import NEEDLESS, NOISE, EditingLesson
from models.editor.model import UNKNOWN, EditorBatch, WindowLabels
from models.editor.passage import Passage
from models.editor.windows import WindowCutter, lowered
from perturb.text.sentences import ends_with_stop
from perturb.text.units import split
from perturb.text.words import WORD, is_wordy

#: A unit is needless as a whole if this share of its words are noise.
_MOSTLY_NOISE = 0.75
#: How often a lesson is read without its answer, and without any sample, as users' rows may be.
_NO_OUTPUT, _NO_SAMPLE = 0.2, 0.04
#: How often a damaged text also loses its capitals.
_LOWERED = 0.5
#: The odds that it gets 0, 1, 2 or 3 sentences of other golds, and as many echoes of its own.
_STRAYS, _ECHOES = (0.4, 0.33, 0.19, 0.08), (0.6, 0.25, 0.1, 0.05)
#: A stray is the likest of up to this many sentences.
_MOST_COMPARED = 100
_CLAUSE = re.compile(r"[^\s,.!?](?:[^,.!?\n]|[,.](?=\w)){14,}")


class Teacher:
    """Makes batches. A corpus has each gold only a few times, so each reading damages it anew."""

    def __init__(self, cutter: WindowCutter, lessons: Sequence[EditingLesson]) -> None:
        self._cutter = cutter
        golds = {lesson.gold: lesson.task_input for lesson in lessons if lesson.is_damaged}
        sentences = (
            (gold[unit.start : unit.end], owner)
            for gold, owner in golds.items()
            for unit in split(gold)
            if unit.kind == "sentence"
        )
        self._strays = [(text, _topic(text), owner) for text, owner in sentences if " " in text]

    def __call__(self, lessons: list[EditingLesson], step: int) -> EditorBatch:
        batch = EditorBatch([], [], len(lessons))
        for lesson in lessons:
            rng = Random(f"{step}/{lesson.hypothesis}")
            if lesson.is_damaged:
                lesson = self._damaged(lesson, rng)
            chance = rng.random()
            passage = Passage(
                lesson.hypothesis,
                lesson.task_input * (chance > _NO_SAMPLE),
                lesson.task_output * (chance > _NO_OUTPUT),
            )
            units, words, capitals = map(torch.tensor, _labels(passage, lesson))
            # A unit of 16 words weighs about 1.
            weights = (torch.tensor(passage.sizes) / 24 + 1 / 3).clamp(max=3)
            for window in self._cutter.windows(passage):
                count = len(window.unit_features)
                own = WindowLabels(
                    units[:count], words[window.words], capitals[window.words], weights[:count]
                )
                batch.windows.append(window)
                batch.labels.append(own)
                units, weights = units[count:], weights[count:]
        return batch

    def _damaged(self, lesson: EditingLesson, rng: Random) -> EditingLesson:
        topic = _topic(f"{lesson.task_input} {lesson.gold}")
        for _ in range(_count(_STRAYS, rng) * bool(self._strays)):
            some = rng.choices(self._strays, k=round(_MOST_COMPARED ** rng.random()))
            text, _, owner = max(some, key=lambda each: len(each[1] & topic))
            if text not in lesson.cased + lesson.gold and not (
                owner and owner == lesson.task_input
            ):
                lesson = _with_sentence(lesson, text, 0, rng)
        for _ in range(_count(_ECHOES, rng)):
            lesson = _with_echo(lesson, rng)
        if rng.random() < _LOWERED:
            return replace(lesson, hypothesis=lowered(lesson.hypothesis))
        return lesson


def _count(odds: Sequence[float], rng: Random) -> int:
    return rng.choices(range(len(odds)), odds)[0]


def _topic(text: str) -> frozenset[str]:
    return frozenset(word[:6] for word in WORD.findall(text.lower()) if len(word) > 3)


def _with_echo(lesson: EditingLesson, rng: Random) -> EditingLesson:
    """A clause or two of the text, said again further on: as a sentence, or within one."""
    clauses = list(_CLAUSE.finditer(lesson.cased))
    if len(clauses) < 2:
        return lesson
    said = sorted(rng.sample(clauses, rng.choice([1, 1, 2])), key=re.Match.start)
    echo = ", ".join(clause[0] for clause in said)
    later = [clause.start() for clause in clauses if clause.start() > said[-1].start()]
    if later and rng.random() < 0.4:
        return _with_noise(lesson, f"{echo}, ", rng.choice(later))
    return _with_sentence(lesson, f"{echo}.", said[-1].end(), rng)


def _with_sentence(lesson: EditingLesson, new: str, earliest: int, rng: Random) -> EditingLesson:
    """Before one of the text's plain sentences, or at its end."""
    text = lesson.cased
    starts = [
        u.start for u in split(text) if u.kind == "sentence" and earliest <= u.lead == u.start
    ]
    if (at := rng.choice([*starts, len(text)])) < len(text):
        return _with_noise(lesson, new + (" " if ends_with_stop(new) else ". "), at)
    return _with_noise(lesson, (" " if ends_with_stop(text.rstrip()) else ". ") + new, at)


def _with_noise(lesson: EditingLesson, noise: str, at: int) -> EditingLesson:
    text = lesson.cased

    def moved(offset: int, is_start: bool) -> int:
        return offset + len(noise) * (offset + is_start > at)

    marks = [(moved(start, True), moved(end, False), label) for start, end, label in lesson.marks]
    shown = lowered(noise) if lesson.hypothesis.islower() and not text.islower() else noise
    return replace(
        lesson,
        hypothesis=lesson.hypothesis[:at] + shown + lesson.hypothesis[at:],
        cased=text[:at] + noise + text[at:],
        marks=(*marks, (at, at + len(noise), NOISE)),
    )


def _labels(passage: Passage, lesson: EditingLesson) -> tuple[list[int], list[int], list[int]]:
    """For each unit, and twice for each word, with one before the first for tokens of no word."""
    marked = bytearray(len(passage.text))
    for start, end, label in lesson.marks:
        marked[start:end] = bytes([label]) * (end - start)
    # A text that lost its capitals, and has no record of them, can't teach them.
    is_known = not lesson.cased.islower() or lesson.gold.islower()
    teaches_capitals = is_known and (passage.text.islower() or passage.text != lesson.cased)
    units, words, capitals = [], [UNKNOWN], [UNKNOWN]
    for unit, bounds in zip(passage.units, passage.words, strict=True):
        written = [(lesson.cased[start:end], marked[start]) for start, end in bounds]
        votes = Counter(mark for word, mark in written if is_wordy(word))
        votes = votes or Counter(mark for _, mark in written)
        is_noise = votes.pop(NOISE, 0) >= _MOSTLY_NOISE * sum(votes.values()) / (1 - _MOSTLY_NOISE)
        units.append(NEEDLESS if is_noise else votes.most_common(1)[0][0])
        for word, mark in written:
            is_taught = unit.is_prose and not is_noise and mark != UNKNOWN
            words.append((1 + (mark == NOISE)) * is_taught)
            case = 1 if word.islower() else 3 if word.isupper() and len(word) > 1 else 2
            has_case = word[0].isalpha() and teaches_capitals and mark != NOISE
            capitals.append(case * (is_taught and has_case))
    return units, words, capitals
