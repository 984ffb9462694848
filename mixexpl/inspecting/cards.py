"""A pair as Rich text. Brackets and names carry the meaning; colour only helps the eye."""

from collections.abc import Iterable

from rich.table import Table
from rich.text import Text

from mixexpl.inspecting.colours import colour
from mixexpl.inspecting.marking import ADDED, REMOVED, Passages, Piece, edit_runs
from mixexpl.inspecting.pair import Pair
from mixexpl.terminal import printable
from perturb.text.edits import SHUFFLE, Edit

LABEL_WIDTH = len("Hypothesis")

_DIFF_BRACKETS = {ADDED: ("{+", "+}"), REMOVED: ("[-", "-]")}


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def marked_text(pieces: list[Piece]) -> Text:
    text = Text()
    for piece in pieces:
        if isinstance(piece, str):
            text.append(printable(piece))
            continue
        tint = colour(piece.operation)
        named = f"[{one_line(piece.operation)}{': ' if piece.pieces else ''}", "]"
        opening, closing = _DIFF_BRACKETS.get(piece.operation, named)
        inside = marked_text(piece.pieces)
        if piece.operation != SHUFFLE:  # Its words are the gold's own, so they stay plain.
            inside.stylize_before(tint)
        text.append(opening, f"bold {tint}").append(inside).append(closing, f"bold {tint}")
    return text


def operation_names(operations: Iterable[str]) -> Text:
    return Text(" ").join(Text.assemble((one_line(name), colour(name))) for name in operations)


def heading(pair: Pair) -> Text:
    tags = one_line(", ".join(pair.tags))
    return Text.assemble((one_line(pair.id), "bold"), (f"  {tags}" if tags else "", "dim"))


def describe(edit: Edit) -> str:
    """What an edit did, on one line."""
    if edit.operation == SHUFFLE:
        return "reorders sentences"
    before, after = one_line(edit.before), one_line(edit.after)
    if before and after:
        return f'"{before}" -> "{after}"'
    if before or after:
        return f'deletes "{before}"' if before else f'adds "{after}"'
    return "changes the spacing"


def edit_lines(pair: Pair) -> list[Text]:
    return [
        Text.assemble(operation_names([name]), ": ", ", ".join(map(describe, run)))
        for name, run in edit_runs(pair)
    ]


def edit_list(pair: Pair) -> Table:
    """One line for each run of edits, cut to fit: the texts above it have the rest."""
    table = _labelled()
    for number, line in enumerate(edit_lines(pair)):
        line.no_wrap, line.overflow = True, "ellipsis"
        table.add_row("" if number else pair.steps_title, line)
    return table


def text_table(passages: Passages, *, search: str = "", spaced: bool = False) -> Table:
    """Labels beside their texts, with what was searched for picked out."""
    table = _labelled()
    for label, pieces in passages.items():
        text = marked_text(pieces) if pieces else Text("(empty)", "dim")
        if search:
            text.highlight_words([search], "reverse", case_sensitive=False)
        if spaced and table.row_count and label != "Answer":
            table.add_row()
        table.add_row(label, text)
    return table


def _labelled() -> Table:
    table = Table.grid(expand=True)
    table.add_column(width=LABEL_WIDTH + 2, style="dim")
    table.add_column(ratio=1, overflow="fold")
    return table
