"""What today's chat models put around an answer. All the wording here is model-written."""

import re
from collections.abc import Sequence
from random import Random

from perturb.draft import Draft
from perturb.english.dictionary import is_english
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip
from perturb.text.sentences import OPENERS
from perturb.wording import as_clause, closed, pieces, unadorned

# Each "{a|b}" is a choice. None of these says yes or no, or anything else that an answer needs.
_OPENERS = (
    "{Great|Good|Excellent|Interesting|Fair|Fun} question{!|.|! 😊}",
    "{That's|What|This is} a {great|really good|thoughtful|fascinating|classic} question{!|.}",
    "{Sure|Certainly|Sure thing|Got it|Alright|Okay}{!|.}",
    "{Sure|Certainly|Of course}, I {can|can certainly|would be glad to} help with that{!|.}",
    "{Happy|Glad|I'd be happy|I'm more than happy} to {help|explain|clear this up}{!|.|! 🙌}",
    "Thanks for {asking|the question|reaching out|bringing this up}{!|.}",
    "{I'm glad|So glad} you asked{!|.| about this.}",
    "{Ah|Ooh|Oh}, {a classic|good one|I love this one|this is a fun one}{!|.|! ✨}",
    "This {comes up|trips people up|causes confusion} {a lot|all the time|surprisingly often}.",
    "You're {not alone in|far from the only one} {wondering|asking} about this.",
    "I {completely |totally |}{understand|can see} why this {is|can be|might seem} confusing.",
    "{Hi|Hello|Hey} there{!|! 👋|, and thanks for your question.}",
    "You've {raised|touched on|hit on} {an important|an interesting|a subtle} point{.| here.}",
    "{No worries|Don't worry}, {I've got you covered|we can sort this out together}{!|.}",
)
_ANNOUNCEMENTS = (
    "Let's {break|narrow} {it|this} down{| step by step| together}{.|:}",
    "Let's {work|walk|think|go} through {it|this|the problem}{| carefully| step by step}{.|:}",
    "Let's {dive in|take a closer look|unpack this|get started|look at the details}{.|!|:}",
    "Let me {explain|walk you through it|lay out the reasoning|go over the key points}{.|:}",
    "Here's {why|how it works|what's going on|the reasoning|what you need to know}{.|:}",
    "{Here is|Here's} a {quick|brief|clear|simple|detailed} {breakdown|explanation|overview}{.|:}",
    "To {answer this|figure this out|see why}, {let's|we need to} {look at|consider} "
    "{the facts|what we know|the information given|each part in turn}{.|:}",
    "{I'll|I will} {explain the reasoning|go through the main points|take this one step at a time}"
    "{.| below.}",
    "There are {a few|several|a couple of} {things|points|factors} to {consider|keep in mind}{.|:}",
    "{Below is|The following is} {an explanation|a short overview|a summary of the main ideas}.",
    "{First|To start|Before answering}, {let's|it helps to} {understand|review} "
    "{the basics|what is being asked|the context}.",
    "We can {approach|tackle|reason about} this {as follows:|in a few steps.|systematically.}",
)
_SUMMARY_LEADS = (
    "In {short|summary|conclusion|a nutshell|essence|other words},",
    "To {sum up|summarize|recap|put it simply|wrap up},",
    "{Overall|Ultimately|All in all|Simply put|So, in short|At the end of the day},",
    "The {key takeaway|bottom line|main point|thing to remember} is that",
)
_SUMMARY_LABELS = (
    "{In short|Summary|Bottom line|Key takeaway|TL;DR|To recap}:",
    "**{In short|Summary|Bottom line|Key takeaway|TL;DR|In a nutshell}:**",
)
_SIGN_OFFS = (
    "{I hope|Hope|Hopefully} {this|that} {helps|clears things up|answers your question}{!|.|! 😊}",
    "{Let me know|Just let me know|Please tell me} if you {have any other questions|need more help|"
    "would like more detail|want me to go deeper}{!|.}",
    "{Feel free|Don't hesitate} to {ask|reach out} if {anything is unclear|you need anything else|"
    "you have more questions}{!|.}",
    "{Would you like|Do you want|Want} me to {go into more detail|give an example|expand on any of "
    "this|explain it another way|put together a quick summary}?",
    "If you{'d like| want}, I can {also |}{walk through an example|suggest some further reading|"
    "make a short checklist|go over any part again}.",
    "{Is there anything else I can help with|Does that make sense|Anything else you're curious "
    "about}?",
    "{Happy|I'm happy|I'd be glad} to {elaborate|dig deeper|say more} if {that would help|needed}.",
    "{Good luck|Best of luck|Happy learning|You've got this|Stay curious}{!|! 🚀|! 🍀|.}",
    "Thanks {again |}for {asking|the great question}{!|.}",
)
_CHOICE = re.compile(r"\{([^{}]*)\}")
_CONNECTIVE = re.compile(
    r"(?:So|Thus|Therefore|Hence|However|But|And|Also|Then|Finally|First|Next|Now|Overall"
    r"|In (?:short|summary|conclusion|addition)),? (?=\w)"
)


class Padding(Operation):
    """Inserts English words, once a text."""

    def edit(self, draft: Draft, rng: Random) -> Edit | None:
        raise NotImplementedError

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        if any(edit.operation == self.name for edit in draft.edits):
            return Skip("already-added")
        if not is_english(draft.prose):
            return Skip("not-english")
        edit = self.edit(draft, rng)
        return [edit] if edit else Skip("no-statement")


class Opener(Padding):
    """Greet the user, or praise the question."""

    def edit(self, draft: Draft, rng: Random) -> Edit:
        return draft.prepend([_worded(_OPENERS, rng, most=2)], apart=rng.random() < 0.3)


class Announcement(Padding):
    """Say that an explanation follows."""

    def edit(self, draft: Draft, rng: Random) -> Edit:
        return draft.prepend([_worded(_ANNOUNCEMENTS, rng)], apart=rng.random() < 0.4)


class ClosingSummary(Padding):
    """End by saying one of the text's statements again, most often its first or its last."""

    def edit(self, draft: Draft, rng: Random) -> Edit | None:
        statements = [
            statement
            for sentence in draft.movable
            if "?" not in sentence.text
            and not sentence.text.startswith(("To ", "Let", "Here"))
            and ": " not in (statement := unadorned(sentence.text))
            and 3 <= len(pieces(statement)) <= draft.words_left - 7
        ]
        if not statements:
            return None
        statement = rng.choice([statements[0], statements[-1], rng.choice(statements)])
        if connective := _CONNECTIVE.match(statement):
            statement = statement[connective.end() :]
        first = statement.split()[0]
        # A word that may be a name keeps its capital, which only a label can come before.
        is_common = first in OPENERS or f" {first.lower()} " in f" {draft.prose}"
        if connective or (is_common and rng.random() < 0.75):
            lead = _worded(_SUMMARY_LEADS, rng)
            statement = as_clause(statement) if is_common else statement
        else:
            lead = _worded(_SUMMARY_LABELS, rng)
        return draft.append([closed(f"{lead} {statement}")], apart=rng.random() < 0.5)


class SignOff(Padding):
    """Hope that it helped, or offer more."""

    def edit(self, draft: Draft, rng: Random) -> Edit:
        return draft.append([_worded(_SIGN_OFFS, rng, most=2)], apart=rng.random() < 0.5)


def _worded(templates: Sequence[str], rng: Random, *, most: int = 1) -> str:
    """One sentence, or one time in four `most` of them, with each choice made."""
    chosen = " ".join(rng.sample(templates, most if rng.random() < 0.25 else 1))
    return _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), chosen)
