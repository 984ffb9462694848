"""What a prompted model adds once it has given its reason."""

import re
from collections.abc import Sequence
from random import Random

from perturb.draft import Draft
from perturb.layout import layout_of
from perturb.operation import Operation, Proposal
from perturb.text.edits import Skip
from perturb.text.markup import masked
from perturb.text.words import WORD
from perturb.wording import as_clause, closed, one_line, pieces, unadorned

# Model-written, in the manner of the forum posts and quiz pages that base models drift into.
_CHAT = (
    "I'm not sure if that is what you mean, but I hope it helps.",
    "I think you are confusing two different things.",
    "I don't know much about {topic}, to be honest.",
    "I have never thought about {topic} before.",
    "I think the question is really about {topic}.",
    "I'm not sure what you mean by {topic}.",
    "What is the difference between {topic} and {other}?",
    "What is the best way to learn about {topic}?",
    "What do you think about {topic}?",
    "How do you know if it is {topic} or {other}?",
    "Why is {topic} so important?",
    "The same is true of {topic}.",
    "If you want to know more about {topic}, you can look it up.",
    "You can read more about {topic} here.",
    "This is a very good question.",
    "This is a very important thing to remember.",
    "Thanks for the reply!",
    "Let me know if you have any other questions.",
    "I agree with that answer.",
    "That's just my opinion, though.",
    "Edit: I was wrong about {topic}.",
    "Question: What is {topic}?",
)
_LOOP_LEADS = ("", "", "So ", "And ", "I think ", "That is because ", "In other words, ", "Also, ")
_FIELD = re.compile(r"^(?:Sentence \d|Premise|Hypothesis|Update) is (?!true\.)")


class Echo(Operation):
    """Restate a sentence of the sample, its answer, or both."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        choices = [[_FIELD.sub("", sentence)] for sentence in _prose_of(draft.item.task_input)]
        if answer := " ".join(_prose_of(draft.item.task_output)):
            choices = choices[-2:] + [[*part, answer] for part in choices[-1:]] + [[answer]]
            if movable := draft.movable:
                reason = as_clause(unadorned(rng.choice(movable).text))
                choices.append([closed(f"{unadorned(answer)} because {reason}")])
        if not choices:
            return Skip("no-sample")
        return _add(draft, rng.choice(choices), rng, at_start=rng.random() < 0.1)


class Loop(Operation):
    """Say a sentence again, one to three times, a little differently each time."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        choices = [words for s in draft.movable if len(words := pieces(unadorned(s.text))) > 2]
        if not choices:
            return Skip("too-short")
        words = choices[-1] if rng.random() < 0.6 else rng.choice(choices)
        copies = [_vary(words, rng) for _ in range(rng.choice([1, 1, 2, 3]))]
        return _add(draft, copies, rng)


class Ramble(Operation):
    """Drift off into chat, and into sentences on other subjects."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        words = WORD.findall(f"{masked(' '.join(_prose_of(draft.item.task_input)))} {draft.prose}")
        topics = [word for word in words if len(word) > 4 and word.isalpha() and word.islower()]
        topics = topics or ["this", "that"]
        donors = draft.donors.at_random(draft.item, draft.text, rng)
        chat = [
            line.format(topic=rng.choice(topics), other=rng.choice(topics))
            for line in rng.sample(_CHAT, rng.randint(1, 2))
        ]
        if rng.random() < 0.4 and (donor := next(donors, None)):
            chat[-1] = donor
        return _add(draft, chat, rng)


def _vary(words: list[str], rng: Random) -> str:
    """A near copy: with a lead-in, without one stretch, or explaining itself by itself."""
    middle = rng.randrange(1, len(words) - 1)
    sentence = " ".join(words)
    match rng.randrange(3):
        case 0:
            return f"{sentence} because {as_clause(' '.join(words[middle - 1 :]))}."
        case 1:
            sentence = " ".join(words[:middle] + words[min(middle + 2, len(words) - 1) :])
    lead = rng.choice(_LOOP_LEADS)
    return closed(lead + as_clause(sentence) if lead else sentence)


def _prose_of(text: str) -> list[str]:
    slots = layout_of(text).slots
    return [one_line(text[slot.start : slot.end]) for slot in slots if slot.is_movable]


def _add(
    draft: Draft, sentences: Sequence[str], rng: Random, *, at_start: bool = False
) -> Proposal:
    """Add the sentences that fit. At the text's end the last often breaks off."""
    fitting = list(sentences)
    while fitting and len(" ".join(fitting).split()) >= draft.words_left:
        fitting.pop()
    if not fitting:
        return Skip("too-many-words")
    if at_start:
        return [draft.prepend(fitting)]
    words = pieces(fitting[-1])
    if len(words) > 3 and rng.random() < 0.4:
        fitting[-1] = " ".join(words[: rng.randrange(2, len(words))]) + rng.choice([".", ""])
    return [draft.append(fitting)]
