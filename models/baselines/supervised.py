"""Supervised: a language model that writes an explanation from the sample alone."""

from collections.abc import Sequence
from pathlib import Path

import torch

from mixexpl.terminal import progress_bars
from models.baselines.settings import SUPERVISED, SupervisedSettings
from models.common import checkpoint
from models.common.batching import by_token_count
from models.common.inference import centre_logits, speed_up
from models.common.memory import clear_when_out_of_memory
from models.eib import backbone
from models.eib.encoding import CHARACTERS_A_TOKEN, Padded, Prompt, PromptTokenizer
from models.eib.model import Eib
from models.eib.pairs import sample_text
from models.eib.refiner import Refined
from perturb.runtime.device import choose_device

#: The most tokens of an explanation.
MAX_TOKENS = 200
_BATCH_TOKENS = 4_096
_MAX_BATCH_ROWS = 64


def prompts(encoder: PromptTokenizer, samples: Sequence[str]) -> list[Prompt]:
    """EIB's prompts, with no hypothesis."""
    return encoder.prompts(samples, [""] * len(samples))


class Supervised:
    """A model from `models train supervised`, ready to use."""

    def __init__(self, folder: str | Path) -> None:
        folder = Path(folder)
        shape, config, tokenizer = checkpoint.read_description(
            folder, SUPERVISED, SupervisedSettings
        )
        model = Eib(shape.generator(), config, pretrained=False)
        checkpoint.read_weights(folder, model)
        centre_logits(model.generator)
        speed_up(model.generator, choose_device())
        self._generator = model.generator
        self._encoder, self._context = PromptTokenizer(tokenizer), model.context

    def many(
        self,
        hypotheses: Sequence[str],
        task_inputs: Sequence[str] | None = None,
        task_outputs: Sequence[str] | None = None,
        *,
        progress: bool = False,
    ) -> list[Refined]:
        """As the refiners are called. The hypotheses aren't read, and may be blank."""
        columns = ([""] * len(hypotheses) if c is None else c for c in (task_inputs, task_outputs))
        samples = [sample_text(*parts) for _, *parts in zip(hypotheses, *columns, strict=True)]
        limit = CHARACTERS_A_TOKEN * self._context
        different = [sample for sample in dict.fromkeys(samples) if 0 < len(sample) <= limit]
        fitting = [p for p in prompts(self._encoder, different) if len(p.tokens) < self._context]
        results = {"": Refined("", "empty")}
        lengths = [len(prompt.tokens) for prompt in fitting]
        with progress_bars(show=progress) as bars, clear_when_out_of_memory("a smaller backbone"):
            bar = bars.add_task("Writing", total=len(fitting))
            for batch in by_token_count(lengths, tokens=_BATCH_TOKENS, max_rows=_MAX_BATCH_ROWS):
                chosen = [fitting[row] for row in batch]
                for prompt, tokens in zip(chosen, self._write(chosen), strict=True):
                    has_ended = tokens[-1] == self._encoder.vocabulary.end
                    text = self._encoder.text(tokens[: len(tokens) - has_ended])
                    status = "refined" if text and has_ended else "unfinished"
                    results[prompt.sample] = Refined(text, status)
                bars.advance(bar, len(batch))
        return [results.get(sample, Refined("", "too-long")) for sample in samples]

    @torch.inference_mode()
    def _write(self, batch: Sequence[Prompt]) -> list[list[int]]:
        """Greedy decoding. A row leaves the batch at its end token, or when it has no more room."""
        model, past = self._generator, backbone.prefix_cache(None)
        embed, device = model.get_input_embeddings(), model.device
        tokens, is_real = Padded.of([prompt.tokens[:-1] for prompt in batch], device)
        backbone.read(model, embed(tokens), is_real, past)
        rooms = [min(MAX_TOKENS, self._context - len(prompt.tokens)) for prompt in batch]
        written: list[list[int]] = [[] for _ in batch]
        active = list(range(len(batch)))
        last = torch.tensor([prompt.tokens[-1:] for prompt in batch], device=device)
        while active:
            is_real = torch.cat([is_real, is_real.new_ones(len(active), 1)], dim=1)
            states = backbone.read(model, embed(last), is_real, past)[0]
            last = model.get_output_embeddings()(states).argmax(-1)
            going = []
            for place, (row, [token]) in enumerate(zip(active, last.tolist(), strict=True)):
                written[row].append(token)
                if token != self._encoder.vocabulary.end and len(written[row]) < rooms[row]:
                    going.append(place)
            if len(going) < len(active):
                index = torch.tensor(going, dtype=torch.long, device=device)
                past.batch_select_indices(index)
                active, is_real, last = [active[n] for n in going], is_real[index], last[index]
        return written
