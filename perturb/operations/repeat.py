"""Saying things twice."""

import re
from random import Random

from perturb.draft import Draft
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip

# A word without the punctuation around it: "don't", "5.7", "well-known", "$40", "U.S.".
_WORD = re.compile(r"(?<!\S)[\"'“‘(\[]*((?:\w\.){2,}|[$€£]?\w(?:\S*[\w%])?)")


class RepeatNgram(Operation):
    """Repeat one to four words of a sentence."""

    family = "repetition"

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        for sentence in rng.sample(draft.sentences, len(draft.sentences)):
            words = [word.span(1) for word in _WORD.finditer(sentence.text)]
            length = min(rng.randint(1, 4), len(words))
            firsts = range(len(words) - length + 1) if words else range(0)
            for first in rng.sample(firsts, len(firsts)):
                start = sentence.start + words[first][0]
                end = sentence.start + words[first + length - 1][1]
                phrase = draft.text[start:end]
                if len(phrase.split()) == length and draft.is_untouched(start, end):
                    return [Edit.insert(at=end, text=" " + phrase)]
        return Skip("no-words")


class RepeatSentence(Operation):
    """Say a sentence again, at once or further on."""

    family = "repetition"

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        choices = [
            sentence
            for sentence in draft.sentences
            if any(map(str.isalnum, sentence.text))
            and len(sentence.text.split()) < draft.words_left
        ]
        if not choices:
            return Skip("no-sentence-fits")
        sentence = rng.choice(choices)
        later = [gap for gap in draft.gaps if gap >= sentence.end]
        at = later[0] if rng.random() < 0.5 else rng.choice(later)
        return [draft.add_sentences([sentence.text], at=at)]
