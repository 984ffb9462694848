"""Readers for the six MIXEXPL corpora, each in its publisher's own format.

A reader takes an open file and the split that it holds, and yields one item for each record.
"""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from corpora.rows import SourceRow, Unusable

Records = Iterator[SourceRow | Unusable]

LIAR_LABELS = {"pants-fire", "false", "barely-true", "half-true", "mostly-true", "true"}
PUBHEALTH_LABELS = {"true", "false", "mixture", "unproven"}

MALFORMED = Unusable("malformed-record")
UNKNOWN_LABEL = Unusable("unknown-label")

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_CHOICE = re.compile(r"\(([A-E])\)\s*")

# PubHealth's `main_text` holds whole articles, which pass the module's default of 128 KB.
csv.field_size_limit(2**31 - 1)


def read_science_qa(file: TextIO, split: str | None) -> Records:
    for record in csv.DictReader(file):
        if None in record or None in record.values():
            yield MALFORMED
            continue
        question = _CONTROL.sub("", record["question"])
        _, *parts = _CHOICE.split(question)
        choices = dict(zip(parts[::2], parts[1::2], strict=True))
        letter = record["AnswerKey"].strip()
        if letter not in choices:
            yield UNKNOWN_LABEL
            continue
        answer = as_sentence(f"The answer is ({letter}) {choices[letter]}")
        gold = _CONTROL.sub("", record["justification"])
        yield _row(question, answer, gold, split, record["questionID"])


def read_sen_making(file: TextIO, split: str | None) -> Records:
    for record in _json_lines(file):
        match record:
            case {"sentence0": str(first), "sentence1": str(second), "false": 0 | 1 as false}:
                gold = record.get(str(record.get("reason")))
                if first.strip() == second.strip():
                    yield Unusable("identical-sentences")
                    continue
                sample = f"Sentence 1 is {as_sentence(first)} Sentence 2 is {as_sentence(second)}"
                verdict = "Sentence 2 is true." if false == 0 else "Sentence 1 is true."
                yield _row(sample, verdict, gold, split, str(record.get("id", "")))
            case _:
                yield MALFORMED


def read_liar_plus(file: TextIO, split: str | None) -> Records:
    for fields in filter(None, csv.reader(file, delimiter="\t")):
        # A tab inside a field means that a stray quote made this record swallow the next.
        if len(fields) != 16 or any("\t" in field for field in fields):
            yield MALFORMED
        elif fields[2] not in LIAR_LABELS:
            yield UNKNOWN_LABEL
        else:
            key = fields[1].removesuffix(".json")
            yield _row(fields[3], f"The label is {fields[2]}.", fields[15], split, key)


def read_pubhealth(file: TextIO, split: str | None) -> Records:
    lines = filter(None, csv.reader(file, delimiter="\t"))
    header = next(lines, [])
    if "claim_id" not in header:
        raise KeyError("claim_id")
    # Rows of the test file start with an index, which its header may or may not name.
    names = header[header.index("claim_id") :]
    for fields in lines:
        if len(fields) - len(names) not in (0, 1):
            yield MALFORMED
            continue
        cells = ["" if cell == "nan" else cell for cell in fields[-len(names) :]]
        record = dict(zip(names, cells, strict=True))
        if record["label"] not in PUBHEALTH_LABELS:
            yield UNKNOWN_LABEL
            continue
        verdict = f"The label is {record['label']}."
        yield _row(record["claim"], verdict, record["explanation"], split, record["claim_id"])


def read_e_delta_nli(file: TextIO, split: str | None) -> Records:
    for record in _json_lines(file):
        match record:
            case {"Input_premise": str(), "Input_hypothesis": str()}:
                yield from _updates(record, "Attenuator", "weakens", split)
                yield from _updates(record, "Intensifier", "strengthens", split)
            case _:
                yield MALFORMED


def _updates(record: dict[str, Any], kind: str, effect: str, split: str | None) -> Records:
    update = record.get(f"Answer_{kind}_modifier")
    if not isinstance(update, str) or not update.strip():
        yield Unusable("no-update")
        return
    sample = (
        f"Premise is {as_sentence(record['Input_premise'])} "
        f"Hypothesis is {as_sentence(record['Input_hypothesis'])} Update is {as_sentence(update)}"
    )
    golds = record.get(f"{kind}_comet_supervision") or record.get(f"{kind}_conceptnet_supervision")
    for gold in golds if isinstance(golds, list) and golds else [golds]:
        yield _row(sample, f"The update {effect} the hypothesis.", gold, split)


def read_aqua_rat(file: TextIO, split: str | None) -> Records:
    for record in _json_lines(file):
        match record:
            case {"question": str(question), "options": list(options), "correct": str(letter)}:
                choices = {
                    # Some options carry their letter twice: "A)A)12".
                    option[:1]: re.sub(r"^([A-E])\)\s*(\1\)\s*)?", r"(\1) ", option)
                    for option in map(str, options)
                }
                if letter not in choices:
                    yield UNKNOWN_LABEL
                    continue
                sample = " ".join([question.strip(), *choices.values()])
                answer = as_sentence(f"The answer is {choices[letter]}")
                yield _row(sample, answer, record.get("rationale"), split)
            case _:
                yield MALFORMED


def _json_lines(file: TextIO) -> Iterator[Any]:
    """Each line's value, or None for a line that isn't JSON."""
    for line in filter(str.strip, file):
        try:
            yield json.loads(line)
        except ValueError:
            yield None


def as_sentence(text: str) -> str:
    text = text.strip()
    return text if text.rstrip("\"'”’").endswith((".", "!", "?")) else f"{text}."


def _row(
    sample: str, output: str, gold: object, split: str | None, key: str = ""
) -> SourceRow | Unusable:
    if not isinstance(gold, str) or not gold.strip():
        return Unusable("no-explanation")
    if not sample.strip():
        return Unusable("no-sample")
    return SourceRow(
        task_input=sample.strip(),
        task_output=output,
        explanation=gold.strip(),
        split=split,
        key=key.strip(),
    )
