import pytest

from mixexpl.errors import SettingsError
from mixexpl.hardware import choose_device


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_environment_may_set_the_precision(monkeypatch, precision):
    monkeypatch.setenv("MIXEXPL_PRECISION", precision)
    assert str(choose_device().dtype) == f"torch.{precision}"


def test_another_precision_is_a_wrong_call(monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "fp16")
    with pytest.raises(SettingsError, match=r"MIXEXPL_PRECISION is 'fp16'.*float32 or bfloat16"):
        choose_device()
