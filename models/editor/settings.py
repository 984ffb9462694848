"""The editor's shape, and its preset."""

from dataclasses import dataclass

from models.training.settings import TrainingSettings

KIND = "editor"
#: How far, in nats, the odds must be against a unit for it to go.
CAUTION = 1.25


@dataclass(frozen=True, kw_only=True)
class EditorSettings:
    backbone: str
    #: Of the adapters.
    rank: int = 32
    #: Of the heads.
    width: int = 192
    dropout: float = 0.2
    #: Golds to be left as they are, as a share of the damaged pairs.
    clean_share: float = 0.2
    #: Store no weights of a backbone that is on the Hub, but its name and commit.
    adapter_only: bool = False


PRESETS = {
    "default": (
        EditorSettings(backbone="sentence-transformers/all-MiniLM-L6-v2"),
        TrainingSettings(
            epochs=3,
            batch_size=16,
            micro_batch_size=8,
            learning_rate=4e-4,  # At 1.5e-3 the adapters wreck what the encoder knows.
            fresh_learning_rate=1.5e-3,
            fresh_weight_decay=0.05,
        ),
    )
}
