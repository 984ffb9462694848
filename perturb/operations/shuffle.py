"""Reordering sentences."""

from random import Random

from perturb.draft import Draft
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip
from perturb.text.identity import match_key
from perturb.text.sentences import ends_with_stop


class Shuffle(Operation):
    """Put the sentences in another order. The space between them stays where it is."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        slots = [sentence for sentence in draft.sentences if match_key(sentence.text)]
        keys = [match_key(sentence.text) for sentence in slots]
        if len(slots) < 2:
            return Skip("one-sentence")
        # A sentence with no final stop would run into the next, so it can only end a line.
        line_ends = [n for n, slot in enumerate(slots) if not draft.needs_stop_at(slot.end)]
        open_ended = [n for n in line_ends if not ends_with_stop(slots[n].text)]
        others = sorted(set(range(len(slots))) - set(open_ended))
        for _ in range(40):
            placed = dict(zip(rng.sample(line_ends, len(open_ended)), open_ended, strict=True))
            rest = iter(rng.sample(others, len(others)))
            order = [placed[n] if n in placed else next(rest) for n in range(len(slots))]
            if [keys[n] for n in order] != keys:
                return [
                    Edit.replace(start=slot.start, end=slot.end, text=slots[n].text)
                    for slot, n in zip(slots, order, strict=True)
                    if slots[n].text != slot.text
                ]
        return Skip("no-other-order")
