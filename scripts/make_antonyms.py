"""Write the package's WordNet tables. Run `python -m nltk.downloader wordnet` first."""

import gzip
from collections import Counter
from pathlib import Path

from nltk.corpus import wordnet

DATA = Path(__file__).parents[1] / "perturb" / "english" / "data"
PARTS_OF_SPEECH = {"a": "ADJ", "r": "ADV", "v": "VERB", "n": "NOUN"}


def sense_weights(word: str, pos: str) -> list[float]:
    """How often each sense was tagged, plus a share that falls with its rank in the entry."""
    senses = wordnet.lemmas(word, pos)
    return [sense.count() + 1 / rank for rank, sense in enumerate(senses, start=1)]


def antonym_rows(word: str, pos: str) -> list[str]:
    """For each antonym: the percentage of the word's uses that it opposes, and its own count."""
    weights = sense_weights(word, pos)
    opposed: Counter[str] = Counter()
    for sense, weight in zip(wordnet.lemmas(word, pos), weights, strict=True):
        for antonym in sorted({antonym.name() for antonym in sense.antonyms()}):
            opposed[antonym] += weight  # type: ignore[assignment]
    return [
        f"{word}\t{PARTS_OF_SPEECH[pos]}\t{antonym}\t{round(100 * weight / sum(weights))}\t"
        f"{sum(sense.count() for sense in wordnet.lemmas(antonym, pos))}\n"
        for antonym, weight in opposed.most_common()
        if antonym.isalpha() and antonym.islower()
    ]


def main() -> None:
    if wordnet.get_version() != "3.0":
        raise SystemExit(f"Found WordNet {wordnet.get_version()}, and the tables are of 3.0.")
    rows = [
        row
        for pos in PARTS_OF_SPEECH
        for word in sorted(wordnet.all_lemma_names(pos))
        if word.isalpha()
        for row in antonym_rows(word, pos)
    ]
    (DATA / "antonyms.tsv").write_text("word\tpos\tantonym\tshare\tcount\n" + "".join(rows))

    words = {row.split("\t")[0] for row in rows}
    pairs = (name.split("_") for name in sorted(set(wordnet.all_lemma_names())))
    phrases = [" ".join(pair) for pair in pairs if len(pair) == 2 and words.intersection(pair)]
    (DATA / "phrases.txt.gz").write_bytes(gzip.compress("\n".join(phrases).encode(), mtime=0))


if __name__ == "__main__":
    main()
