"""What a list of edits may do to a gold text. The engine and `verify` ask the same question."""

import re
from collections.abc import Sequence

from perturb.text.edits import LOWERCASE, SHUFFLE, Edit, noise_spans, replay
from perturb.text.sentences import STOPS

_REMOVING = ("replace-sentence", "cut-off")
_PIECES = re.compile(rf"[{STOPS}\r\n]")

PROMISES = {
    "no-change": "an edit, or all of them together, changed nothing",
    "touches-earlier-edit": "an edit changed what an earlier one wrote",
    "too-many-words": "the inserted words number more than twice the gold's plus 20",
    "no-gold-left": "no gold sentence is left",
    "erases-shuffle": "the gold sentences that are left are back in order",
}


def words_left(gold: str, edits: Sequence[Edit]) -> int:
    """How many more words operations may insert."""
    written = (edit.after for edit in edits if edit.operation not in (SHUFFLE, LOWERCASE))
    return 2 * len(gold.split()) + 20 - sum(len(text.split()) for text in written)


def broken_promise(gold: str, edits: Sequence[Edit]) -> str | None:
    """The key in `PROMISES` of the first one that the edits break, if any."""
    if any(edit.before == edit.after for edit in edits) or replay(gold, edits) == gold:
        return "no-change"
    if any(_touches_earlier(edits, index) for index in range(1, len(edits))):
        return "touches-earlier-edit"
    if words_left(gold, edits) < 0:
        return "too-many-words"
    if any(edit.operation in _REMOVING for edit in edits):
        pieces = _gold_left(gold, edits)
        if not pieces:
            return "no-gold-left"
        if edits[0].operation == SHUFFLE and _in_order(pieces, gold):
            return "erases-shuffle"
    return None


def _touches_earlier(edits: Sequence[Edit], index: int) -> bool:
    edit = edits[index]
    if edit.operation in (SHUFFLE, LOWERCASE):
        return edit.operation == SHUFFLE
    return any(span.meets(edit.start, edit.end) for span in noise_spans(edits[:index]))


def _gold_left(gold: str, edits: Sequence[Edit]) -> list[str]:
    """The stretches between stops that no sentence-level removal took, in their present order."""
    text = replay(gold, [edit for edit in edits if edit.operation == SHUFFLE])
    removed = [edit.before for edit in edits if edit.operation == "replace-sentence"]
    for sentence in removed:
        text = text.replace(sentence, "\n", 1)
    pieces = [piece.strip() for piece in _PIECES.split(text) if any(map(str.isalnum, piece))]
    return pieces[:-1] if any(edit.operation == "cut-off" for edit in edits) else pieces


def _in_order(pieces: list[str], gold: str) -> bool:
    position = 0
    for piece in pieces:
        position = gold.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True
