"""Templates and examples, and the requests that they make of a sample."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from corpora.errors import DataError
from corpora.samples import Samples
from corpora.task_text import Sample
from mixexpl.errors import SettingsError
from models.explain.settings import Prompting
from perturb.text.identity import digest

#: How the paper's two prompts end (its Table 12).
ENDINGS = {"because": " because", "why": ". Why?"}
#: It parts the examples of a plain prompt, and so ends a reply that follows examples.
EXAMPLE_END = "\n\n"

_LABELS = {"entailment": "an entailment", "neutral": "neutral", "contradiction": "a contradiction"}
_FIELD = re.compile(r"\{(\{\w+\})\}|\{(\w+)\}")
_CAPITALISED = re.compile(r"(?!I\b)[A-Z](?=[a-z'’]*\b)")
#: The chat template may have opened the block, and a limit on tokens may leave it open.
_THOUGHTS = re.compile(
    r"^[ \t]*+<(think(?:ing)?)>.*?(?:</\1>|\Z)\s*|\A(?:(?!<think).)*?(?<!`)</think(?:ing)?>\s*",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True, kw_only=True)
class Request:
    prompt: str
    #: Prompts, each with its explanation.
    examples: tuple[tuple[str, str], ...] = ()
    #: None for greedy decoding.
    seed: int | None = None

    @cached_property
    def key(self) -> str:
        return digest([self.prompt, self.examples, self.seed])

    def plain(self) -> str:
        return EXAMPLE_END.join([*map(" ".join, self.examples), self.prompt])

    def messages(self) -> list[dict[str, str]]:
        turns = [*(text for example in self.examples for text in example), self.prompt]
        return [
            {"role": "assistant" if number % 2 else "user", "content": text}
            for number, text in enumerate(turns)
        ]

    def candidate(self, reply: str, *, chat: bool) -> str:
        """A reply without a model's thoughts, or the examples that it goes on to make up."""
        reply = _THOUGHTS.sub("", reply.encode(errors="replace").decode()).strip()
        return reply.partition(EXAMPLE_END)[0].strip() if self.examples and not chat else reply


#: Takes replies by their request's key, as soon as they exist.
Keep = Callable[[Mapping[str, str]], None]


@dataclass(frozen=True)
class Reply:
    text: str
    #: Whether an endpoint says that it stopped at the limit on tokens.
    is_cut_off: bool = False


def requests_by_row(
    rows: Samples, prompting: Prompting, examples: Samples | None
) -> list[list[Request]]:
    """Each row's requests. They depend on the row's own text, and not on its place."""
    prompts = [_prompts(template, rows) for template in prompting.templates]
    shown = _shown(examples, prompting) if examples else []
    requests: list[list[Request]] = []
    for row, sample in enumerate(rows.samples):
        # An example never gives away the explanation of the sample itself.
        others = [pairs for text, pairs in shown if text != sample.text][: prompting.shots]
        requests.append([])
        for number in range(prompting.candidates if sample.is_whole else 0):
            turn, template = divmod(number, len(prompts))
            prompt = prompts[template][row]
            seed = int(digest([prompting.seed, prompt, number]), 16) % 2**31 if turn else None
            pairs = tuple(other[template] for other in others)
            requests[row].append(Request(prompt=prompt, examples=pairs, seed=seed))
    return requests


def paper_prompt(sample: Sample, ending: str) -> str:
    parts = sample.parts
    if not sample.is_inference:
        return (
            f"Let's explain question and answer. Question is {_lowered(parts['question'])} "
            f"Answer is {parts['answer'].removesuffix('.')}{ending}"
        )
    premise, claim = (_lowered(parts[name]).removesuffix(".") for name in ("premise", "hypothesis"))
    return (
        f"Let's explain a natural language inference. Premise is {premise}. "
        f"It is {_LABELS.get(parts['label'])} to say {claim}{ending}"
    )


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:] if _CAPITALISED.match(text) else text


def _prompts(template: str, rows: Samples) -> list[str]:
    if template in ENDINGS:
        return [paper_prompt(sample, ENDINGS[template]) for sample in rows.samples]
    fields = {name: _field(name, rows) for _, name in _FIELD.findall(template) if name}
    if not fields:
        raise SettingsError(
            f"The template {template!r} has no field, such as {{task_input}}, "
            f"and is neither {' nor '.join(ENDINGS)}."
        )
    return [_filled(template, fields, row) for row in range(len(rows))]


def _filled(template: str, fields: Mapping[str, Sequence[str]], row: int) -> str:
    """In one pass, so that braces in a row's text stay text."""
    return _FIELD.sub(lambda match: match[1] or fields[match[2]][row], template)


def _field(name: str, rows: Samples) -> list[str]:
    if name in ("task_input", "task_output"):
        return [getattr(sample, name) for sample in rows.samples]
    if all(name in sample.parts for sample in rows.samples):
        return [sample.parts[name] for sample in rows.samples]
    if column := rows.table.find(name):
        return rows.table.text(column)
    known = dict.fromkeys(
        ["task_input", "task_output", *rows.samples[0].parts, *rows.table.columns]
    )
    raise SettingsError(
        f"The template has the field {{{name}}}, and {rows.table.name} offers {', '.join(known)}. "
        f"For the braces themselves, write {{{{{name}}}}}."
    )


def _shown(examples: Samples, prompting: Prompting) -> list[tuple[str, list[tuple[str, str]]]]:
    """The first examples and a spare: each one's sample, and its two turns under each template."""
    prompts = [_prompts(template, examples) for template in prompting.templates]
    shown = []
    for row, sample in enumerate(examples.samples[: prompting.shots + 1]):
        gold = " ".join(examples.explanation[row].split()) if examples.explanation else ""
        if gold and sample.is_whole:
            shown.append((sample.text, [(texts[row], gold) for texts in prompts]))
        elif row < prompting.shots:
            raise DataError(
                f"{examples.table.where(row)}: an example needs a whole sample, "
                "and its explanation in the column 'explanation'."
            )
    return shown
