"""A hypothesis as units and words, with the sample that it explains."""

from dataclasses import dataclass
from functools import cached_property

from perturb.text.markup import Bounds
from perturb.text.units import Unit, split
from perturb.text.words import is_wordy, word_bounds


@dataclass(frozen=True)
class Passage:
    text: str
    task_input: str = ""
    task_output: str = ""

    @cached_property
    def units(self) -> list[Unit]:
        return split(self.text)

    @cached_property
    def texts(self) -> list[str]:
        """Each unit's text, without its list or heading marks."""
        return [self.text[unit.start : unit.end] for unit in self.units]

    @cached_property
    def words(self) -> list[list[Bounds]]:
        """Each unit's words and other signs."""
        return [word_bounds(self.text, unit.start, unit.end) for unit in self.units]

    @cached_property
    def folded(self) -> list[list[str]]:
        return [[self.text[start:end].lower() for start, end in words] for words in self.words]

    @cached_property
    def sizes(self) -> list[int]:
        """How many words and numbers each unit has."""
        return [sum(map(is_wordy, words)) for words in self.folded]

    @cached_property
    def gaps(self) -> list[str]:
        """The space before each unit."""
        ends = [0, *(unit.end for unit in self.units)]
        return [self.text[end : unit.lead] for end, unit in zip(ends, self.units, strict=False)]

    @cached_property
    def line_breaks(self) -> list[int]:
        """Before each unit, and after the last: 0, 1, or 2 for a new paragraph."""
        counts = [max(gap.count("\n"), gap.count("\r")) + gap.count("<") for gap in self.gaps]
        return [2, *(min(2, count) for count in counts[1:]), 2]

    @cached_property
    def originals(self) -> list[int]:
        """For each unit, the first that says the very same."""
        first: dict[str, int] = {}
        keys = (" ".join(words).rstrip(" .!") for words in self.folded)
        return [first.setdefault(key, number) for number, key in enumerate(keys)]

    @cached_property
    def is_bracketed(self) -> bool:
        """Whether it is a printed list, whose brackets belong to no one unit."""
        return self.text.startswith(("['", '["')) and self.text.endswith("]")
