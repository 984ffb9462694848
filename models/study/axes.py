"""What raters are asked: the five axes of the EIB paper's Appendix A, or an A/B preference."""

from dataclasses import dataclass

from corpora.tables.cells import name_key


@dataclass(frozen=True)
class Axis:
    #: Its key in a report.
    name: str
    #: Its column in a sheet.
    title: str
    question: str
    #: For each score, the choice in the drop-down and what it means.
    choices: dict[int, tuple[str, str]]

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.choices.values()]

    def score(self, cell: str) -> int | None:
        """The score of a choice in any case and spacing, or of the score typed as a number."""
        for score, (label, _) in self.choices.items():
            # In a preference, 1 might mean the first explanation.
            numbers = () if self is PREFERENCE else (f"{score}", f"{score}.0")
            if name_key(cell).rstrip(".") == name_key(label) or cell.strip() in numbers:
                return score
        return None


AXES = (
    Axis(
        "grammar",
        "Grammar",
        "Does it read fluently, with no mistake of grammar?",
        {
            1: ("Ungrammatical", "It has a mistake, or is hard to read."),
            3: ("Grammatical", "It has none."),
        },
    ),
    Axis(
        "factuality",
        "Factuality",
        "Does it agree with common knowledge, with the sample and with itself?",
        {
            1: ("Not factual", "It says something false, or contradicts the sample or itself."),
            2: ("Unsure", "You can't tell."),
            3: ("Factual", "All that it says holds."),
        },
    ),
    Axis(
        "new_information",
        "New information",
        "Does it say anything that the sample doesn't?",
        {
            1: ("Nothing new", "All of it is in the sample already."),
            3: ("Something new", "It adds to the sample, whether or not that helps."),
        },
    ),
    Axis(
        "sufficiency",
        "Sufficiency",
        "Does it show why this input has this output?",
        {
            1: ("Only copies", "It restates the sample in place of a reason."),
            2: ("Wrong reason", "It gives a reason that doesn't lead to the output."),
            3: ("Sufficient", "Its evidence is enough."),
        },
    ),
    Axis(
        "conciseness",
        "Conciseness",
        "Is it free of repetition, and of what doesn't bear on the sample?",
        {
            1: ("Redundant", "It copies the sample, or repeats itself."),
            2: ("Needless parts", "Some of it is off the subject, or nonsense."),
            3: ("Concise", "All of it is needed."),
        },
    ),
)

PREFERENCE = Axis(
    "preference",
    "Better",
    "Which one better explains why this input has this output?",
    {
        3: ("A", "The one on the left is better."),
        2: ("Tie", "They are equally good, or equally bad."),
        1: ("B", "The one on the right is better."),
    },
)
