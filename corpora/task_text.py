"""What an explanation explains, in the sentences that the EIB authors use for it."""

import re
from dataclasses import dataclass
from typing import Self

from corpora.published.formats import as_sentence

LABELS = ("entailment", "neutral", "contradiction")

_ANSWER = "The answer is "
_PREMISE, _CLAIM = "Premise is ", " Hypothesis is "
_VERDICT = re.compile(rf"The label is ({'|'.join(LABELS)})\.?")


@dataclass(frozen=True, slots=True)
class Sample:
    task_input: str
    task_output: str
    #: `question` and `answer`, or `premise`, `hypothesis` and `label`.
    parts: dict[str, str]

    @classmethod
    def of_question(cls, question: str, answer: str) -> Self:
        question, answer = question.strip(), answer.strip()
        verdict = as_sentence(_ANSWER + answer) if answer else ""
        return cls(question, verdict, {"question": question, "answer": answer})

    @classmethod
    def of_inference(cls, premise: str, hypothesis: str, label: str) -> Self:
        parts = {"premise": premise.strip(), "hypothesis": hypothesis.strip(), "label": label}
        text = f"{_PREMISE}{as_sentence(premise)}{_CLAIM}{as_sentence(hypothesis)}"
        return cls(text, f"The label is {label}.", parts)

    @classmethod
    def of_task(cls, task_input: str, task_output: str) -> Self:
        """Sentences in the form of an inference are one. Any others are a question and answer."""
        text, output = task_input.strip(), task_output.strip()
        premise, has_claim, claim = text.removeprefix(_PREMISE).partition(_CLAIM)
        if has_claim and (verdict := _VERDICT.fullmatch(output)):
            return cls(text, output, {"premise": premise, "hypothesis": claim, "label": verdict[1]})
        answer = output.removeprefix(_ANSWER).removesuffix(".")
        return cls(text, output, {"question": text, "answer": answer})

    @property
    def is_inference(self) -> bool:
        return "premise" in self.parts

    @property
    def is_whole(self) -> bool:
        return all(self.parts.values())

    @property
    def text(self) -> str:
        return f"{self.task_input} {self.task_output}".strip()
