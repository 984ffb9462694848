"""Reordering sentences."""

from collections import defaultdict
from random import Random

from perturb.draft import Draft, Sentence
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip
from perturb.text.identity import match_key
from perturb.text.sentences import ends_with_stop


class Shuffle(Operation):
    """Put the sentences in another order, each within its own list, or within the running text.

    Blocks, headings, lead-ins, list marks and the space between sentences stay where they are.
    """

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        if len(draft.sentences) < 2:
            return Skip("one-sentence")
        keys = {sentence: match_key(sentence.text) for sentence in draft.movable}
        groups = defaultdict(list)
        for sentence, key in keys.items():
            if key:
                groups[sentence.group].append(sentence)
        for _ in range(40):
            moves = [move for slots in groups.values() for move in _moves(draft, slots, rng)]
            is_new = any(keys[slot] != keys[sentence] for slot, sentence in moves)
            if is_new and not any(_joins_number(draft, *move) for move in moves):
                return [
                    Edit.replace(start=slot.start, end=slot.end, text=sentence.text)
                    for slot, sentence in moves
                    if sentence.text != slot.text
                ]
        return Skip("no-other-order")


def _joins_number(draft: Draft, slot: Sentence, sentence: Sentence) -> bool:
    """Behind a stop with no space after it, a number would read as a decimal."""
    return sentence.text[0].isdigit() and draft.text.endswith(".", 0, slot.start)


def _moves(draft: Draft, slots: list[Sentence], rng: Random) -> list[tuple[Sentence, Sentence]]:
    """Each slot, and the sentence that goes there."""
    # A sentence with no final stop would run into the next, so it can only end a line.
    line_ends = [slot for slot in slots if not draft.needs_stop_at(slot.end)]
    open_ended = [slot for slot in line_ends if not ends_with_stop(slot.text)]
    placed = dict(zip(rng.sample(line_ends, len(open_ended)), open_ended, strict=True))
    taken = set(open_ended)
    others = [slot for slot in slots if slot not in taken]
    rest = iter(rng.sample(others, len(others)))
    return [(slot, placed.get(slot) or next(rest)) for slot in slots]
