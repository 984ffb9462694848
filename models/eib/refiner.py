"""Refining explanations with a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mixexpl.terminal import progress_bars
from models.common.inference import centre_logits, speed_up
from models.common.memory import clear_when_out_of_memory
from models.eib import stored
from models.eib.decoding import decode
from models.eib.encoding import CHARACTERS_A_TOKEN, Prompt, PromptTokenizer
from models.eib.pairs import sample_text
from models.eib.settings import CAUTION
from perturb.runtime.device import choose_device

#: Rows are tokenized and sorted this many at a time, which bounds the memory.
_ROWS_AT_ONCE = 4_096


@dataclass(frozen=True)
class Refined:
    prediction: str
    #: `refined` or `unchanged`; or `empty`, `too-long` or `unfinished`, with the text as it was.
    status: str


class Refiner:
    """A trained EIB model, ready to use. A higher `caution` makes it drop fewer words."""

    def __init__(self, folder: str | Path, *, caution: float = CAUTION) -> None:
        model, tokenizer = stored.load(Path(folder))
        self._model, self._encoder, self.caution = model, PromptTokenizer(tokenizer), caution
        device = choose_device()
        if hasattr(model, "scorer"):  # Only training scores the sample.
            del model.scorer
        if hasattr(model, "encoder"):
            model.encoder.set_output_embeddings(None)
        centre_logits(model.generator)
        for name, part in model.named_children():
            is_small = name in ("bottleneck", "selector")
            speed_up(part, replace(device, precision="float32") if is_small else device)

    def __call__(self, hypothesis: str, task_input: str = "", task_output: str = "") -> Refined:
        return self.many([hypothesis], [task_input], [task_output])[0]

    def many(
        self,
        hypotheses: Sequence[str],
        task_inputs: Sequence[str] | None = None,
        task_outputs: Sequence[str] | None = None,
        *,
        progress: bool = False,
    ) -> list[Refined]:
        """Refine in length-sorted batches. The results are in the order of `hypotheses`."""
        texts, context = list(hypotheses), self._model.context
        columns = ([""] * len(texts) if c is None else c for c in (task_inputs, task_outputs))
        samples = [sample_text(*parts) for _, *parts in zip(texts, *columns, strict=True)]
        results = [Refined(text, "too-long" if text.strip() else "empty") for text in texts]
        rows = [
            row
            for row, text in enumerate(texts)
            if text.strip() and len(text) + len(samples[row]) <= CHARACTERS_A_TOKEN * context
        ]
        with progress_bars(show=progress) as bars, clear_when_out_of_memory("a smaller backbone"):
            bar = bars.add_task("Refining", total=len(texts), completed=len(texts) - len(rows))
            advance = partial(bars.advance, bar)
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                some = rows[start : start + _ROWS_AT_ONCE]
                found = self._encoder.prompts([samples[n] for n in some], [texts[n] for n in some])
                prompts = {
                    n: p for n, p in zip(some, found, strict=True) if len(p.tokens) < context
                }
                advance(len(some) - len(prompts))
                outputs = decode(
                    self._model,
                    self._encoder,
                    list(prompts.values()),
                    caution=self.caution,
                    advance=advance,
                )
                for (row, prompt), tokens in zip(prompts.items(), outputs, strict=True):
                    results[row] = self._result(texts[row], prompt, tokens)
        return results

    def _result(self, hypothesis: str, prompt: Prompt, tokens: list[int] | None) -> Refined:
        own = prompt.tokens[prompt.hypothesis_span]
        text = self._encoder.text(tokens or [])
        if tokens is None and len(prompt.tokens) + len(own) >= self._model.context:
            return Refined(hypothesis, "too-long")
        if not text:
            return Refined(hypothesis, "unfinished")
        if tokens == own or text == prompt.hypothesis:
            return Refined(hypothesis, "unchanged")
        return Refined(text, "refined")
