"""As test_eib_on_device.py: at e5-small's sizes on CUDA, and at tiny ones on the CPU."""

from random import Random

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer, set_seed

from benchmarks.gpu import WORDS
from corpora.eraser.rows import Document, RationaleRow
from models.sparse_ib.encoding import TokenFrame, UnitTokenizer
from models.sparse_ib.model import Lesson, SparseIb
from models.sparse_ib.settings import Task
from perturb.runtime.device import Device

CUDA = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")]


def row(number):
    rng = Random(number)
    sentences = tuple(tuple(rng.choices(WORDS, k=20)) for _ in range(10 + 20 * number))
    documents = (Document(id="text", sentences=sentences),)
    query = " ".join(sentences[3][:6])
    return RationaleRow(id="row", query=query, label="", documents=documents, gold={"text": ()})


@pytest.mark.parametrize("options", [{}, {"fine_tunes": True}, {"granularity": "word"}], ids=str)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=CUDA)])
def test_steps_in_bf16_lower_the_loss(device, options, tmp_path):
    width, layers = (384, 12) if device == "cuda" else (24, 2)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    tokenizer = BertTokenizer(vocab={word: n for n, word in enumerate(words)}, model_max_length=512)
    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
    config = BertConfig(vocab_size=len(words), num_attention_heads=max(2, width // 32), **sizes)
    set_seed(0)
    BertModel(config).save_pretrained(tmp_path)
    task = Task(backbone=str(tmp_path), labels=["no", "yes"], fixed_query=None, **options)
    frame = TokenFrame(tokenizer, config)
    model = SparseIb(task, config, frame, pretrained=True).place(Device(device, "bfloat16"))
    examples = UnitTokenizer(tokenizer, frame, task).examples([row(0), row(1)])
    batch = [Lesson(example, label=1, is_supervised=False) for example in examples]
    optimizer, losses = torch.optim.Adam(model.fresh_parameters(), 1e-2), []
    for trains in (False, True, True, False):
        with torch.autocast(device, torch.bfloat16):
            losses.append(model.train(trains)(batch)["task"])
        if trains:
            losses[-1].backward()
            optimizer.step()
    assert losses[-1] < losses[0]
