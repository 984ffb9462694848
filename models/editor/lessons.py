"""What the editor learns from: a corpus's recorded edits, labelled units, or pairs of texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any, Self

from corpora.pairs import read_pairs
from corpora.tables import Source
from corpora.units import UNIT_LABELS, LabelledUnit, read_units
from mixexpl.storage.manifest import read_manifest
from mixexpl.storage.store import read_shard
from models.training.splits import is_corpus
from perturb.text.edits import LOWERCASE, SHUFFLE, Edit, undo
from perturb.text.units import split
from perturb.text.words import WORD

#: What a character of a hypothesis is. Noise is needless, and known to the word.
NEEDED, OPTIONAL, NEEDLESS, NOISE = 1, 2, 3, 4


@dataclass(frozen=True, slots=True, kw_only=True)
class EditingLesson:
    task_input: str
    task_output: str
    hypothesis: str
    #: The same, with the capitals that an edit took.
    cased: str
    #: The hypothesis itself, where only its units are labelled.
    gold: str
    #: Stretches of the hypothesis as (start, end, label). A later one overrides an earlier one.
    marks: tuple[tuple[int, int, int], ...]

    @property
    def is_damaged(self) -> bool:
        return self.gold != self.hypothesis

    def cleaned(self) -> Self:
        return replace(
            self, hypothesis=self.gold, cased=self.gold, marks=((0, len(self.gold), NEEDED),)
        )


def read_lessons(source: Source) -> Iterator[tuple[str | None, EditingLesson]]:
    """Each row with its split."""
    if is_corpus(source):
        for shard in read_manifest(source.path).shards:
            rows = read_shard(source.path, shard).to_pylist()
            yield from ((shard.split, _of_edits(row)) for row in rows)
        return
    pairs = read_pairs(source)
    blank, units = [""] * len(pairs), read_units(pairs)
    inputs, outputs = pairs.task_input or pairs.sample or blank, pairs.task_output or blank
    golds = pairs.require("explanation") if units is None else pairs.explanation or blank
    for row, text in enumerate(pairs.require("hypothesis")):
        if units and units[row]:
            gold, marks = text, _of_units(units[row])
        else:
            gold, marks = golds[row], _of_diff(text, golds[row])
        yield (
            pairs.table.split_at(row, (pairs.split or blank)[row]),
            EditingLesson(
                task_input=inputs[row],
                task_output=outputs[row],
                hypothesis=text,
                cased=text,
                gold=gold,
                marks=marks,
            ),
        )


def _of_units(units: Sequence[LabelledUnit]) -> tuple[tuple[int, int, int], ...]:
    return tuple((unit.start, unit.end, NEEDED + UNIT_LABELS.index(unit.label)) for unit in units)


def _of_edits(row: dict[str, Any]) -> EditingLesson:
    edits = [Edit(**edit) for edit in row["edits"] if edit["operation"] != SHUFFLE]
    text = undo(row["hypothesis"], [edit for edit in edits if edit.operation == LOWERCASE])
    marks = [(0, len(text), NEEDED)]
    for edit, span in zip(edits, row["noise_spans"], strict=True):
        if edit.operation == "cut-off":  # Half a sentence is of no use either.
            marks.append((split(text)[-1].lead, len(text), NOISE))
        # A changed word stays, and so does a "not", which might be true.
        elif edit.operation == "replace-sentence" or not (
            edit.before or edit.operation == "negate"
        ):
            marks.append((span["start"], span["end"], NOISE))
    return EditingLesson(
        task_input=row["task_input"],
        task_output=row["task_output"],
        hypothesis=row["hypothesis"],
        cased=text,
        gold=row["explanation"],
        marks=tuple(marks),
    )


def _of_diff(text: str, gold: str) -> tuple[tuple[int, int, int], ...]:
    """Keep what a diff matches, short swaps, and phrases that have only moved."""
    found = list(WORD.finditer(text))
    words, wanted = [word[0].lower() for word in found], WORD.findall(gold.lower())
    changes = [
        c for c in SequenceMatcher(None, words, wanted, False).get_opcodes() if c[0] != "equal"
    ]
    missing = [word for *_, start, end in changes for word in wanted[start:end]]
    marks = [(0, len(text), NEEDED)]
    for _, start, end, gold_start, gold_end in changes:
        if end > start and (end - start > 2 or not 0 < gold_end - gold_start <= 2):
            marks.append((found[start].start(), found[end - 1].end(), NOISE))
            moved = SequenceMatcher(None, words[start:end], missing, False).get_matching_blocks()
            marks += [
                (found[start + at].start(), found[start + at + size - 1].end(), NEEDED)
                for at, _, size in moved
                if size >= 4
            ]
    return tuple(marks)
