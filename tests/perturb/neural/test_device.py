from types import SimpleNamespace

import pytest
import torch

from perturb.errors import DeviceError
from perturb.runtime import packing
from perturb.runtime.device import Device, choose_device


@pytest.fixture
def gpus(monkeypatch):
    """Four GPUs of 24 GB, as far as choosing goes. Gives those that were made the current one."""
    chosen, properties = [], SimpleNamespace(total_memory=24 * 2**30)
    monkeypatch.delenv("MIXEXPL_DEVICE", raising=False)
    monkeypatch.delenv("MIXEXPL_PRECISION", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda: properties)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    return chosen


def test_the_environment_overrides_the_choice(gpus, monkeypatch):
    assert choose_device() == Device("cuda", "bfloat16")
    monkeypatch.setenv("MIXEXPL_DEVICE", "cpu")
    for precision in ("float32", "bfloat16"):
        monkeypatch.setenv("MIXEXPL_PRECISION", precision)
        assert choose_device() == Device("cpu", precision)


def test_under_torchrun_each_process_takes_its_own_gpu(gpus, monkeypatch):
    choose_device()
    monkeypatch.setenv("LOCAL_RANK", "3")
    choose_device()
    assert gpus == [3]


def test_a_micro_batch_grows_with_the_devices_memory(gpus):
    assert [Device(name, "float32").micro_batch_size(2) for name in ("cpu", "cuda")] == [2, 8]


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("MIXEXPL_PRECISION", "fp16", "float32 or bfloat16"),
        ("MIXEXPL_DEVICE", "gpu", "cuda or mps or cpu"),
        ("MIXEXPL_DEVICE", "cuda", "finds no such device"),
    ],
)
def test_a_wrong_value_is_named(monkeypatch, variable, value, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv(variable, value)
    with pytest.raises(DeviceError, match=f"{variable} is '{value}'.*{message}"):
        choose_device()


def test_without_torchs_private_calls_the_stock_layers_stay(monkeypatch):
    monkeypatch.setenv("MIXEXPL_DEVICE", "cpu")
    monkeypatch.delenv("MIXEXPL_PRECISION", raising=False)
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    monkeypatch.setattr(torch.ops, "mkldnn", SimpleNamespace())
    packing.pack(model := torch.nn.Sequential(torch.nn.Linear(2, 2)))
    assert (type(model[0]), choose_device().precision) == (torch.nn.Linear, "float32")
