"""Inserting sentences that are relevant but not needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

from perturb.draft import Draft
from perturb.operation import Operation, Proposal
from perturb.text.edits import Skip

DEFAULT_RETRIEVER = "sentence-transformers/all-MiniLM-L6-v2"
_SEARCHED = 200
_NEAREST = 5


@dataclass(frozen=True)
class Retrieve(Operation):
    """Insert one or two sentences of other explanations that resemble one of this one's."""

    family = "infilling"
    model: str = DEFAULT_RETRIEVER

    def propose_batch(self, drafts: Sequence[Draft], rngs: Sequence[Random]) -> list[Proposal]:
        from perturb.neural.retriever import load_retriever

        donors = drafts[0].donors
        if not donors.sentences:
            return [Skip("no-donor")] * len(drafts)
        numbers = [rng.randrange(len(d.sentences)) for d, rng in zip(drafts, rngs, strict=True)]
        queries = [d.sentences[number].text for d, number in zip(drafts, numbers, strict=True)]
        rankings = load_retriever(self.model).search(queries, donors, _SEARCHED)
        return [_insert(*row) for row in zip(drafts, numbers, rankings, rngs, strict=True)]


def _insert(draft: Draft, number: int, ranking: list[int], rng: Random) -> Proposal:
    room = draft.words_left - 1
    allowed = draft.donors.allowed(draft.item, draft.text, ranking)
    nearest = list(islice((donor for donor in allowed if len(donor.split()) <= room), _NEAREST))
    if not nearest:
        return Skip("no-donor")
    chosen = rng.sample(nearest, min(rng.randint(1, 2), len(nearest)))
    if len(" ".join(chosen).split()) > room:
        chosen.pop()
    # Beside the sentence that they resemble, on either side, or at the very end.
    sentence = draft.sentences[number]
    before = max((gap for gap in draft.gaps if gap <= sentence.start), default=0)
    after = min(gap for gap in draft.gaps if gap >= sentence.end)
    return [draft.add_sentences(chosen, at=rng.choice([before, after, after, draft.gaps[-1]]))]
