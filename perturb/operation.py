"""What an operation is."""

import re
from collections.abc import Sequence
from random import Random
from typing import ClassVar

from perturb.draft import Draft
from perturb.text.edits import Edit, Skip

#: Edits with offsets into `draft.text`, or the reason that there are none.
Proposal = list[Edit] | Skip


class Operation:
    """One way to damage a text. It only proposes: the engine applies, records and checks.

    A subclass defines `propose`, or `propose_batch` if it calls a model.
    """

    #: The class's name in kebab case, unless the class sets it.
    name: ClassVar[str]
    #: A row gets one operation of each family. It is `name` unless the class sets it.
    family: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()
        if "family" not in vars(cls):
            cls.family = cls.name

    def propose(self, draft: Draft, rng: Random) -> Proposal:
        raise NotImplementedError(f"{type(self).__name__} must define propose or propose_batch")

    def propose_batch(self, drafts: Sequence[Draft], rngs: Sequence[Random]) -> list[Proposal]:
        return [self.propose(draft, rng) for draft, rng in zip(drafts, rngs, strict=True)]
