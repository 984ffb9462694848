import shutil

import pytest

from models.eib.generator import Generator
from models.errors import ModelError


def test_rows_come_back_in_order_each_with_a_status(trained, mended, monkeypatch):
    monkeypatch.setattr("models.eib.generator._ROWS_AT_ONCE", 2)
    repeated, clean = mended
    texts = [repeated, " ", f"  {clean}\n", "word " * 600, "x" * 10**6]
    generator = Generator(trained)
    results = generator.many(texts, ["Why 1?"] * 5)
    assert [result.prediction for result in results] == [mended[repeated], *texts[1:]]
    statuses = ["refined", "empty", "unchanged", "too-long", "too-long"]
    assert [result.status for result in results] == statuses
    assert generator.many([]) == []


def test_an_output_that_does_not_end_leaves_the_hypothesis(trained, mended, monkeypatch):
    monkeypatch.setattr("models.eib.generator._SPARE_TOKENS", -(10**3))
    results = Generator(trained).many([*mended], ["Why 1?"] * 2)
    assert [(each.prediction, each.status) for each in results] == [
        (x, "unfinished") for x in mended
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "config.json is damaged"),
        ('{"format_version": 1, "kind": "eib"}', "config.json is damaged"),
        ('{"format_version": 3, "kind": "eib"}', "format version 3"),
    ],
)
def test_a_damaged_or_newer_model_is_named(trained, tmp_path, content, message):
    folder = shutil.copytree(trained, tmp_path / "model")
    (folder / "config.json").write_text(content)
    with pytest.raises(ModelError, match=message):
        Generator(folder)
