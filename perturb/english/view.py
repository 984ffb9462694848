"""A sentence as the parser should see it, and the way back to the sentence as it is written."""

import re
from collections.abc import Sequence

from perturb.draft import Sentence
from perturb.text.edits import Edit
from perturb.text.markup import blanked, literals, mark_pairs
from perturb.wording import WRAP, ornaments

_MAY_DIFFER = re.compile(r"[^\w ,.;:!?'’\"“”()%=+-]|_|  |www\.|[¹²³⁴⁵⁶⁷⁸⁹⁰]")
_SHOWN = re.compile(r"[^\s\0]|\s(?:[\s\0]*\s)?")


class ParserView:
    """`text` has single spaces and no ornaments, and an X for each piece of code or formula."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.text = sentence, sentence.text
        #: Where in the draft each character of `text` starts and ends.
        self.starts: Sequence[int] = range(sentence.start, sentence.end)
        self.ends: Sequence[int] = range(sentence.start + 1, sentence.end + 1)
        if _MAY_DIFFER.search(sentence.text):
            shown = _shown(sentence.text)
            self.text = "".join(" " if len(sign[0].strip()) != 1 else sign[0] for sign in shown)
            self.starts = [sentence.start + sign.start() for sign in shown]
            self.ends = [sentence.start + sign.end() for sign in shown]

    def in_draft(self, edit: Edit) -> Edit:
        """An edit to `text` as one to the draft. Emphasis stays on the words that are left."""
        if edit.start == edit.end:
            return Edit.insert(at=self.ends[edit.start - 1], text=edit.after)
        base = self.sentence.start
        start, end = self.starts[edit.start] - base, self.ends[edit.end - 1] - base
        openers = closers = ""
        for (first, left), (right, last), is_emphasis in mark_pairs(self.sentence.text):
            if not is_emphasis:
                continue
            if not edit.after and start <= left and right <= end:  # Nothing is left of it.
                start, end = min(start, first), max(end, last)
            elif start <= first < end <= right:
                openers = self.sentence.text[first:left] + openers
            elif left <= start < last <= end:
                closers += self.sentence.text[right:last]
        if openers and not edit.after and self.text[edit.start] == " " == self.text[edit.end :][:1]:
            # Of "is **not true**", take the space after the word, and not the one before it.
            return self.in_draft(Edit.replace(start=edit.start + 1, end=edit.end + 1, text=""))
        return Edit.replace(start=base + start, end=base + end, text=openers + edit.after + closers)


def _shown(sentence: str) -> list[re.Match[str]]:
    found = literals(sentence)
    # A link's target, a tag and a calculation stand for no word.
    names = [(start, start + 1) for start, _ in found if sentence[start] not in "(<"]
    text = WRAP.sub(lambda wrap: " " * len(wrap[0]), sentence)
    text = blanked(blanked(text, found + ornaments(sentence), "\0"), names)
    return list(_SHOWN.finditer(text, *_inner(text)))


def _inner(text: str) -> tuple[int, int]:
    return len(text) - len(text.lstrip("\0 ")), len(text.rstrip("\0 "))
