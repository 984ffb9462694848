"""The shape of a Sparse-IB model and its objective, and the presets."""

from dataclasses import dataclass

from mixexpl.errors import SettingsError
from models.training.settings import TrainingSettings

KIND = "sparse-ib"
#: The last two have no explainer: their mask is the whole input, or the gold rationale.
VARIANTS = ("sparse-ib", "sparse-norm", "sparse-norm-c", "no-sparsity", "full", "gold")
GRANULARITIES = ("sentence", "word")
#: The paper's π is `USUAL_PI` for its other three sets.
PAPER_PI = {"movies": 0.4, "multirc": 0.25}
USUAL_PI = 0.2


@dataclass(frozen=True, kw_only=True)
class SparseIbSettings:
    backbone: str
    #: Whether the explainer trains its encoder, on windows that start with the query. If not, a
    #: frozen encoder reads each sentence, and the query, alone and once.
    fine_tunes: bool = False
    granularity: str = "sentence"
    variant: str = "sparse-ib"
    pi: float = USUAL_PI
    temperature: float = 0.7
    #: β for the KL; λ for the two norms.
    sparsity_weight: float = 1.0
    #: The share of rows whose gold rationale takes the place of the sparsity term, and its γ.
    rationale_share: float = 0.0
    rationale_weight: float = 20.0
    #: On the encoder's vectors. 0 turns off the backbone's own dropout too.
    dropout: float = 0.2

    def __post_init__(self) -> None:
        for name, choices in (("variant", VARIANTS), ("granularity", GRANULARITIES)):
            if (value := getattr(self, name)) not in choices:
                raise SettingsError(
                    f"There is no {name} {value!r}; choose from {', '.join(choices)}."
                )
        if not 0 < self.pi < 1:
            raise SettingsError(f"--pi is a share, above 0 and below 1; not {self.pi:g}.")
        if not 0 <= self.rationale_share <= 1:
            raise SettingsError(f"--rationale-share is from 0 to 1, not {self.rationale_share:g}.")
        if not self.sparsity_weight >= 0:
            raise SettingsError(f"--sparsity-weight is 0 or more, not {self.sparsity_weight:g}.")
        if self.rationale_share and not self.explains:
            raise SettingsError(f"The {self.variant} variant has no explainer to supervise.")

    @property
    def explains(self) -> bool:
        return self.variant not in ("full", "gold")

    @property
    def rereads(self) -> bool:
        """Whether the predictor needs its own encoder, as the explainer's vectors mix units."""
        return self.fine_tunes or self.granularity == "word"


@dataclass(frozen=True, kw_only=True)
class Task(SparseIbSettings):
    """The settings, and what a model has to remember of its data."""

    labels: list[str]
    #: The query that every training row had, which the model therefore doesn't read; else None.
    fixed_query: str | None

    @property
    def reads_queries(self) -> bool:
        return self.fixed_query is None


PRESETS = {
    "default": (
        SparseIbSettings(backbone="intfloat/e5-small-v2"),
        TrainingSettings(
            epochs=4,
            batch_size=32,
            micro_batch_size=32,
            learning_rate=5e-5,
            fresh_learning_rate=1e-2,
            fresh_weight_decay=0.1,
            patience=10,
            validations=1,
        ),
    ),
    "paper": (
        SparseIbSettings(
            backbone="google-bert/bert-base-uncased",
            fine_tunes=True,
            rationale_weight=1.0,
            dropout=0.1,
        ),
        TrainingSettings(
            epochs=10,
            batch_size=16,
            micro_batch_size=2,
            learning_rate=5e-5,
            fresh_learning_rate=5e-5,
            validations=1,
        ),
    ),
}
