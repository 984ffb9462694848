"""BottleSum's extractive search (West et al. 2019), with the sample as the text to predict."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mixexpl.terminal import progress_bars
from models.baselines.likelihood import Likelihood
from models.baselines.settings import LANGUAGE_MODEL
from models.common.memory import clear_when_out_of_memory
from models.common.pretrained import CHARACTERS_A_TOKEN
from models.common.refinable import Hypotheses, refinable
from models.eib.pairs import sample_text
from models.refined import Refined

#: The search's time grows with the cube of a hypothesis's words and signs.
MAX_WORDS = 100
#: For a hypothesis, and for a sample.
MAX_TOKENS = 256
#: The most neighbouring words that one step deletes.
_SPAN = 3
#: A word with its inner hyphens and apostrophes, a number, or any other sign; and its space.
_WORD = re.compile(r"(\s*)(\w+(?:(?:['’-]|(?<=\d)[.,](?=\d))\w+)*|\S)")


class _Candidate(NamedTuple):
    #: log p of the sample after it.
    relevance: float
    #: Its own log p.
    fluency: float
    #: Each with the space before it.
    words: tuple[str, ...]


class BottleSum:
    """Deletes words while a language model finds the rest likelier, with no training."""

    def __init__(self, language_model: str = LANGUAGE_MODEL) -> None:
        self._likelihood = Likelihood(language_model)

    def many(
        self,
        hypotheses: Hypotheses,
        task_inputs: Iterable[str] | None = None,
        task_outputs: Iterable[str] | None = None,
        *,
        progress: bool = False,
    ) -> list[Refined]:
        """The results are in the order of `hypotheses`, and no row depends on another."""
        texts, *sides = refinable(hypotheses, task_inputs, task_outputs)
        rows = list(zip(texts, map(sample_text, *sides), strict=True))
        with progress_bars(show=progress) as bars, clear_when_out_of_memory("a smaller model"):
            different = bars.track(dict.fromkeys(rows), description="BottleSum")
            results = {row: self._refine(*row) for row in different}
        return [results[row] for row in rows]

    def _refine(self, hypothesis: str, sample: str) -> Refined:
        if not hypothesis.strip() or not sample:
            return Refined(hypothesis, "empty")
        if max(len(hypothesis), len(sample)) > CHARACTERS_A_TOKEN * MAX_TOKENS:
            return Refined(hypothesis, "too-long")
        words = tuple(" " * bool(space) + word for space, word in _WORD.findall(hypothesis.strip()))
        own, following = self._likelihood.tokens([_text(words), f" {sample}"])
        if (
            len(words) > MAX_WORDS
            or max(len(own), len(following)) > MAX_TOKENS
            or len(own) + len(following) + _SPAN >= self._likelihood.context
        ):
            return Refined(hypothesis, "too-long")
        best = self._search(words, following)
        if len(best) == len(words):
            return Refined(hypothesis, "unchanged")
        return Refined(_text(best), "refined")

    def _search(self, words: tuple[str, ...], sample: list[int]) -> tuple[str, ...]:
        """Shorten the most relevant candidate of each length. Gives the most relevant of all."""
        by_length: dict[int, list[_Candidate]] = defaultdict(list)
        by_length[len(words)] = self._likelier([words], -float("inf"), sample)
        best = []
        for length in range(len(words), 0, -1):
            if length in by_length:
                best.append(parent := max(by_length.pop(length)))
                for child in self._likelier(list(_deletions(parent.words)), parent.fluency, sample):
                    by_length[len(child.words)].append(child)
        return max(best).words

    def _likelier(
        self, texts: list[tuple[str, ...]], bar: float, sample: list[int]
    ) -> list[_Candidate]:
        """Those whose log p is above the bar. Only they are worth reading the sample after."""
        tokens = self._likelihood.tokens([_text(words) for words in texts])
        fluency = self._likelihood(tokens)
        passed = [number for number, score in enumerate(fluency) if score > bar]
        relevance = self._likelihood([tokens[number] for number in passed], sample)
        return [
            _Candidate(score, fluency[number], texts[number])
            for number, score in zip(passed, relevance, strict=True)
        ]


def _deletions(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Each way to delete a few neighbours that leaves a letter or a digit."""
    for start in range(len(words)):
        for end in range(start + 1, min(start + _SPAN, len(words)) + 1):
            tail = words[end:]
            if tail and tail[0][0].isalnum():  # It followed a sign, such as a bracket.
                tail = (f" {tail[0]}", *tail[1:])
            if any(word[-1].isalnum() for word in words[:start] + tail):
                yield words[:start] + tail


def _text(words: Sequence[str]) -> str:
    """With a capital, so that losing the first word costs no more than losing another."""
    text = "".join(words).lstrip()
    return text[:1].upper() + text[1:]
