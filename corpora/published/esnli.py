"""e-SNLI (Camburu et al. 2018): inferences with explanations."""

from collections.abc import Sequence

from corpora.published.copies import obtain
from corpora.published.downloads import github
from corpora.tables import read_table

_COMMIT = "OanaMariaCamburu/e-SNLI", "7b585a3f077fdea899780eb0473940522ae44a2e"
_FILES: dict[str, dict[str, str | None]] = {
    "train": {"train_1": None, "train_2": None},
    "validation": {"dev": "d7a656d196eea18fd827d6f5486b00f5d4cf469dbf13a252cc211495a186bcb4"},
    "test": {"test": "9269aa8075dbfed0fa8a5012eb2ac9c18a92be139671f05df897f69092592927"},
}
_COLUMNS = {
    "id": "pairID",
    "premise": "Sentence1",
    "nli_hypothesis": "Sentence2",
    "label": "gold_label",
    "explanation": "Explanation_1",
}


def read_esnli(splits: Sequence[str]) -> list[dict[str, str]]:
    """Rows with `id`, `split`, `premise`, `nli_hypothesis`, `label` and the first `explanation`."""
    rows = []
    for split in splits:
        for stem, sha256 in _FILES[split].items():
            path = obtain("esnli", github(*_COMMIT, f"dataset/esnli_{stem}.csv", sha256))
            table = read_table(path, expect=_COLUMNS.values())
            columns = [table.text(table.require(column)) for column in _COLUMNS.values()]
            for row in zip(*columns, strict=True):
                rows.append(dict(zip(_COLUMNS, row, strict=True), split=split))
    return rows
