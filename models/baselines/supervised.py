"""Supervised: a language model that writes an explanation from the sample alone."""

from collections.abc import Iterable
from pathlib import Path

from mixexpl.terminal import progress_bars
from models.baselines.settings import SUPERVISED, SupervisedSettings
from models.common import checkpoint
from models.common.memory import clear_when_out_of_memory
from models.common.pretrained import CHARACTERS_A_TOKEN
from models.common.refinable import Hypotheses, refinable
from models.eib.decoding import decode, load_for_decoding
from models.eib.encoding import PromptTokenizer
from models.eib.pairs import sample_text
from models.refined import Refined

#: The most tokens of an explanation, with its end token.
MAX_TOKENS = 200


class Supervised:
    """A model from `models train supervised`, ready to use."""

    def __init__(self, folder: str | Path) -> None:
        folder = Path(folder)
        shape, config, tokenizer = checkpoint.read_description(
            folder, SUPERVISED, SupervisedSettings
        )
        self._model = load_for_decoding(folder, shape.generator(), config)
        self._encoder = PromptTokenizer(tokenizer)

    def many(
        self,
        hypotheses: Hypotheses,
        task_inputs: Iterable[str] | None = None,
        task_outputs: Iterable[str] | None = None,
        *,
        progress: bool = False,
    ) -> list[Refined]:
        """As the refiners are called. The hypotheses aren't read, and may be blank."""
        _, *sides = refinable(hypotheses, task_inputs, task_outputs, needs_hypothesis=False)
        samples = list(map(sample_text, *sides))
        context, end = self._model.context, self._encoder.end
        limit = CHARACTERS_A_TOKEN * context
        different = [sample for sample in dict.fromkeys(samples) if 0 < len(sample) <= limit]
        found = zip(different, self._encoder.prompts(different, [""] * len(different)), strict=True)
        fitting = [(sample, prompt) for sample, prompt in found if len(prompt.tokens) < context]
        outputs = decode(self._model, [p for _, p in fitting], [MAX_TOKENS] * len(fitting), end)
        results = {"": Refined("", "empty")}
        with progress_bars(show=progress) as bars, clear_when_out_of_memory("a smaller backbone"):
            for number, tokens in bars.track(outputs, len(fitting), description="Writing"):
                text = self._encoder.text(tokens)
                status = "refined" if text and tokens[-1] == end else "unfinished"
                results[fitting[number][0]] = Refined(text, status)
        return [results.get(sample, Refined("", "too-long")) for sample in samples]
