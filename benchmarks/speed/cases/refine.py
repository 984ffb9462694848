"""The default EIB model on the authors' 2,194 ECQA rows, beside a row at a time with `generate`.

The baseline is the plain form of the same decoding on the same model: fp32, a token a pass, with
the cache. It is timed on every 22nd row. Both sides load and warm up beforehand. EIB_MODEL names
the folder of a trained model.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import models
from benchmarks.speed.timing import Timing, timed
from corpora.pairs import read_pairs
from corpora.published.eib_release import locate
from models.common.memory import keep_freed_memory
from models.eib import backbone, stored
from models.eib.decoding import start_rows
from models.eib.encoding import PromptTokenizer
from models.eib.pairs import sample_text
from models.eib.settings import CAUTION

TITLE = "`refine`, 2,194 ECQA rows"
WARM_UP = ("ice is light. ice is light.", "Why does ice float?", "It is less dense.")


def ours() -> Timing:
    keep_freed_memory()  # As the command does.
    refiner, columns = models.Refiner(model_folder()), list(zip(*ecqa_rows(), strict=True))
    refiner(*WARM_UP)
    return timed(lambda: refiner.many(*columns), len(columns[0]), "rows")


def baseline() -> Timing:
    return one_at_a_time(plain_refiner(model_folder()))


def one_at_a_time(refine: Callable[[str, str, str], object]) -> Timing:
    rows = ecqa_rows()[::22]
    refine(*WARM_UP)
    return timed(lambda: [refine(*row) for row in rows], len(rows), "rows")


def model_folder() -> Path:
    if not os.environ.get("EIB_MODEL"):
        sys.exit("Set EIB_MODEL to the folder of a model from `models train eib`.")
    return Path(os.environ["EIB_MODEL"])


def ecqa_rows() -> list[tuple[str, str, str]]:
    pairs = read_pairs(locate("eib:prompt_filter_ecqa_test"))
    return list(zip(*map(pairs.require, ("hypothesis", "task_input", "task_output")), strict=True))


def plain_refiner(folder: Path) -> Callable[[str, str, str], str]:
    model, tokenizer = stored.load(folder)
    encoder, generator = PromptTokenizer(tokenizer), model.generator
    table = generator.get_input_embeddings()

    @torch.inference_mode()
    def refine(hypothesis: str, task_input: str, task_output: str) -> str:
        [prompt] = encoder.prompts([sample_text(task_input, task_output)], [hypothesis])
        [row] = start_rows(model, encoder, [prompt], CAUTION)
        past = backbone.prefix_cache(
            None if row.t is None else model.bottleneck.prefix(row.t[None])
        )
        prefix = past.get_seq_length()

        def show_hint(_: Any, __: Any, embedded: Tensor) -> None:
            hint = torch.tensor(row.cursor.hint())
            embedded[0, -1] += model.hinter.embed(hint, table.weight.__getitem__)

        def favour_hint(_: Any, states: tuple[Tensor], logits: Tensor) -> None:
            model.hinter.adjust(logits[0, -1], states[0][0, -1], torch.tensor(row.cursor.hint()))

        def keep_to_draft(_: Tensor, logits: Tensor) -> Tensor:
            logits[0, row.write(int(logits.argmax()), logits[0], row.cursor.hint())] = torch.inf
            return logits

        hooks = []
        if model.settings.selects_words:
            hooks.append(table.register_forward_hook(show_hint))
            hooks.append(generator.get_output_embeddings().register_forward_hook(favour_hint))
        tokens = torch.tensor([[0] * prefix + prompt.tokens])  # It skips what the cache covers.
        generator.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            position_ids=(torch.arange(tokens.shape[1]) - prefix).clamp(min=0)[None],
            logits_processor=[keep_to_draft],
            max_new_tokens=row.room,
            do_sample=False,
            eos_token_id=row.end,
            pad_token_id=row.end,
            **{backbone.cache_argument(type(generator).forward): past},
        )
        for hook in hooks:
            hook.remove()
        text = encoder.text(row.written) if row.finished else ""
        return hypothesis if text in ("", prompt.hypothesis) else text

    return refine
