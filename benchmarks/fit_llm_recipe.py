"""The share of real OPT-13B explanations with each fault, which sets five of `llm`'s weights.

Usage: python benchmarks/fit_llm_recipe.py DATA_DIR
"""

import re
import sys
from collections import Counter
from pathlib import Path

import pandas as pd

from perturb.text.units import split

SAMPLE_COLUMNS = {
    "candidates_ecqa_dev.csv": ["q_text", "q_ans"],
    "candidates_esnli_dev.csv": ["Sentence1", "Sentence2"],
}
UNFINISHED = re.compile(r"(?:[,;:]|\b(?:a|an|the|and|or|but|of|to|is|are|because|that|if|for))\W*$")
CHAT = re.compile(r"\b(?:I|I'm|I’m|my)\b|\?")


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def covered(part: set[str], whole: set[str]) -> bool:
    return len(part) > 2 and len(part & whole) >= 0.7 * len(part)


def faults(text: str, parts: list[str], sample: str) -> dict[str, bool]:
    """Rough detectors. A sentence counts as an echo, else as a loop, else as a ramble."""
    bags = [words(part) for part in parts]
    kinds = {
        "echo"
        if covered(bag, words(sample)) or "answer is" in part
        else "loop"
        if any(covered(bag, earlier) or covered(earlier, bag) for earlier in bags[:number])
        else "ramble"
        if CHAT.search(part)
        else None
        for number, (part, bag) in enumerate(zip(parts, bags, strict=True))
        if number
    }
    found = {kind: kind in kinds for kind in ("echo", "loop", "ramble")}
    return found | {"cut-off": bool(UNFINISHED.search(text)), "lowercase": text[0].islower()}


def main() -> None:
    pairs = []
    for name, columns in SAMPLE_COLUMNS.items():
        table = pd.read_csv(Path(sys.argv[1], "eib_release", name), keep_default_na=False)
        for sample, cell in zip(
            table[columns].agg(" ".join, axis=1), table.exp_because, strict=True
        ):
            pairs += [(text.strip(), sample) for text in cell.split("\t") if text.strip()]
    counts: Counter[str] = Counter()
    for text, sample in pairs:
        counts.update(faults(text, [text[u.start : u.end] for u in split(text)], sample))
    print(f"{len(pairs)} candidates")
    for fault, count in counts.items():
        print(f"{fault}: in {count / len(pairs):.0%}; weight {0.5 * count / counts.total():.2f}")


if __name__ == "__main__":
    main()
