"""`python -m pytest -m gpu tests/gpu --noconftest` runs these on CUDA, at GPT-2's sizes.

They download nothing, and need only what benchmarks/gpu.py does. Without CUDA they run on the CPU
at tiny sizes.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import models
from benchmarks import gpu
from models.eib import stored
from models.eib.decoding import decode, load_for_decoding
from models.eib.encoding import PromptTokenizer
from models.eib.model import Eib
from models.eib.settings import EibSettings
from models.training import resuming
from perturb.runtime.pretrained import load_config, load_tokenizer

TINY = {"n_layer": 2, "n_embd": 32, "n_head": 2, "vocab_size": 800}
CUDA = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")]
ABSENT = "datasets hypothesis matplotlib nltk pooch pydantic python_calamine scipy"
ABSENT += " sentence_transformers sklearn spacy textual lemminflect loky py3langid rattler"
ABSENT += " platformdirs"


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=CUDA)])
def device(request):
    if request.param == "cpu" and torch.cuda.is_available():
        pytest.skip("Training and refining choose the GPU")
    return request.param


@pytest.fixture(scope="module")
def sizes(device):
    return TINY if device == "cpu" else {}


@pytest.fixture(scope="module")
def backbone(tmp_path_factory, sizes):
    return gpu.write_backbone(tmp_path_factory.mktemp("backbone"), **sizes)


@pytest.fixture(scope="module")
def train(tmp_path_factory, backbone):
    pairs = gpu.write_pairs(
        tmp_path_factory.mktemp("pairs") / "pairs.jsonl", train=48, validation=4
    )
    options = {"backbone": backbone, "batch_size": 4, "max_steps": 16, "validations": 2}
    options |= {"preset": "paper", "samples": 1, "micro_batch_size": 4}
    return lambda out: models.train("eib", pairs, out, **options)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, train):
    train(folder := tmp_path_factory.mktemp("model"))
    return folder


def test_bf16_gives_the_losses_of_fp32_and_every_gradient(device, backbone):
    shape = EibSettings(backbone=backbone)
    model = Eib(shape, load_config(backbone), pretrained=True).eval()
    encoder, rows = PromptTokenizer(load_tokenizer(backbone)), gpu.make_pairs(3)
    columns = ("task_input", "hypothesis", "explanation")
    batch = encoder.examples(*([row[name] for row in rows] for name in columns))
    with torch.no_grad():
        expected = {name: value.item() for name, value in model(batch).items()}
        with torch.autocast(device, torch.bfloat16):
            found = {name: value.item() for name, value in model.to(device)(batch).items()}
    assert found == pytest.approx(expected, rel=0.02, abs=0.5)
    with torch.autocast(device, torch.bfloat16):
        loss = model.train()(batch)["loss"]
    loss.backward()
    assert [n for n, p in model.named_parameters() if p.requires_grad and not p.grad.any()] == []


def test_training_lowers_the_loss(trained):
    lines = map(json.loads, (trained / "metrics.jsonl").read_text().splitlines())
    first, *_, last = (line["loss"] for line in lines if line["split"] == "validation")
    assert last < first


def test_an_interrupted_run_resumes(train, trained, tmp_path, monkeypatch):
    def save_and_stop(*arguments, save=resuming.save):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resuming, "save", save_and_stop)
        train(tmp_path)
    resumed, whole = train(tmp_path), train(trained)
    # CUDA's kernels add in no fixed order, so the weights needn't be equal to the last digit.
    assert (resumed.step, resumed.best_loss) == (16, pytest.approx(whole.best_loss, rel=0.03))
    assert all(each.isfinite().all() for each in load_file(tmp_path / "model.safetensors").values())


def test_decoding_in_a_batch_gives_what_one_row_at_a_time_does(trained, monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    settings, config, tokenizer = stored.read_description(trained)
    model, texts = load_for_decoding(trained, settings, config), gpu.make_pairs(4)
    columns = ([row[name] for row in texts] for name in ("task_input", "hypothesis"))
    prompts = PromptTokenizer(tokenizer).prompts(*columns)
    alone = [dict(decode(model, [prompt], [8], 0))[0] for prompt in prompts]
    assert dict(decode(model, prompts, [8] * 4, 0)) == dict(enumerate(alone))


def test_the_benchmark_times_an_epoch(device, sizes, tmp_path):
    utilisation = gpu.gpu_utilisation if device == "cuda" else lambda: 0.0
    epoch = gpu.time_epoch(tmp_path, 33, 4, utilisation, **sizes)
    assert (epoch.steps, epoch.seconds > 0) == (2, True)
    assert (device == "cuda") == (torch.cuda.max_memory_allocated() > 0)


def test_training_and_refining_need_no_other_dependency(tmp_path):
    script = f"""
import pathlib, sys
sys.modules.update(dict.fromkeys({ABSENT.split()}))
from benchmarks import gpu
from models.eib.generator import Generator
folder = pathlib.Path(sys.argv[1])
gpu.time_epoch(folder, 2, 2, float, **{TINY})
print(len(Generator(folder / "model").many(["aa ab.", "ac. ac.", ""])))
"""
    call = [sys.executable, "-c", script, tmp_path]
    done = subprocess.run(call, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout == "3\n", done.stderr
    assert "losses.png" not in (tmp_path / "model" / "README.md").read_text()
