"""How often `negate` and `antonym` apply to real text, and a sample of their edits to judge.

Usage: python benchmarks/rule_quality.py DATA_DIR [--split test] [--seed 0] [--sample 100]
"""

import argparse
import random
from pathlib import Path

from corpora.published.catalog import CORPORA
from corpora.published.reading import read_corpus
from corpora.rows import SourceRow
from perturb import Perturber, Result
from perturb.text.units import split

GOLDS_A_CORPUS = 200


def is_full_sentence(text: str) -> bool:
    """Judged without the parser, whose misses should count against us: mostly words, and four."""
    words = text.split()
    return len(words) >= 4 and sum(word.strip(",.").isalpha() for word in words) > 0.7 * len(words)


def marked(result: Result) -> str:
    text = result.text
    for edit, span in reversed(list(zip(result.edits, result.noise_spans, strict=True))):
        text = f"{text[: span.start]}[{edit.before} → {edit.after}]{text[span.end :]}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sample", type=int, default=100)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    golds, drawn = [], []
    for name in CORPORA:
        records = read_corpus(name, options.data_dir).records
        texts = [
            r.explanation for r in records if isinstance(r, SourceRow) and r.split == options.split
        ]
        texts = rng.sample(texts, min(len(texts), GOLDS_A_CORPUS))
        golds += texts
        for text in texts:
            prose = [text[unit.start : unit.end] for unit in split(text) if unit.is_prose]
            if full := list(filter(is_full_sentence, prose)):
                drawn.append(rng.choice(full))
    for operation, texts, kind in [("negate", drawn, "sentences"), ("antonym", golds, "golds")]:
        perturber = Perturber([operation], seed=options.seed)
        applied = sum(bool(result.edits) for result in perturber.many(texts))
        print(f"\n{operation} applies to {applied / len(texts):.1%} of {len(texts)} {kind}")
        changed = [result for result in perturber.many(drawn) if result.edits]
        for number, result in enumerate(rng.sample(changed, options.sample), start=1):
            print(number, marked(result))


if __name__ == "__main__":
    main()
