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
    #: A refiner's edits, from the hypothesis to the prediction. None if they aren't known.
    changes: list[Edit] | None = None

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        known = {name: value for name, value in record.items() if name in cls.__annotations__}
        known["edits"] = [Edit(**edit) for edit in record.get("edits", ())]
        known["noise_spans"] = [Span(**span) for span in record.get("noise_spans", ())]
        if record.get("changes") is not None:
            known["changes"] = [Edit(**edit) for edit in record["changes"]]
        return cls(**known)

    @property
    def steps(self) -> list[Edit]:
        """The edits that made the last of `texts` from the one before it."""
        return self.changes or self.edits

    @property
    def steps_title(self) -> str:
        return "Changes" if self.changes else "Edits"

    @property
    def names(self) -> list[str]:
        """Its operations, and then the kinds of its changes."""
        kinds = dict.fromkeys(change.operation for change in self.changes or ())
        return [*self.operations, *(kind for kind in kinds if kind not in self.operations)]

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
