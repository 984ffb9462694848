"""Finding the sample and the model's reply in a table, whichever way it holds them."""

import logging
from dataclasses import dataclass, replace

from corpora.chats import read_chats
from corpora.columns import ANSWER, INFERENCE, QUESTION, TEXT_COLUMNS, text_column
from corpora.tables import Table
from corpora.task_text import Sample

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """Each list has an item for every row. None stands for what the table lacks."""

    task_input: list[str] | None
    task_output: list[str] | None
    #: The last assistant turn, the `completion` or the `response`.
    reply: list[str] | None
    #: Where the table has a sample's parts, of which the two texts were made.
    samples: list[Sample] | None = None
    #: Whether the column `hypothesis` is an inference's own.
    takes_hypothesis: bool = False


def read_layout(table: Table, *, needs_reply: bool) -> Layout:
    """The first that the table has: our columns, an inference, a question, or a chat."""
    inputs, outputs = (text_column(table, TEXT_COLUMNS[s]) for s in ("task_input", "task_output"))
    parts = [table.find(*names) for names in INFERENCE]
    if inputs is None and all(parts):
        premises, claims, labels = (table.text(str(part)) for part in parts)
        labels = [label.strip().casefold() for label in labels]
        samples = list(map(Sample.of_inference, premises, claims, labels))
        is_taken = parts[1] == table.find("hypothesis")
        reply = read_chats(table).replies if needs_reply or is_taken else None
        return _of_samples(samples, reply, takes_hypothesis=is_taken)
    questions = text_column(table, QUESTION) if inputs is None else None
    prompts = reply = None
    if needs_reply or (inputs is None and questions is None):
        prompts, reply = read_chats(table, needs_reply=needs_reply)
    if inputs is not None:
        return Layout(inputs, outputs, reply)
    questions = prompts if questions is None else questions
    if questions is None or outputs is not None or not table.find(*ANSWER):
        return Layout(questions, outputs, reply)
    answers = text_column(table, ANSWER) or []
    return _of_samples(list(map(Sample.of_question, questions, answers)), reply)


def _of_samples(
    samples: list[Sample], reply: list[str] | None, *, takes_hypothesis: bool = False
) -> Layout:
    inputs = [sample.task_input for sample in samples]
    outputs = [sample.task_output for sample in samples]
    return Layout(inputs, outputs, reply, samples, takes_hypothesis)


def without(table: Table, *columns: str | None) -> Table:
    """The table without columns that already have another meaning."""
    return replace(table, columns={n: c for n, c in table.columns.items() if n not in columns})


def say_no_sample(table: Table, *, advice: str = "") -> None:
    if not table.start:
        log.warning(
            "%s has no sample: no column task_input, question, premise, prompt or messages.%s",
            table.name,
            advice,
        )
