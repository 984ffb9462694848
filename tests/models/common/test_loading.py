"""Backbones and stored weights, from a Hub on loopback and from a colleague's folder."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoTokenizer,
    Gemma3Config,
    Lfm2Config,
    MistralConfig,
)

import models
from models.baselines.bottlesum import BottleSum
from models.common import checkpoint
from models.errors import ModelError
from models.filter.model import FilterModel
from models.filter.settings import FilterSettings
from models.metrics.bertscore import BertScorer
from models.sparse_ib import training as sparse_training
from perturb.runtime import checkpoints
from perturb.runtime.pretrained import load_config, load_model

FIRST, SECOND = "1" * 40, "2" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves `me/tiny`, whose commits are folders. The last is `main`."""

    def do_GET(self):
        commits, path = self.server.commits, self.path.partition("?")[0]
        self.server.requests.append(f"{self.command} {path}")
        commit = next((each for each in commits if each in path), [*commits][-1])
        files = {file.name: file.read_bytes() for file in Path(commits[commit]).iterdir()}
        etags = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
        if "/resolve/" in path:
            body = files.get(Path(path).name)
        elif "/tree/" in path:
            listed = [{"path": n, "oid": etags[n], "size": len(files[n])} for n in files]
            body = json.dumps([{"type": "file"} | each for each in listed]).encode()
        else:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "me/tiny", "sha": commit, "siblings": siblings}).encode()
        self.send_response(404 if body is None else 200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", etags.get(Path(path).name, "none"))
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body or b"")

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, encoder, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.commits, server.requests = {FIRST: encoder}, []
        url = f"http://127.0.0.1:{server.server_port}"
        files = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
    checkpoints._fetch.cache_clear()


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr("models.training.report.write_plot", lambda *_: None)
    return partial(models.train, "sparse-ib", "demo", tmp_path / "model", max_steps=1)


def push_other_weights(hub, folder):
    shutil.copytree(hub.commits[FIRST], folder)
    tensors = {name: each + 1 for name, each in load_file(folder / "model.safetensors").items()}
    save_file(tensors, folder / "model.safetensors")
    hub.commits[SECOND] = folder
    checkpoints._fetch.cache_clear()  # As in a new process.


def test_a_revision_chooses_the_weights(hub, tmp_path):
    push_other_weights(hub, tmp_path / "second")
    load = partial(load_model, AutoModel, load_config("me/tiny", revision=FIRST))
    loaded = load("me/tiny", revision=FIRST), load(f"me/tiny@{FIRST}"), load("me/tiny")
    assert [model.pooler.dense.bias[0].item() for model in loaded] == [0, 0, 1]


def test_a_run_goes_on_only_with_the_commit_that_it_began_on(hub, train, tmp_path):
    outcome = train(backbone="me/tiny")
    assert json.loads((tmp_path / "model/training.json").read_text())["backbone_version"] == FIRST
    push_other_weights(hub, tmp_path / "second")
    with pytest.raises(ModelError, match="differs in: backbone_version"):
        train(backbone="me/tiny")
    assert train(backbone=f"me/tiny@{FIRST}") == outcome


def test_bin_weights_are_never_sent_for_conversion(hub, train, encoder, tmp_path):
    folder = hub.commits[FIRST] = shutil.copytree(encoder, tmp_path / "bin")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="me/tiny has no safetensors weights"):
        train(backbone="me/tiny")
    assert not any(".bin" in request for request in hub.requests)
    assert load_model(AutoModel, load_config("me/tiny"), "me/tiny", allow_bin=True).pooler
    assert not [r for r in hub.requests if "POST" in r or "discussions" in r or "commits" in r]


@pytest.mark.parametrize("is_local", [False, True])
def test_a_folder_may_leave_frozen_weights_on_the_hub(
    hub, train, encoder, is_local, tmp_path, monkeypatch
):
    trained, train_model = [], sparse_training.train_model

    def with_hooks(model, *given, **named):
        trained.append(model)
        return train_model(
            model,
            *given,
            **named,
            only_trained=True,
            warn=lambda run: f"Step {run.best_validation()['step']} is early.",
        )

    monkeypatch.setattr(sparse_training, "train_model", with_hooks)
    outcomes = [train(backbone=encoder if is_local else "me/tiny") for _ in range(2)]
    folder = tmp_path / "model"
    assert [outcome.warning for outcome in outcomes] == ["Step 1 is early."] * 2
    assert "**Warning:** Step 1 is early." in (folder / "README.md").read_text()
    assert any(".body." in name for name in load_file(folder / "model.safetensors")) == is_local
    assert checkpoint.fetched_backbone(folder) == (None if is_local else f"me/tiny@{FIRST}")
    checkpoint.read_weights(folder, trained[1])
    torch.testing.assert_close(*(model.state_dict() for model in trained), rtol=0, atol=0)


def test_a_folder_holds_no_path_of_its_author(train, encoder, tmp_path):
    train(backbone=encoder)
    files = [path for path in (tmp_path / "model").rglob("*") if path.is_file()]
    assert [path.name for path in files if bytes(tmp_path.parent) in path.read_bytes()] == []
    settings = json.loads((tmp_path / "model/config.json").read_text())["settings"]
    assert settings["backbone"] == Path(encoder).name


def test_one_changed_bit_in_the_weights_is_noticed(train, encoder, tmp_path):
    train(backbone=encoder)
    content = bytearray((path := tmp_path / "model/model.safetensors").read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(ModelError, match=r"model.safetensors is damaged: .* checksum"):
        models.Extractor(tmp_path / "model")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors: tensors["weight"][:1].fill_(torch.nan), "weight has values that are NaN"),
        (lambda tensors: tensors.pop("weight"), "it lacks weight"),
        (lambda tensors: tensors.update(weight=torch.ones(1)), "size mismatch for weight"),
        (lambda tensors: tensors.update(other=torch.ones(1)), "the model has no other"),
    ],
)
def test_weights_with_no_checksum_are_checked_too(stored_model, change, message):
    folder, _ = stored_model("filter-format-1")
    change(tensors := {n: x.clone() for n, x in load_file(folder / "model.safetensors").items()})
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(ModelError, match=f"is damaged: {message}"):
        models.Filter(folder)


@pytest.mark.parametrize("key", ["attn_implementation", "experts_implementation"])
def test_a_configuration_cannot_name_a_kernel(hub, stored_model, key, tmp_path):
    folder, recorded = stored_model("filter-format-1")
    expected = models.Filter(folder).scores(recorded["sample"], recorded["candidates"])
    path = folder / "backbone/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: "me/kernel"}))
    assert models.Filter(folder).scores(recorded["sample"], recorded["candidates"]) == expected
    nested = {"model_type": "gemma3", "text_config": {key: "me/kernel"}}
    (tmp_path / "config.json").write_text(json.dumps(nested))
    assert getattr(load_config(str(tmp_path)).text_config, f"_{key}") is None
    assert hub.requests == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (Lfm2Config(num_hidden_layers=2, full_attn_idxs=[1]), "has conv layers"),
        (Gemma3Config(), r"is a multimodal model \(gemma3\)"),
    ],
    ids=["hybrid", "multimodal"],
)
def test_a_backbone_that_we_would_misread_is_refused_by_name(
    config, message, backbones, demo_corpus, tmp_path, monkeypatch
):
    name = str(tmp_path / "odd")
    config.save_pretrained(name)
    AutoTokenizer.from_pretrained(backbones["gpt2"]).save_pretrained(name)
    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", None)  # It gets no further.
    monkeypatch.setattr("models.filter.training.read_items", lambda _: ([], [], {}))
    train = partial(models.train, data=demo_corpus, out=tmp_path / "model", backbone=name)
    calls = [partial(BottleSum, name), partial(train, "filter"), partial(train, "supervised")]
    calls.append(partial(train, "eib", preset="paper"))
    if "multimodal" in message:
        calls += [partial(BertScorer, name), partial(train, "sparse-ib", data="demo")]
    for call in calls:
        with pytest.raises(ModelError, match=f"{name} {message}"):
            call()


def test_no_mask_of_ours_reaches_past_a_sliding_window(backbones, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(backbones["gpt2"])
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = MistralConfig(vocab_size=len(tokenizer), sliding_window=8, head_dim=2, **sizes)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    [result] = BottleSum(str(tmp_path)).many(["it is light " * 3], ["Why?"])
    assert result.status == "too-long"
    with pytest.raises(ModelError, match="within a window of 8 tokens"):
        FilterModel(FilterSettings(backbone=str(tmp_path)), config, tokenizer, pretrained=True)
