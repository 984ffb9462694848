"""The names that columns may have, which are the same for every command."""

from corpora.tables import Table
from corpora.tables.cells import name_key

#: The names that each text column may have, in order of preference.
TEXT_COLUMNS = {
    "task_input": ("task_input", "task_ipt"),
    "task_output": ("task_output", "task_opt"),
    "hypothesis": ("hypothesis", "expl_ipt"),
    "explanation": ("reference", "references", "explanation", "expl_opt"),
    "prediction": ("prediction",),
    "status": ("status",),
    "sample": ("sample",),
    "corpus": ("corpus", "task_name"),
    "id": ("id",),
    "split": ("split",),
}
GOLD = (*TEXT_COLUMNS["explanation"], "taskA_pos", "Explanation_1")
OPERATIONS = ("operations", "neg_op")
CANDIDATES = ("candidates", "exp_because_list")

QUESTION, ANSWER = ("question", "q_text"), ("answer", "q_ans")
#: What an inference's own `hypothesis` is called, to leave that name to the explanation.
NLI_HYPOTHESIS = "nli_hypothesis"
INFERENCE = (
    ("premise", "Sentence1"),
    (NLI_HYPOTHESIS, "Sentence2", "hypothesis"),
    ("gold_label", "label"),
)
CHAT, PROMPT, REPLY = ("messages", "conversations"), ("prompt",), ("completion", "response")

#: All of them, for a reader's `expect`.
EXPECTED = (
    *(name for names in (*TEXT_COLUMNS.values(), *INFERENCE) for name in names),
    *(*GOLD, *OPERATIONS, *CANDIDATES, *QUESTION, *ANSWER, *CHAT, *PROMPT, *REPLY),
)

_WITH_PREAMBLE = {name_key(name) for name in ("task_ipt", "task_opt", "expl_ipt", "expl_opt")}
_PREAMBLE_END = "<|exp|>"


def text_column(table: Table, names: tuple[str, ...]) -> list[str] | None:
    """The first of these columns that the table has, without the EIB authors' preambles."""
    if (column := table.find(*names)) is None:
        return None
    if name_key(column) in _WITH_PREAMBLE:
        return [text.split(_PREAMBLE_END, 1)[-1] for text in table.text(column)]
    return table.text(column)
