"""Running a trained editor on passages."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import torch

from models.common import checkpoint
from models.common.batching import by_token_count
from models.common.inference import speed_up
from models.common.pretrained import encoder_window
from models.editor.adapter import merge
from models.editor.editing import PassageScores
from models.editor.model import Editor
from models.editor.passage import Passage
from models.editor.settings import KIND, EditorSettings
from models.editor.windows import WindowCutter
from perturb.runtime.device import batch_sizes, choose_device

#: A word that the model didn't read stays as it is: its log-odds of going, then its case.
_UNREAD = (-30.0, 1.0, 0.0, 0.0)


class TrainedEditor:
    def __init__(self, folder: Path) -> None:
        settings, config, tokenizer = checkpoint.read_description(folder, KIND, EditorSettings)
        model = Editor(settings, config, checkpoint.fetched_backbone(folder), torch.float32)
        checkpoint.read_weights(folder, model)
        merge(model.encoder)
        speed_up(model.encoder, device := choose_device())
        self._model, self._tokens = (
            model.eval().to(device.name),
            batch_sizes(device.name).read_tokens,
        )
        self._cutter = WindowCutter(tokenizer, encoder_window(tokenizer, config))

    @torch.inference_mode()
    def __call__(self, passages: Sequence[Passage]) -> list[PassageScores]:
        windows = [
            (row, window)
            for row, each in enumerate(passages)
            for window in self._cutter.windows(each)
        ]
        of_words = [np.tile(_UNREAD, (1 + sum(map(len, each.words)), 1)) for each in passages]
        of_units: list[list[list[float]]] = [[] for _ in windows]
        for batch in by_token_count(
            [len(window.tokens) for _, window in windows], tokens=self._tokens
        ):
            logits = self._model.score([windows[n][1] for n in batch])
            units = logits.units.softmax(-1).cpu().numpy()
            words = torch.cat([logits.words.diff(), logits.capitals.softmax(-1)], -1).cpu().numpy()
            for place, n in enumerate(batch):
                row, window = windows[n]
                of_units[n] = units[place, : len(window.unit_features)].tolist()
                of_words[row][window.words.numpy()] = words[place, : len(window.words)]
        chances: list[list[Sequence[float]]] = [[] for _ in passages]
        for (row, _), some in zip(windows, of_units, strict=True):
            chances[row] += some
        results = []
        for passage, own, words in zip(passages, chances, of_words, strict=True):
            edges = list(pairwise(accumulate(map(len, passage.words), initial=1)))
            odds, capitals = words[:, 0].tolist(), words[:, 1:].tolist()
            results.append(
                PassageScores(own, [odds[a:b] for a, b in edges], [capitals[a:b] for a, b in edges])
            )
        return results
