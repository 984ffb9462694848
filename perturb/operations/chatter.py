"""What a prompted model adds once it has given its reason."""

import re
from collections.abc import Sequence
from random import Random

from perturb.draft import Draft, closed
from perturb.operation import Operation, Proposal
from perturb.text.edits import Skip
from perturb.text.sentences import STOPS
from perturb.text.units import split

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
_TOPIC = re.compile(r"\b[a-z]{5,}\b")
_FIELD = re.compile(r"^(?:Sentence \d|Premise|Hypothesis|Update) is (?!true\.)")


class Echo(Operation):
    """Restate a sentence of the sample, its answer, or both."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        question = draft.item.task_input
        asked = [_FIELD.sub("", question[u.start : u.end]) for u in split(question) if u.is_prose]
        answer = draft.item.task_output.strip()
        choices = [[sentence] for sentence in asked]
        if answer:
            reason = _as_clause(rng.choice(draft.sentences).text)
            choices = choices[-2:] + [[*part, answer] for part in choices[-1:]]
            choices += [[answer], [f"{answer.rstrip(STOPS)} because {reason}"]]
        if not choices:
            return Skip("no-sample")
        at = 0 if rng.random() < 0.1 else draft.gaps[-1]
        return _add(draft, rng.choice(choices), at, rng)


class Loop(Operation):
    """Say a sentence again, one to three times, a little differently each time."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        sentence = draft.sentences[-1] if rng.random() < 0.6 else rng.choice(draft.sentences)
        words = sentence.text.rstrip(STOPS).split()
        if len(words) < 3:
            return Skip("too-short")
        copies = [_vary(words, rng) for _ in range(rng.choice([1, 1, 2, 3]))]
        return _add(draft, copies, draft.gaps[-1], rng)


class Ramble(Operation):
    """Drift off into chat, and into sentences on other subjects."""

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        topics = _TOPIC.findall(f"{draft.item.task_input} {draft.item.text}") or ["this", "that"]
        donors = draft.donors.at_random(draft.item, draft.text, rng)
        chat = [
            line.format(topic=rng.choice(topics), other=rng.choice(topics))
            for line in rng.sample(_CHAT, rng.randint(1, 2))
        ]
        if rng.random() < 0.4 and (donor := next(donors, None)):
            chat[-1] = donor
        return _add(draft, chat, draft.gaps[-1], rng)


def _vary(words: list[str], rng: Random) -> str:
    """A near copy: with a lead-in, without one stretch, or explaining itself by itself."""
    middle = rng.randrange(1, len(words) - 1)
    sentence = " ".join(words)
    match rng.randrange(3):
        case 0:
            return f"{sentence} because {_as_clause(' '.join(words[middle - 1 :]))}."
        case 1:
            sentence = " ".join(words[:middle] + words[min(middle + 2, len(words) - 1) :])
    lead = rng.choice(_LOOP_LEADS)
    return closed(lead + _as_clause(sentence) if lead else sentence)


def _as_clause(sentence: str) -> str:
    first = sentence.split()[0]
    keeps_capital = first == "I" or not first.istitle()
    return sentence if keeps_capital else sentence[0].lower() + sentence[1:]


def _add(draft: Draft, sentences: Sequence[str], at: int, rng: Random) -> Proposal:
    """Add the sentences that fit. At the text's end the last often breaks off."""
    fitting = list(sentences)
    while fitting and len(" ".join(fitting).split()) >= draft.words_left:
        fitting.pop()
    if not fitting:
        return Skip("too-many-words")
    words = fitting[-1].split()
    if at > 0 and len(words) > 3 and rng.random() < 0.4:
        fitting[-1] = " ".join(words[: rng.randrange(2, len(words))]) + rng.choice([".", ""])
    return [draft.add_sentences(fitting, at=at)]
