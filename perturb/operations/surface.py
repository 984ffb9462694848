"""Faults of form in real model output: an unfinished end, and lost capitals."""

from random import Random

from perturb.draft import Draft
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip
from perturb.text.markup import blanked
from perturb.text.words import WORD, is_unspaced, is_wordy
from perturb.wording import enclosed, spoken_words


class CutOff(Operation):
    """Stop in the middle of the last sentence, as a model does at its length limit."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        if len(draft.sentences) < 2:
            return Skip("one-sentence")
        last, end = draft.sentences[-1], len(draft.text.rstrip())
        if last.end != end:
            return Skip(
                "ends-in-a-block" if draft.is_untouched(last.end, end) else "ends-in-an-edit"
            )
        plain = blanked(last.text, enclosed(last.text))
        cuts = [
            last.start + cut
            for _, cut in spoken_words(plain)[:-1]
            if plain[cut].isspace() or is_unspaced(plain[cut])
        ]
        cuts = [cut for cut in cuts if draft.is_untouched(cut, end)]
        if not cuts:
            return Skip("nothing-to-cut")
        return [Edit.replace(start=rng.choice(cuts), end=end, text="")]


class Lowercase(Operation):
    """Lose the capitals of the prose: all, or only the first, as after a prompt's "because"."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        edits = [
            Edit.replace(start=word.start(), end=word.end(), text=lowered)
            for word in WORD.finditer(blanked(draft.text, draft.structure.fixed, " "))
            if (lowered := word[0].lower()) != word[0]
            and len(lowered) == len(word[0])
            and is_wordy(lowered)
        ]
        if not edits:
            return Skip("no-capitals")
        opens = not is_wordy(draft.text[: edits[0].start])
        return edits[:1] if opens and rng.random() < 0.4 else edits
