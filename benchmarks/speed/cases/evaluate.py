"""BLEU, ROUGE-L, CIDEr and BERTScore of 150 ECQA rows, beside `pycocoevalcap` and `bert-score`.

Both sides use layer 17 of RoBERTa-large, loaded and warmed up beforehand, and the peers keep their
defaults. Ours also gives its other scores and their intervals, but no baselines' scores.
"""

import csv

from benchmarks.speed.timing import Timing, timed
from corpora.published.eib_release import locate

TITLE = "`evaluate explanations`"
PEERS = True
ROWS = 150
WARM_UP = (["Ice floats."], ["Ice is light."])


def ours() -> Timing:
    from models import score_explanations
    from models.metrics.bertscore import BertScorer

    scorer, columns = BertScorer(), texts()
    scorer.score(*WARM_UP)
    return timed(lambda: score_explanations(*columns, bertscorer=scorer), ROWS, "rows")


def baseline() -> Timing:
    from bert_score import BERTScorer
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    scorer = BERTScorer("FacebookAI/roberta-large", num_layers=17)
    predictions, references = texts()
    scorer.score(*WARM_UP)

    def score() -> None:
        by_row = [{n: [text] for n, text in enumerate(c)} for c in (references, predictions)]
        for metric in (Bleu(4), Rouge(), Cider()):
            metric.compute_score(*by_row)
        scorer.score(predictions, references)

    return timed(score, ROWS, "rows")


def texts() -> list[list[str]]:
    """The hypotheses, as predictions, and their golds. The peers' environment has no pyarrow."""
    with locate("eib:prompt_filter_ecqa_test").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[:ROWS]
    return [[row[name].split("<|exp|>")[-1] for row in rows] for name in ("expl_ipt", "expl_opt")]
