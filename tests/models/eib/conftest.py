import pytest

import models

#: The hypotheses that `trained` has learned by heart, and their golds.
MENDED = {
    "It is made of ice. It is made of ice.": "It is made of ice.",
    "The sun is a star, and it warms the day.": "The sun is a star, and it warms the day.",
}


@pytest.fixture(scope="session")
def mended():
    return MENDED


@pytest.fixture(scope="session")
def trained(tmp_path_factory, backbones):
    folder = tmp_path_factory.mktemp("trained")
    rows = [f'train,Why {n}?,"{old}","{new}"' for n in range(4) for old, new in MENDED.items()]
    rows += [f'validation,Why?,"{old}","{new} So."' for old, new in MENDED.items()]
    (folder / "pairs.csv").write_text("\n".join(["split,task_input,hypothesis,explanation", *rows]))
    options = {"epochs": 60, "patience": 99, "learning_rate": 1e-2, "micro_batch_size": 8}
    options |= {"backbone": backbones["gpt2"], "samples": 1, "dropout": False}
    models.train("eib", folder / "pairs.csv", folder / "model", preset="paper", **options)
    return folder / "model"
