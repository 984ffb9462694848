"""A study's key: what each row of each sheet shows, and which system wrote it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError, model_validator

from corpora.errors import DataError
from models.study.axes import AXES, PREFERENCE, Axis

KEY = "key.json"
SHEETS = "sheets"
CODE = "Code"
#: What a sheet shows for a blank explanation.
BLANK = "(no explanation)"


class StudyItem(BaseModel):
    task_input: str
    task_output: str
    reference: str
    other_references: list[str] = []
    #: By system.
    explanations: dict[str, str]

    @property
    def references(self) -> list[str]:
        return [self.reference, *self.other_references]

    @property
    def sample(self) -> str:
        return f"{self.task_input} {self.task_output}".strip()


class Question(BaseModel):
    """What every rater is asked once."""

    item: int
    #: The systems that wrote the one text to rate or, in a preference, the two to compare.
    systems: list[str]


class SheetRow(BaseModel):
    rater: int
    question: int
    #: Whether a preference shows its second system as A.
    swapped: bool = False


class Key(BaseModel):
    format_version: Literal[1] = 1
    preference: bool
    systems: list[str]
    raters: list[str]
    items: list[StudyItem]
    questions: list[Question]
    #: By code, each rater's in the order of their sheet.
    rows: dict[str, SheetRow]

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (PREFERENCE,) if self.preference else AXES

    @property
    def text_columns(self) -> tuple[str, ...]:
        return ("Explanation A", "Explanation B") if self.preference else ("Explanation",)

    def texts(self, question: Question) -> list[str]:
        """Its one explanation, or its two."""
        explanations = self.items[question.item].explanations
        return [explanations[name] for name in question.systems[: len(self.text_columns)]]

    def shown(self, row: SheetRow) -> list[str]:
        """A row's cells under `text_columns`."""
        texts = [text or BLANK for text in self.texts(self.questions[row.question])]
        return texts[::-1] if row.swapped else texts

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        systems = set(self.systems)
        if not (
            all(set(item.explanations) == systems for item in self.items)
            and all(
                0 <= q.item < len(self.items) and {*q.systems} <= systems for q in self.questions
            )
            and all(0 <= row.question < len(self.questions) for row in self.rows.values())
            and all(0 <= row.rater < len(self.raters) for row in self.rows.values())
        ):
            raise ValueError("its parts don't match")
        return self


def read_key(folder: Path) -> Key:
    path = folder / KEY
    if not path.is_file():
        raise DataError(f"{folder} has no {KEY}. Name the folder that `models study sheet` wrote.")
    try:
        return Key.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise DataError(f"{path} is damaged, or from a newer mixexpl: {cause}.") from error
