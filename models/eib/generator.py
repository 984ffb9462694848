"""Rewriting explanations with the paper's model."""

from collections.abc import Iterable
from pathlib import Path

from mixexpl.terminal import progress_bars
from models.common.memory import clear_when_out_of_memory
from models.common.pretrained import CHARACTERS_A_TOKEN
from models.common.refinable import Hypotheses, refinable
from models.eib import stored
from models.eib.decoding import decode, load_for_decoding
from models.eib.encoding import Prompt, PromptTokenizer
from models.eib.pairs import sample_text
from models.errors import ModelError
from models.refined import Refined

#: Rows are tokenized and sorted this many at a time, which bounds the memory.
_ROWS_AT_ONCE = 4_096
#: How many tokens an output may have beyond half as many again as its hypothesis.
_SPARE_TOKENS = 16


class Generator:
    """A model from `models train eib --preset paper`, ready to use.

    A status is `refined` or `unchanged`; or `empty`, `too-long` or `unfinished`, with the text as
    it was.
    """

    def __init__(self, folder: str | Path) -> None:
        if stored.has_selector(folder):
            raise ModelError(
                f"{folder} refines by its selector, and its generator can't run alone."
            )
        settings, config, tokenizer = stored.read_description(Path(folder))
        self._model = load_for_decoding(Path(folder), settings, config)
        self._encoder = PromptTokenizer(tokenizer)

    def many(
        self,
        hypotheses: Hypotheses,
        task_inputs: Iterable[str] | None = None,
        task_outputs: Iterable[str] | None = None,
        *,
        progress: bool = False,
    ) -> list[Refined]:
        """Refine in length-sorted batches. The results are in the order of `hypotheses`."""
        texts, *sides = refinable(hypotheses, task_inputs, task_outputs)
        samples, context = list(map(sample_text, *sides)), self._model.context
        results = [Refined(text, "too-long" if text.strip() else "empty") for text in texts]
        rows = [
            row
            for row, text in enumerate(texts)
            if text.strip() and len(text) + len(samples[row]) <= CHARACTERS_A_TOKEN * context
        ]
        with progress_bars(show=progress) as bars, clear_when_out_of_memory("a smaller backbone"):
            bar = bars.add_task("Refining", total=len(texts), completed=len(texts) - len(rows))
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                some = rows[start : start + _ROWS_AT_ONCE]
                found = self._encoder.prompts([samples[n] for n in some], [texts[n] for n in some])
                fitting = [
                    (n, p) for n, p in zip(some, found, strict=True) if len(p.tokens) < context
                ]
                bars.advance(bar, len(some) - len(fitting))
                prompts = [prompt for _, prompt in fitting]
                limits = [len(p.hypothesis[1:]) * 3 // 2 + _SPARE_TOKENS for p in prompts]
                for number, tokens in decode(self._model, prompts, limits, self._encoder.end):
                    row, prompt = fitting[number]
                    results[row] = self._result(texts[row], prompt, tokens)
                    bars.advance(bar)
        return results

    def _result(self, hypothesis: str, prompt: Prompt, tokens: list[int]) -> Refined:
        own, text = prompt.hypothesis[1:], self._encoder.text(tokens)
        has_ended = tokens[-1] == self._encoder.end
        if not has_ended and len(prompt.tokens) + len(own) >= self._model.context:
            return Refined(hypothesis, "too-long")
        if not (has_ended and text):
            return Refined(hypothesis, "unfinished")
        if tokens[:-1] == own or text == hypothesis.strip():
            return Refined(hypothesis, "unchanged")
        return Refined(text, "refined")
