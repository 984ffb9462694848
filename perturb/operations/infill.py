"""Padding a sentence with a language model's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from perturb.draft import Draft
from perturb.english.dictionary import is_english
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip
from perturb.text.identity import match_key
from perturb.text.markup import Bounds
from perturb.text.sentences import ends_with_stop
from perturb.wording import closed, spoken_words

DEFAULT_INFILLER = "facebook/bart-base"
_ATTEMPTS = 3
_WINDOW_CHARACTERS = 400
_MARKUP = re.compile(r"\*\*|`|^#+ ", re.MULTILINE)
# Words and plain punctuation, with nothing of markup, links or the model's own tokens.
_CLEAN = re.compile(r"(?:[^\W_]|[ ,.;:'’%$!?-])+")
_JUNK = re.compile(
    r"\w[.,;:!?][^\W\d]|[.,;:!?-] ?[.,;:!?-]|\b(?:advertis|https?|www|photo|getty)", re.I
)


@dataclass(frozen=True)
class Infill(Operation):
    """Open a blank at a sentence's start, middle or end, and let a model fill it."""

    family = "infilling"
    model: str = DEFAULT_INFILLER

    def propose_batch(self, drafts: Sequence[Draft], rngs: Sequence[Random]) -> list[Proposal]:
        from perturb.neural.infiller import Blank, load_infiller

        english = [is_english(draft.prose) for draft in drafts]
        proposals: list[Proposal] = [Skip("no-fill" if ok else "not-english") for ok in english]
        waiting = [row for row, ok in enumerate(english) if ok]
        for _ in range(_ATTEMPTS):
            places = {
                row: place
                for row in waiting
                if (place := _open(drafts[row], rngs[row])) is not None
            }
            blanks = [Blank(*_context(drafts[row], at), rngs[row]) for row, at in places.items()]
            fills = load_infiller(self.model).fill(blanks) if blanks else []
            for (row, at), fill in zip(places.items(), fills, strict=True):
                if edit := _splice(drafts[row], at, fill):
                    proposals[row] = [edit]
            waiting = [row for row in waiting if isinstance(proposals[row], Skip)]
        return proposals


def _open(draft: Draft, rng: Random) -> int | None:
    """An offset at the start of a sentence, or at the end of one of its words."""
    wordy = [s for s in draft.sentences if sum(word.isalpha() for word in s.text.split()) >= 2]
    if not wordy:
        return None
    sentence = rng.choice(wordy)
    words = [(sentence.start + a, sentence.start + b) for a, b in spoken_words(sentence.text)]
    if not words:
        return None
    start, end = sentence.start, words[-1][1]
    middle = rng.choice(_joints(draft.text, words) or [end])
    [at] = rng.choices([start, middle, end], weights=[1, 2, 2])
    if at == start:
        fits = sentence.is_movable and draft.structure.is_free(at, at + 1)
    else:
        fits = (draft.text[at - 1].isalnum() or at != end) and draft.structure.is_free(at - 1, at)
    # Not even beside an edit: a fill between "is" and "not" could undo the negation.
    return at if fits and draft.is_untouched(at - 1, at + 1) else None


def _joints(text: str, words: list[Bounds]) -> list[int]:
    """The gaps between two words that don't split a name or a formula."""
    return [
        end + (text[end] == ",")
        for (start, end), (following, last) in pairwise(words)
        if text[end:following].removeprefix(",").isspace()
        and (text[start:end] + text[following:last]).isalpha()
        and text[following:last].islower()
    ]


def _context(draft: Draft, at: int) -> tuple[str, str]:
    """The text on each side of the blank, with single spaces and no bold or heading marks."""
    left = " ".join(_MARKUP.sub("", draft.text[max(0, at - _WINDOW_CHARACTERS) : at]).split())
    if left and _opens(draft, at):
        left = closed(left)  # Else the model goes on with a heading, or the line before.
    right = _MARKUP.sub("", draft.text[at : at + _WINDOW_CHARACTERS])
    ends_line = not right.strip() or not draft.needs_stop_at(at)
    lead = ". " if ends_line else " " if right[0].isspace() or _opens(draft, at) else ""
    return left, (lead + " ".join(right.split())).rstrip()


def _opens(draft: Draft, at: int) -> bool:
    return any(sentence.start == at for sentence in draft.sentences)


def _splice(draft: Draft, at: int, fill: str) -> Edit | None:
    """The insertion, if the fill adds words that are clean and new."""
    words = fill.split()
    before, after = draft.text[max(0, at - 80) : at], draft.text[at : at + 80]
    said = match_key(re.sub(r"^,? (?:and|or) | (?:and|or)$", "", fill))
    stutters = match_key(before).endswith(said) or match_key(after).startswith(said)
    if not any(word.isalpha() and len(word) > 1 for word in re.split(r"[ ,.:]", fill)):
        return None
    if not _CLEAN.fullmatch(fill) or _JUNK.search(before[-1:] + fill) or stutters:
        return None
    if len(words) > draft.words_left:
        return None
    if _opens(draft, at):
        # The sentence keeps its capital, so only a sentence or a heading may come before it.
        closes = ends_with_stop(fill) or fill.endswith(":")
        fits = closes and len(words) > 2 if after.lstrip('*_"“(')[:1].isupper() else True
        return (
            Edit.insert(at=at, text=fill.strip() + " ") if fits and words[0][0].isalnum() else None
        )
    ends_well = fill[-1].isalnum() or (fill[-1] == "," and after[:1] == " ")
    attaches = (
        fill.startswith((" ", ", ")) and not any(stop in fill for stop in "!?") and ". " not in fill
    )
    return Edit.insert(at=at, text=fill) if attaches and ends_well else None
