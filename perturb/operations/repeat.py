"""Saying things twice."""

from random import Random

from perturb.draft import Draft
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip
from perturb.text.words import is_unspaced, is_wordy
from perturb.wording import one_line, spoken_words

#: A phrase with one of these would bring half a pair of marks, or a line break.
_MARKS = frozenset('*_~`"“”‘«»「」()（）[]{}\r\n')


class RepeatNgram(Operation):
    """Repeat one to four words of a sentence."""

    family = "repetition"

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        for sentence in rng.sample(draft.sentences, len(draft.sentences)):
            words = spoken_words(sentence.text)
            for length in range(min(rng.randint(1, 4), len(words)), 0, -1):
                firsts = range(len(words) - length + 1)
                for first in rng.sample(firsts, len(firsts)):
                    start = sentence.start + words[first][0]
                    end = sentence.start + words[first + length - 1][1]
                    phrase = draft.text[start:end]
                    if _is_phrase(phrase, length) and draft.may_edit(start, end):
                        space = "" if is_unspaced(phrase[-1]) else " "
                        return [Edit.insert(at=end, text=space + phrase)]
        return Skip("no-words")


def _is_phrase(text: str, words: int) -> bool:
    is_unmarked = _MARKS.isdisjoint(text) and " '" not in text and "' " not in text
    return is_unmarked and is_wordy(text) and len(text.split()) <= words


class RepeatSentence(Operation):
    """Say a sentence again, at once or further on."""

    family = "repetition"

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        choices = [
            sentence
            for sentence in draft.movable
            if is_wordy(sentence.text) and len(sentence.text.split()) < draft.words_left
        ]
        if not choices:
            return Skip("no-sentence-fits")
        sentence = rng.choice(choices)
        later = [gap for gap in draft.gaps if gap >= sentence.end]
        at = later[0] if rng.random() < 0.5 else rng.choice(later)
        return [draft.add_sentences([one_line(sentence.text)], at=at)]
