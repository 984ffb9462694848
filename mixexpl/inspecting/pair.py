"""One row, as every view shows it."""

from dataclasses import dataclass, field
from typing import Any, Self

from perturb.text.edits import Edit, Span


@dataclass(frozen=True, kw_only=True)
class Pair:
    """A row of a corpus, or of a table. A table has no edits, and may lack other fields too."""

    id: str
    corpus: str = ""
    split: str = ""
    task_input: str = ""
    task_output: str = ""
    #: These three are None where a table has no such column, which differs from an empty cell.
    explanation: str | None = None
    hypothesis: str | None = None
    prediction: str | None = None
    operations: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    noise_spans: list[Span] = field(default_factory=list)
    status: str = ""

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        known = {name: value for name, value in record.items() if name in cls.__annotations__}
        known["edits"] = [Edit(**edit) for edit in record.get("edits", ())]
        known["noise_spans"] = [Span(**span) for span in record.get("noise_spans", ())]
        return cls(**known)

    @property
    def sample(self) -> dict[str, str]:
        """What is being explained, by label."""
        parts = {"Sample": self.task_input, "Answer": self.task_output}
        return {label: text for label, text in parts.items() if text}

    @property
    def texts(self) -> dict[str, str]:
        """The explanations, by label. Each is made from the one before."""
        parts = {
            "Gold": self.explanation,
            "Hypothesis": self.hypothesis,
            "Prediction": self.prediction,
        }
        return {label: text for label, text in parts.items() if text is not None}

    @property
    def tags(self) -> list[str]:
        """Where the pair belongs, as far as that is known."""
        return [tag for tag in (self.corpus, self.split, self.status) if tag]
