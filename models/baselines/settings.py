"""The baselines' settings, and the presets of Supervised."""

from dataclasses import dataclass

from models.eib.settings import EibSettings
from models.training.settings import TrainingSettings

#: What `models refine` takes in place of a model's folder.
BOTTLESUM = "bottlesum"
LANGUAGE_MODEL = "openai-community/gpt2"
SUPERVISED = "supervised"


@dataclass(frozen=True, kw_only=True)
class SupervisedSettings:
    backbone: str
    trains_embeddings: bool = False

    def generator(self) -> EibSettings:
        """EIB with nothing but its generator."""
        return EibSettings(
            backbone=self.backbone, bottleneck=False, trains_embeddings=self.trains_embeddings
        )


PRESETS = {
    "default": (
        SupervisedSettings(backbone="distilbert/distilgpt2"),
        TrainingSettings(
            epochs=3,
            batch_size=16,
            micro_batch_size=16,
            learning_rate=2e-4,
            fresh_learning_rate=2e-4,
        ),
    ),
    "paper": (
        SupervisedSettings(backbone="openai-community/gpt2", trains_embeddings=True),
        TrainingSettings(
            epochs=20,
            batch_size=32,
            micro_batch_size=8,
            learning_rate=5e-5,
            fresh_learning_rate=5e-5,
            scheduled=False,
            max_gradient_norm=0.0,
            validations=1,
        ),
    ),
}
