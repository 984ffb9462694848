"""Faults of form in real model output: an unfinished end, and lost capitals."""

import re
from random import Random

from perturb.draft import Draft
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip

_WORD = re.compile(r"\w+")
_WORD_END = re.compile(r"(?<=\w)\s")


class CutOff(Operation):
    """Stop in the middle of the last sentence, as a model does at its length limit."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        if len(draft.sentences) < 2:
            return Skip("one-sentence")
        last, end = draft.sentences[-1], len(draft.text.rstrip())
        if last.end != end:
            return Skip("ends-in-an-edit")
        cuts = [last.start + gap.start() for gap in _WORD_END.finditer(last.text)]
        cuts = [
            cut for cut in cuts if _WORD.search(draft.text, cut) and draft.is_untouched(cut, end)
        ]
        if not cuts:
            return Skip("nothing-to-cut")
        return [Edit.replace(start=rng.choice(cuts), end=end, text="")]


class Lowercase(Operation):
    """Lose the capitals: all of them, or only the first, as after a prompt's "because"."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        edits = [
            Edit.replace(start=word.start(), end=word.end(), text=lowered)
            for word in _WORD.finditer(draft.text)
            if (lowered := word[0].lower()) != word[0] and len(lowered) == len(word[0])
        ]
        if not edits:
            return Skip("no-capitals")
        return edits[:1] if edits[0].start == 0 and rng.random() < 0.4 else edits
