"""The shape of the paper's model and its objective, and its preset."""

from dataclasses import dataclass

from models.training.settings import TrainingSettings


@dataclass(frozen=True, kw_only=True)
class EibSettings:
    backbone: str
    #: Without it there is no encoder, prefix or preservation: the paper's "w/o refinement".
    bottleneck: bool = True
    beta: float = 1e-4
    #: Draws of T for each row.
    samples: int = 5
    #: 0 is the paper's "w/o info preservation".
    preservation_weight: float = 1.0
    #: Whether to keep the backbone's dropout, and to train its token embeddings.
    dropout: bool = True
    trains_embeddings: bool = True


PRESETS = {
    "paper": (
        EibSettings(backbone="openai-community/gpt2"),
        TrainingSettings(
            epochs=20,
            batch_size=32,
            micro_batch_size=1,
            learning_rate=5e-5,
            fresh_learning_rate=5e-5,
            scheduled=False,
            max_gradient_norm=0.0,
            validations=1,
        ),
    )
}
