"""The filter's shape and how it is trained."""

from dataclasses import dataclass

from models.training.settings import TrainingSettings

KIND = "filter"


@dataclass(frozen=True, kw_only=True)
class FilterSettings:
    #: A causal language model. It stays frozen.
    backbone: str = "HuggingFaceTB/SmolLM2-135M"
    #: The layers whose states are read, as shares of the backbone's depth.
    depths: tuple[float, ...] = (0.53, 0.67)
    #: A candidate is judged by its first tokens, after the last ones of the sample.
    sample_tokens: int = 256
    candidate_tokens: int = 256


PRESETS = {
    "default": (
        FilterSettings(),
        TrainingSettings(
            epochs=8,
            batch_size=32,
            micro_batch_size=32,
            learning_rate=5e-4,
            fresh_learning_rate=5e-4,
            fresh_weight_decay=5.0,
            validations=1,
        ),
    )
}
