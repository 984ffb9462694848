import json
import shutil
import zlib
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    BertConfig,
    BertTokenizer,
    GPT2Config,
    LlamaConfig,
    PreTrainedTokenizerFast,
    set_seed,
)

import mixexpl
from tests.models.simulated_accelerator import SimulatedAccelerator, flatten_parameters


@pytest.fixture
def accelerator(monkeypatch):
    """Within the test, models choose a simulated accelerator. MIXEXPL_DEVICE=cpu goes back."""
    monkeypatch.setenv("MIXEXPL_DEVICE", "mps")
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 24 * 2**30)
    monkeypatch.setattr(torch.mps, "manual_seed", lambda seed: None)  # It draws on the CPU's.
    monkeypatch.setattr(torch.nn.RNNBase, "flatten_parameters", flatten_parameters)
    with SimulatedAccelerator() as simulated:
        yield simulated


@pytest.fixture(scope="session")
def backbones(tmp_path_factory, demo_corpus):
    """Tiny models with random weights, in GPT-2's shape and in Llama's."""
    pieces = ByteLevelBPETokenizer()
    texts = mixexpl.load(demo_corpus).explanation
    pieces.train_from_iterator(texts, 900, special_tokens=["<|endoftext|>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces, eos_token="<|endoftext|>")
    common = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0}
    configs = {
        "gpt2": GPT2Config(n_embd=32, n_layer=2, n_head=2, n_positions=512, **common),
        "llama": LlamaConfig(
            hidden_size=32,
            intermediate_size=64,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            max_position_embeddings=512,
            **common,
        ),
    }
    folders = {}
    for name, config in configs.items():
        set_seed(0)
        folders[name] = str(tmp_path_factory.mktemp(name))
        AutoModelForCausalLM.from_config(config).save_pretrained(folders[name])
        tokenizer.save_pretrained(folders[name])
    return folders


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A tiny BERT with random weights, whose windows hold 48 tokens."""
    folder = tmp_path_factory.mktemp("encoder")
    # Listed, since a trained vocabulary comes out in another order on each run.
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] apple river stone cloud tiger piano candle garden"
    words += " good great bad awful the we it sat went near over door road day town is there . ?"
    pieces = [*words.split(), *ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, model_max_length=48).save_pretrained(folder)
    set_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = BertConfig(
        vocab_size=len(pieces), num_hidden_layers=2, max_position_embeddings=48, **shape
    )
    AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def stored_model(tmp_path):
    """A model's folder as an earlier version stored it, from tests/fixtures/NAME.

    No weights are committed. `tensors.json` has each tensor's shape by name, and the values are
    drawn here, from a generator whose stream NumPy never changes. `outputs.json` is for the test.
    """

    def stored_model(name):
        folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / name, tmp_path / name)
        tensors = {
            name: np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.3, shape)
            for name, shape in json.loads((folder / "tensors.json").read_text()).items()
        }
        tensors |= {name: tensors[name] + 4 for name in tensors if name.endswith(".spread")}
        tensors = {name: values.astype(np.float32) for name, values in tensors.items()}
        save_file(tensors, folder / "model.safetensors")
        return folder, json.loads((folder / "outputs.json").read_text())

    return stored_model
