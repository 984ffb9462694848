"""What every refiner gives."""

from dataclasses import dataclass, field

from perturb.text.edits import Edit


@dataclass(frozen=True)
class Refined:
    prediction: str
    #: `refined` or `unchanged`; or else why the text is as it was, such as `not-english`.
    status: str
    #: The edits that turn the hypothesis into the prediction, in order.
    changes: list[Edit] = field(default_factory=list)
