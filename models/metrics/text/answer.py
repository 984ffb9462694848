"""A text's final answer, and whether another text still gives it."""

import re
from typing import NamedTuple

from models.metrics.text.ngrams import plain_words

_STATEMENT = re.compile(
    r"\\boxed\{(?P<boxed>(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}){1,200}+)\}"
    r"|\banswer\**(?: is\b|:)[\s:*]*+(?=(?P<said>.{1,200}))",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.,;!?](?![\w}])| (?:because|since|as|which)\b")
_COMMAND = re.compile(r"\\[A-Za-z]+")
_OPTION = re.compile(r"\W*([A-J])(?:[).:]|\W*$)")
_WITHIN_NUMBER = re.compile(r"(?<=\d)(?:(?P<point>\.)(?=\d)|(?:,|\{,\}|\\,)(?=\d{3}))")


class Answer(NamedTuple):
    #: Of an option, such as the B of "(B) wood"; or blank.
    letter: str
    words: str

    def is_in(self, text: str) -> bool:
        letter = rf"(?<![\w'’])(?![AI] [a-z]){self.letter}(?![\w'’])"  # Not "A dog" or "I am".
        return bool(self.letter and re.search(letter, text)) or bool(
            self.words and f" {self.words} " in f" {_spoken(text)} "
        )


def final_answer(text: str, task_output: str) -> Answer | None:
    """The last that the text boxes or calls its answer; else the task's, if the text gives it."""
    answer = _last_stated(text) or _last_stated(task_output) or _answer(task_output)
    return answer if answer.is_in(text) else None


def _last_stated(text: str) -> Answer | None:
    for match in reversed([*_STATEMENT.finditer(text)]):
        if any(answer := _answer(match["boxed"] or match["said"])):
            return answer
    return None


def _answer(phrase: str) -> Answer:
    phrase = _COMMAND.sub(" ", phrase)
    option = _OPTION.match(phrase)
    rest = phrase[option.end() :] if option else phrase
    return Answer(option[1] if option else "", _spoken(_CLAUSE_END.split(rest, maxsplit=1)[0]))


def _spoken(text: str) -> str:
    """Its words, with a number as one: 1,000 is 1000, and 2.5 holds no 5."""
    whole = _WITHIN_NUMBER.sub(lambda sign: "point" if sign["point"] else "", text)
    return " ".join(plain_words(_COMMAND.sub(" ", whole)))
