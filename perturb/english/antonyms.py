"""The antonym of a word's usual sense, from WordNet 3.0."""

import csv
import gzip
import tomllib
from functools import cache
from pathlib import Path

from perturb.english.dictionary import is_english_word

_DATA = Path(__file__).parent / "data"
# An antonym must oppose this percentage of a word's uses: rare senses make most bad swaps.
_LEAST_SHARE = 45
# How often WordNet's tagged texts must use the antonym itself.
_LEAST_COUNT = {"ADJ": 0, "ADV": 0, "VERB": 2, "NOUN": 3}


@cache
def table() -> dict[tuple[str, str], str]:
    """The antonym of each (lemma, part of speech)."""
    choices = tomllib.loads((_DATA / "antonym_choices.toml").read_text("utf-8"))
    never = {(word, pos) for pos in choices for word in choices[pos]["never"].split()}
    with (_DATA / "antonyms.tsv").open(encoding="utf-8") as file:
        rows = [
            row
            for row in csv.DictReader(file, delimiter="\t")
            if int(row["share"]) >= _LEAST_SHARE
            and int(row["count"]) >= _LEAST_COUNT[row["pos"]]
            and (row["word"], row["pos"]) not in never
            and (int(row["count"]) or _is_everyday(row["antonym"]))
        ]
    rows.sort(key=lambda row: (int(row["share"]), int(row["count"])))
    found = {(row["word"], row["pos"]): row["antonym"] for row in rows}
    for pos in choices:
        found |= {(word, pos): antonym for word, antonym in choices[pos]["prefer"].items()}
    return found


def _is_everyday(word: str) -> bool:
    return not word.startswith("non") and is_english_word(word)


@cache
def fixed_phrases() -> frozenset[str]:
    """Two-word entries, such as "high school", whose words don't keep their own meaning."""
    return frozenset(gzip.decompress((_DATA / "phrases.txt.gz").read_bytes()).decode().split("\n"))
