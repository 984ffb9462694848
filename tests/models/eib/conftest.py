import pytest

import mixexpl
import models


@pytest.fixture(scope="session")
def trained(tmp_path_factory, backbones):
    """A tiny model that has learned to drop repeats."""
    folder = tmp_path_factory.mktemp("trained")
    mixexpl.build(folder / "pairs", demo=True, operations=["repeat-sentence"], variants=2)
    models.train(
        "eib",
        folder / "pairs",
        folder / "model",
        backbone=backbones["gpt2"],
        fresh_learning_rate=3e-3,
    )
    return folder / "model"
