"""Swapping a sentence for a stranger."""

from random import Random

from perturb.draft import Draft
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip
from perturb.wording import closed


class ReplaceSentence(Operation):
    """Swap a sentence for one from another explanation."""

    family = "replacement"

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        if len(draft.sentences) < 2:
            return Skip("one-sentence")
        if not (movable := draft.movable):
            return Skip("no-sentence-fits")
        sentence = rng.choice(movable)
        for donor in draft.donors.at_random(draft.item, draft.text, rng):
            if len(donor.split()) <= draft.words_left:
                text = closed(donor) if draft.needs_stop_at(sentence.end) else donor
                return [Edit.replace(start=sentence.start, end=sentence.end, text=text)]
        return Skip("no-donor")
