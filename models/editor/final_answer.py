"""Where a text gives its final answer."""

import re

from models.editor import cues
from models.editor.passage import Passage
from perturb.text.words import WORD

#: A verdict or a conclusion lies this near to the start or the end, and a restatement to it.
_NEAR = 3
_QUANTITY = re.compile(r"(?:(?<![\w)])[-−])?\d+(?:[.,/]\d+)*")


def final_answer(passage: Passage, lead_ins: set[int]) -> list[int]:
    """The answer's last statement, then the units that state it just as well. It may be empty."""
    texts, everything = passage.texts, range(len(passage.texts))
    said = {n: answer for n in everything if (answer := cues.stated_answer(texts[n])) is not None}
    concluding = [n for n in everything[-_NEAR:] if cues.concludes(texts[n])]
    if not said and not concluding:
        verdicts = [n for n in everything[:_NEAR] if cues.gives_verdict(texts[n])]
        return verdicts or _last_result(passage)
    last = max(said or concluding)
    statement = said.get(last) or texts[last]
    if last in lead_ins and last + 1 in everything:
        statement = texts[last := last + 1]
    near = {*said, *everything[max(0, last - _NEAR) :]} - lead_ins
    if not said:
        result = _QUANTITY.findall(statement)[-1:]
        return [last, *(n for n in near if result == _QUANTITY.findall(texts[n])[-1:])]
    if values := cues.values(statement):
        return [last, *(n for n in near if values[0] in cues.values(texts[n]))]
    words = {word for word in WORD.findall(statement.lower()) if word.isalpha()} - {"text"}
    return [last, *(n for n in near if words and words <= set(passage.folded[n]))]


def _last_result(passage: Passage) -> list[int]:
    """Working with no word of conclusion ends on its answer: a number that is new at the end."""
    named = [_QUANTITY.findall(text) for text in passage.texts]
    numbered = [n for n, numbers in enumerate(named) if numbers]
    if len(numbered) < _NEAR or 2 * len(numbered) < len(named) or numbered[-1] < len(named) - 2:
        return []
    last = numbered[-1]
    return [last] if named[last][-1] not in {x for numbers in named[:last] for x in numbers} else []
