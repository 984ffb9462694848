"""What every refiner gives."""

import re
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from perturb.text.edits import Edit


@dataclass(frozen=True)
class Refined:
    prediction: str
    #: `refined` or `unchanged`; or else why the text is as it was, such as `not-english`.
    status: str
    #: The edits that turn the hypothesis into the prediction, in order.
    changes: list[Edit] = field(default_factory=list)


def with_changes(hypothesis: str, result: Refined) -> Refined:
    """For a model that writes its own text, the changes are a diff by words."""
    if result.changes or result.prediction == hypothesis:
        return result
    old, new = (re.findall(r"\s*\S+|\s+", text) for text in (hypothesis, result.prediction))
    changes, position = [], 0
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old, new
    ).get_opcodes():
        before, after = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        if tag != "equal":
            changes.append(Edit("rewrite", position, position + len(before), before, after))
        position += len(after)
    return replace(result, changes=changes)
