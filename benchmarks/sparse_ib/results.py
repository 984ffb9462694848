"""Train and score Sparse-IB for docs/sparse-ib-results.md. Run it again to resume.

python benchmarks/sparse_ib/results.py WORK_FOLDER
"""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path

from matplotlib.figure import Figure

import models
from corpora.eraser import read_eraser
from models.common.memory import keep_freed_memory

#: Tried on val for the semi-supervised model, whose p tells how few sentences are needed.
PIS = (0.05, 0.1, 0.2)
SAMPLE_ROWS = 2000
VARIANTS = ("full", "gold", "no-sparsity", "sparse-norm", "sparse-norm-c", "sparse-ib")
SHARES = (0.0, 0.01, 0.05, 0.25, 1.0)
WORK = Path(sys.argv[1])


@cache
def rows_of(data, split):
    if split != "sample":
        return read_eraser(data, split)
    test = rows_of(data, "test")
    by_document = sorted(
        test, key=lambda row: hashlib.sha256(row.documents[0].id.encode()).digest()
    )
    return by_document[:SAMPLE_ROWS]


def scores(data, split, *, variant="sparse-ib", share=0.0, pi=None):
    """ERASER's scores, and the best checkpoint's validation log."""
    folder = WORK / f"{data}-{variant}-{share:g}"
    path = WORK / f"{folder.name}-{split}-{pi or 'trained'}.json"
    if not path.exists():
        outcome = models.train("sparse-ib", data, folder, variant=variant, rationale_share=share)
        log = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
        best = next(x for x in log if x["split"] == "validation" and x["step"] == outcome.best_step)
        extractor, rows = models.Extractor(folder, pi=pi), rows_of(data, split)
        report = models.score_rationales(rows, extractor.eraser(rows), pi=extractor.pi)
        path.write_text(json.dumps(report | {"validation": best}))
    return json.loads(path.read_text())


def task_f1(report):
    return 100 * report["classification_scores"]["prf"]["macro avg"]["f1-score"]


def token_f1(report):
    return 100 * report["token_prf"]["instance_macro"]["f1"]


def show(name, report):
    task, validation = report["classification_scores"], report["validation"]
    trivial = max(report["baselines"], key=lambda each: token_f1(report["baselines"][each]))
    cells = [
        name,
        f"{task_f1(report):.1f}",
        f"{token_f1(report):.1f}",
        f"{100 * report['iou_scores'][0]['macro']['f1']:.1f}",
        f"{100 * report['token_soft_metrics']['auprc']:.1f}",
        f"{100 * task['comprehensiveness']:.1f}",
        f"{100 * report['sparsity']['tokens']:.0f}%",
        *(f"{validation[key]:.3f}" if key in validation else "" for key in ("mean_p", "spread_p")),
        f"{token_f1(report['baselines'][trivial]):.1f} ({trivial})",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def plot(reports):
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    full = scores("fever", "sample", variant="full")
    overlap = reports[0]["baselines"]["word_overlap"]
    panels = [
        ("Task F1", task_f1, task_f1(full), "full input"),
        ("Token F1", token_f1, token_f1(overlap), "word overlap"),
    ]
    for axes, (title, score, level, name) in zip(figure.subplots(1, 2), panels, strict=True):
        places = [f"{share:.0%}" for share in SHARES]
        axes.plot(places, [score(report) for report in reports], "o-", label="Sparse-IB")
        axes.axhline(level, color="grey", linestyle="--", label=name)
        axes.set(title=title, xlabel="Rows with a gold rationale")
        axes.margins(y=0.6)
        axes.legend(loc="lower right")
    figure.savefig(WORK / "rationale-share.png", dpi=110)


if __name__ == "__main__":
    keep_freed_memory()
    WORK.mkdir(parents=True, exist_ok=True)
    print("| Model | Task F1 | Token F1 | IOU F1 | AUPRC | Compr. | Kept | p | Spread | Trivial |")
    for data in ("movies", "fever"):
        for share in (0.0, 0.25):
            show(f"{data}, {share:.0%}", scores(data, "test", share=share))
    best_pi = max(PIS, key=lambda pi: token_f1(scores("fever", "val", share=0.25, pi=pi)))
    show(f"fever, 25%, pi {best_pi}", scores("fever", "test", share=0.25, pi=best_pi))
    for variant in VARIANTS:
        show(variant, scores("fever", "sample", variant=variant))
    by_share = [scores("fever", "sample", share=share) for share in SHARES]
    for share, report in zip(SHARES, by_share, strict=True):
        show(f"{share:.0%}", report)
    plot(by_share)
