"""Chat logs: `messages`, ShareGPT's `conversations`, and TRL's `prompt` and `completion`."""

from typing import Any, NamedTuple

from corpora.columns import CHAT, PROMPT, REPLY
from corpora.errors import DataError
from corpora.tables import Table
from corpora.tables.cells import cell_text, is_blank
from corpora.tables.lists import as_list

_ASSISTANTS = {"assistant", "gpt", "chatgpt", "model", "bot"}


class _Turn(NamedTuple):
    is_reply: bool
    text: str


class Chats(NamedTuple):
    """For each row, what precedes the last assistant turn, and that turn."""

    prompts: list[str] | None
    replies: list[str] | None


def read_chats(table: Table, *, needs_reply: bool = True) -> Chats:
    chat, prompt = table.find(*CHAT), table.find(*PROMPT)
    reply = table.find(*REPLY) if needs_reply else None
    if reply is not None and all(map(table.find, REPLY)):
        raise DataError(
            f"{table.name} has both {' and '.join(map(repr, REPLY))}, and either could be the "
            "reply. Rename one."
        )
    if chat is not None:
        prompt = chat
    elif prompt is None and reply is None:
        return Chats(None, None)
    rows: list[list[_Turn]] = [[] for _ in range(len(table))]
    for column, is_reply in ((prompt, False), (reply, True)):
        for row, cell in enumerate([] if column is None else table.values(column)):
            if (turns := _turns(cell)) is None:
                if (text := cell_text(cell)) is None or (column == chat and not is_blank(text)):
                    raise DataError(
                        f"{table.where(row)}: {column!r} must hold a list of turns, such as "
                        '[{"role": "user", "content": "Why?"}, {"role": "assistant", …}].'
                    )
                turns = [_Turn(is_reply, text)]
            elif is_reply and not turns:
                turns = [_Turn(True, cell_text(cell) or "")]
            rows[row] += turns
    has_replies = chat is not None or reply is not None
    prompts, replies = [], []
    for turns in rows:
        ends = (n for n, turn in enumerate(turns) if turn.is_reply and has_replies)
        last = max(ends, default=len(turns))
        prompts.append("\n\n".join(turn.text for turn in turns[:last] if turn.text))
        replies.append(turns[last].text if turns[last:] else "")
    return Chats(None if prompt is None else prompts, replies if has_replies else None)


def _turns(cell: object) -> list[_Turn] | None:
    if (messages := as_list(cell, dict)) is None:
        return None
    turns = []
    for message in messages:
        role = message.get("role") or message.get("from")
        text = _content(message.get("content") or message.get("value"))
        if not isinstance(role, str) or text is None:
            return None
        turns.append(_Turn(role.casefold() in _ASSISTANTS, text))
    return turns


def _content(content: Any) -> str | None:
    """A turn's text. One in parts may also hold images, which have none."""
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        return "\n".join(part["text"] for part in content if isinstance(part.get("text"), str))
    return cell_text(content)
