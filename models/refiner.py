"""`Refiner`: the editor, or the paper's generator, ready to use."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from corpora.tables.table import batches
from mixexpl.errors import SettingsError
from mixexpl.terminal import progress_bars
from models.common.memory import clear_when_out_of_memory
from models.common.refinable import Hypotheses, refinable
from models.editor.editing import PassageScores, edit
from models.editor.language import foreign_units
from models.editor.passage import Passage
from models.editor.settings import CAUTION
from models.refined import Refined, with_changes
from models.refiner_names import DEFAULT, EDITOR, GENERATOR, SELECTOR, find_refiner
from perturb.text.units import MAX_CHARACTERS

#: Rows are read and sorted this many at a time, which bounds the memory.
_ROWS_AT_ONCE = 256


class Refiner:
    """`model` is "default" for the bundled editor, or a trained model's folder or Hub id.

    A higher `caution` makes it drop less. With `keep`, it drops more until at most that share of
    a text's words is left, as far as the rules of safety allow.
    """

    def __init__(
        self, model: str | Path = DEFAULT, *, caution: float = CAUTION, keep: float | None = None
    ) -> None:
        kind, folder = find_refiner(model)
        if keep is not None and not 0 < keep <= 1:
            raise SettingsError(f"--keep is a share above 0 and up to 1, such as 0.5, not {keep}.")
        if not abs(caution) < float("inf"):
            raise SettingsError(f"--caution must be a number, such as 2, not {caution}.")
        self.caution, self.keep = caution, keep
        self._refine: Callable[[Sequence[Passage]], list[Refined]] = self._edit
        self._score: Callable[[Sequence[Passage]], list[PassageScores]]
        if kind == EDITOR:
            from models.editor.scoring import TrainedEditor

            self._score = TrainedEditor(folder)
        elif kind == SELECTOR:
            from models.editor.format_1 import selector_scores

            self._score = selector_scores(folder)
        elif kind != GENERATOR:
            raise SettingsError(f"{model} is a baseline. Load it with `models.load_refiner`.")
        elif keep is not None:
            raise SettingsError(f"--keep is for an editor, and {model} is the paper's generator.")
        else:
            self._refine = _generating(folder)

    def __call__(self, hypothesis: str, task_input: str = "", task_output: str = "") -> Refined:
        return self.many([hypothesis], [task_input], [task_output])[0]

    def many(
        self,
        hypotheses: Hypotheses,
        task_inputs: Iterable[str] | None = None,
        task_outputs: Iterable[str] | None = None,
        *,
        progress: bool = False,
    ) -> list[Refined]:
        """Refine texts, or the rows of a DataFrame or a Dataset. The results keep their order."""
        rows = list(zip(*refinable(hypotheses, task_inputs, task_outputs), strict=True))
        results: list[Refined] = []
        with progress_bars(show=progress) as bars, clear_when_out_of_memory("MIXEXPL_DEVICE=cpu"):
            bar = bars.add_task("Refining", total=len(rows))
            for some in batches(rows, _ROWS_AT_ONCE):
                results += self._refine([Passage(*row) for row in some])
                bars.advance(bar, len(some))
        return results

    def _edit(self, passages: Sequence[Passage]) -> list[Refined]:
        results, readable = [], {}
        for row, passage in enumerate(passages):
            if len(passage.text) > MAX_CHARACTERS:
                status = "too-long"
            elif not passage.units:
                status = "empty"
            elif (foreign := foreign_units(passage)) is None:
                status = "not-english"
            else:
                status, readable[row] = "", foreign
            results.append(Refined(passage.text, status))
        for row, scores in zip(readable, self._score([passages[n] for n in readable]), strict=True):
            results[row] = edit(
                passages[row], scores.sparing(readable[row]), self.caution, self.keep
            )
        return results


def _generating(folder: Path) -> Callable[[Sequence[Passage]], list[Refined]]:
    from models.eib.generator import Generator

    generator = Generator(folder)

    def refine(passages: Sequence[Passage]) -> list[Refined]:
        rows = [(each.text, each.task_input, each.task_output) for each in passages]
        results = generator.many(*zip(*rows, strict=True)) if rows else []
        return [with_changes(row[0], result) for row, result in zip(rows, results, strict=True)]

    return refine
