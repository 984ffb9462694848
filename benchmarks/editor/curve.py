"""Reason kept against length, for the bundled editor, beside the best trivial baseline.

python -m benchmarks.editor.curve
"""

import models
from benchmarks.editor.peers import answers

SETTINGS = [(3.0, None), (1.25, None), (0.5, None), (1.25, 0.6), (1.25, 0.45), (1.25, 0.3)]
MEASURES = ("length", "needed_kept", "needless_dropped", "whole_reason", "broken")
TRIVIAL = ("first_units", "random_units", "longest_units")

rows, refiner = answers(), models.Refiner()
texts = [[row[name] for row in rows] for name in ("hypothesis", "task_input", "task_output")]
for refiner.caution, refiner.keep in SETTINGS:
    predictions = [result.prediction for result in refiner.many(*texts)]
    units = [row["units"] for row in rows]
    report = models.score_explanations(predictions, hypotheses=texts[0], units=units)
    trivial = max(report["baselines"][name]["whole_reason"] for name in TRIVIAL)
    setting = f"--keep {refiner.keep}" if refiner.keep else f"--caution {refiner.caution:g}"
    cells = [f"{figure:.1f}" for figure in (*(report[name] for name in MEASURES), trivial)]
    print(f"| `{setting}` | {' | '.join(cells)} |", flush=True)
