"""Greedy decoding that guesses ahead from the draft, and checks many guesses in one pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from models.common.batching import by_token_count
from models.eib import backbone, words
from models.eib.draft import Cursor, Hint
from models.eib.encoding import Padded, Prompt, PromptTokenizer
from models.eib.model import Eib

MAX_GUESSES = 32
#: The generator departs from its draft only for a token this likely, and this many times a row.
#: So a model can mend a word, and can't run off into a text of its own.
SURE = 0.8
MAX_DEPARTURES = 6
#: How many tokens an output may have beyond half as many again as its hypothesis.
_SPARE_TOKENS = 16
#: A pass over this many tokens costs little more than a pass over one.
_CHEAP_TOKENS = 32
_BATCH_TOKENS = {"cpu": 2_048, "accelerator": 16_384}
_MAX_BATCH_ROWS = 128


@dataclass
class Output:
    """One output as it is written."""

    t: Tensor | None
    cursor: Cursor
    #: The tokens that the model has yet to read: at first the prompt, then the last one written.
    unread: list[int]
    room: int
    #: None if there is no selector, and so no draft to keep to: that is plain greedy decoding.
    departures_left: int | None
    end: int
    written: list[int] = field(default_factory=list)
    finished: bool = False

    def guess(self, count: int) -> tuple[list[int], list[Hint]]:
        """The tokens that come next if the model copies the draft, and hints for one place more."""
        cursor, tokens, hints = self.cursor.fork(), [], [self.cursor.hint()]
        while len(hints) < min(count, self.room - len(self.written)):
            if hints[-1].first == self.end:
                break
            tokens.append(hints[-1].capitalised if cursor.opens_sentence else hints[-1].first)
            cursor.advance(tokens[-1])
            hints.append(cursor.hint())
        return tokens, hints

    def write(self, best: int, logits: Tensor, hint: Hint) -> int:
        """Write the likeliest token, or the draft's if the model may not depart from it."""
        token = best
        if self.departures_left is not None and not self.cursor.follows(best):
            if self.departures_left and logits.softmax(-1)[best] >= SURE:
                self.departures_left -= 1
            else:
                token = max(hint[:2], key=lambda hinted: float(logits[hinted]))
        if token == self.end:
            self.finished = True
        else:
            self.written.append(token)
            self.cursor.advance(token)
            self.unread = [token]
        return token


@torch.inference_mode()
def decode(
    model: Eib,
    encoder: PromptTokenizer,
    prompts: Sequence[Prompt],
    *,
    caution: float,
    max_guesses: int = MAX_GUESSES,
    advance: Callable[[int], None] = lambda rows: None,
) -> list[list[int] | None]:
    """The output tokens for each prompt, or None where they don't end within its room.

    `caution` is added to the log-odds of keeping. The output is the same with any `max_guesses`.
    """
    tokens = _BATCH_TOKENS["cpu" if model.device.type == "cpu" else "accelerator"]
    rows: dict[int, Output] = {}
    # The encoder reads the hypothesis alone, so it has batches of its own.
    lengths = [prompt.hypothesis_length for prompt in prompts]
    for batch in by_token_count(lengths, tokens=tokens // 2, max_rows=_MAX_BATCH_ROWS):
        started = start_rows(model, encoder, [prompts[n] for n in batch], caution)
        rows.update(zip(batch, started, strict=True))
    count = max_guesses if model.settings.selects_words else min(max_guesses, 4)
    guesses = [rows[n].guess(count) for n in range(len(rows))]
    lengths = [len(rows[n].unread) + len(guess) for n, (guess, _) in enumerate(guesses)]
    for batch in by_token_count(lengths, tokens=tokens, max_rows=_MAX_BATCH_ROWS):
        _write(model, [rows[n] for n in batch], [guesses[n] for n in batch], max_guesses)
        advance(len(batch))
    return [rows[n].written if rows[n].finished else None for n in range(len(rows))]


def start_rows(
    model: Eib, encoder: PromptTokenizer, prompts: Sequence[Prompt], caution: float
) -> list[Output]:
    """Read the hypotheses, and choose each one's draft."""
    t, _, keep_odds = model.read(prompts)
    drafts = [prompt.hypothesis for prompt in prompts]
    if keep_odds is not None:
        drafts = [
            words.kept_text(
                prompt.hypothesis,
                words.choose(odds[: len(prompt.sentences)], prompt.sentences, caution),
            )
            for prompt, odds in zip(prompts, keep_odds.tolist(), strict=True)
        ]
    return [
        Output(
            t=None if t is None else t[number],
            cursor=Cursor(draft, encoder.vocabulary),
            unread=prompt.tokens,
            room=min(
                model.context - len(prompt.tokens) + 1,
                prompt.hypothesis_length * 3 // 2 + _SPARE_TOKENS,
            ),
            departures_left=None if keep_odds is None else MAX_DEPARTURES,
            end=encoder.vocabulary.end,
        )
        for number, (prompt, draft) in enumerate(zip(prompts, encoder.tokens(drafts), strict=True))
    ]


def _write(
    model: Eib, rows: list[Output], guesses: list[tuple[list[int], list[Hint]]], max_guesses: int
) -> None:
    """The first pass reads the prompts and the drafts. Only a row that departs needs another."""
    device, prefix = model.device, None
    if t := [row.t for row in rows if row.t is not None]:
        prefix = model.bottleneck.prefix(torch.stack(t)).to(model.generator.dtype)
    past = backbone.prefix_cache(prefix)
    is_real = torch.ones(len(rows), 0, dtype=torch.bool, device=device)
    while True:
        inputs = [row.unread + guess for row, (guess, _) in zip(rows, guesses, strict=True)]
        tokens, is_new = Padded.of(inputs, device)
        places = torch.arange(tokens.shape[1], device=device)
        starts = torch.tensor([len(row.unread) - 1 for row in rows], device=device)[:, None]
        is_written = (places >= starts) & is_new
        hints = torch.tensor([hint for _, hints in guesses for hint in hints], device=device)
        mask = torch.cat([is_real, is_new], dim=1)
        states = model.write(tokens, hints, is_written, mask, past)
        right = _accept(rows, guesses, model.logits(states, hints))
        going = [
            n for n, row in enumerate(rows) if not row.finished and len(row.written) < row.room
        ]
        if not going:
            return
        # Wrong guesses stay in the cache, masked out like padding.
        is_right = places < starts + torch.tensor(right, device=device)[:, None]
        is_real = torch.cat([is_real, is_right], dim=1)
        if len(going) < len(rows):
            index = torch.tensor(going, device=device)
            past.batch_select_indices(index)
            rows, is_real = [rows[n] for n in going], is_real[index]
        count = max(2 + 3 * sum(right) // (2 * len(right)), _CHEAP_TOKENS // len(rows))
        guesses = [row.guess(min(count, max_guesses)) for row in rows]


def _accept(
    rows: list[Output], guesses: list[tuple[list[int], list[Hint]]], logits: Tensor
) -> list[int]:
    """Take each row's choices for as long as its guesses were right. Gives how many it took."""
    best, first, counts = logits.argmax(-1).tolist(), 0, []
    for row, (guess, hints) in zip(rows, guesses, strict=True):
        for place, hint in enumerate(hints):
            token = row.write(best[first + place], logits[first + place], hint)
            if guess[place : place + 1] != [token]:
                break
        counts.append(place + 1)
        first += len(hints)
    return counts
