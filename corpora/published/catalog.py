"""The six MIXEXPL corpora: their files, publishers and licences."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TextIO

from corpora.published import formats
from corpora.published.downloads import Download, github


@dataclass(frozen=True, kw_only=True)
class Part:
    """One file of a corpus."""

    #: None if the publisher made no splits.
    split: str | None
    #: Matches the file's name, in a folder or in the archive.
    pattern: str
    download: Download


@dataclass(frozen=True, kw_only=True)
class Corpus:
    read: Callable[[TextIO, str | None], formats.Records]
    parts: tuple[Part, ...]
    credit: str
    licence: str
    encoding: str = "utf-8-sig"


def _on_github(repository: str, commit: str, **paths: str) -> tuple[Part, ...]:
    downloads = {split: github(repository, commit, path) for split, path in paths.items()}
    return tuple(
        Part(split=split, pattern=download.name, download=download)
        for split, download in downloads.items()
    )


_RATIONALE_GEN = "fabrahman/RationaleGen", "16be7eb0491f0173a8c77ee714627ea5a3a3f084"
_PUBHEALTH = Download(
    url="https://drive.google.com/uc?export=download&id=1eTtRs5cUlBP5dXsx-FTAlmXuB6JQi2qj",
    name="PUBHEALTH.zip",
    sha256="3f0a5541f4a60c09a138a896621402893ce4b3a37060363d9257010c2c27fc3a",
)

CORPORA = {
    "science_qa": Corpus(
        read=formats.read_science_qa,
        encoding="latin-1",
        parts=(
            Part(
                split=None,
                pattern="Elementary-NDMC-Train-WithExplanations.csv",
                download=Download(
                    url="http://ai2-website.s3.amazonaws.com/data/COLING2016_Explanations_Oct2016.zip",
                    name="COLING2016_Explanations_Oct2016.zip",
                ),
            ),
        ),
        credit="Science QA (Jansen et al. 2016)",
        licence="none stated",
    ),
    "sen_making": Corpus(
        read=formats.read_sen_making,
        parts=(
            Part(
                split=None,
                pattern="dataset.jsonl",
                download=github(
                    "wangcunxiang/Sen-Making-and-Explanation",
                    "f3675724c21f5c868a0eabd2ae3c9c1c3cbd4711",
                    "dataset.jsonl",
                ),
            ),
        ),
        credit="Sen-Making (Wang et al. 2019)",
        licence="see the publisher",
    ),
    "liar_plus": Corpus(
        read=formats.read_liar_plus,
        parts=_on_github(
            "Tariq60/LIAR-PLUS",
            "992bfd97555631e48b6bddb1a87aa61c51ee1197",
            train="dataset/tsv/train2.tsv",
            validation="dataset/tsv/val2.tsv",
            test="dataset/tsv/test2.tsv",
        ),
        credit="LIAR-PLUS (Alhindi et al. 2018)",
        licence="CC0",
    ),
    "pubhealth": Corpus(
        read=formats.read_pubhealth,
        parts=(
            Part(split="train", pattern="train.tsv", download=_PUBHEALTH),
            Part(split="validation", pattern="dev.tsv", download=_PUBHEALTH),
            Part(split="test", pattern="test.tsv", download=_PUBHEALTH),
        ),
        credit="PubHealth (Kotonya and Toni 2020)",
        licence="MIT",
    ),
    "e_delta_nli": Corpus(
        read=formats.read_e_delta_nli,
        parts=tuple(
            Part(
                split=split,
                pattern=f"{stem}_rationalized_*.jsonl",
                download=github(
                    *_RATIONALE_GEN,
                    f"data/defeasible-snli/{source}_supervision/{stem}_rationalized_{source}.jsonl",
                ),
            )
            for split, stem, source in [
                ("train", "train", "conceptnet"),
                ("validation", "dev", "comet"),
                ("test", "test", "comet"),
            ]
        ),
        credit="E-δ-NLI (Brahman et al. 2021)",
        licence="none stated",
    ),
    "aqua_rat": Corpus(
        read=formats.read_aqua_rat,
        parts=_on_github(
            "google-deepmind/AQuA",
            "26b64ed1f22208c6742f47df547dfd65088ec30d",
            train="train.json",
            validation="dev.json",
            test="test.json",
        ),
        credit="AQuA-RAT (Ling et al. 2017)",
        licence="Apache-2.0",
    ),
}
