"""Three rule operations on real explanations, beside nlpaug and `negate` in a chain.

Both sides read the same 1,002 golds, 167 from each corpus's train split, for the first time. They
load their models beforehand, on the demo's rows. The chain negates one sentence of each text, as
we do. MIXEXPL_DATA_DIR names local copies of the corpora.
"""

import logging
import os
import shutil
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import Timing, timed
from corpora.published.catalog import CORPORA
from corpora.published.reading import DEMO_DIR, read_corpus
from corpora.rows import SourceRow
from perturb import Perturber
from perturb.english import conda_forge

TITLE = "antonym + negate + shuffle, one core"
PEERS = True
GOLDS_A_CORPUS = 167
_ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
#: The conda-forge packages that hold the peers' data: the platform, and the folders to keep.
_PEER_DATA = {
    "spacy-model-en_core_web_md ==3.8.0": ("noarch", ["site-packages"]),
    "nltk_data ==2022.05.27": (
        "linux-64",
        [
            "lib/nltk_data/corpora/wordnet",
            "lib/nltk_data/corpora/omw-1.4",
            "lib/nltk_data/taggers/averaged_perceptron_tagger",
            "lib/nltk_data/tokenizers/punkt",
        ],
    ),
}


def ours() -> Timing:
    os.environ.update(_ONE_CORE)
    perturber, texts = Perturber(["antonym", "negate", "shuffle"]), _real_golds()
    perturber.many(_golds(DEMO_DIR))
    return timed(lambda: perturber.many(texts), len(texts), "texts")


def baseline() -> Timing:
    os.environ.update(_ONE_CORE)
    _fetch_peer_data()
    from negate import Negator
    from nlpaug.augmenter.sentence import RandomSentAug
    from nlpaug.augmenter.word import AntonymAug
    from nltk import sent_tokenize

    antonym, shuffle = AntonymAug(aug_p=0.15), RandomSentAug()
    negator, rng = Negator(log_level=logging.ERROR), Random(0)

    def damage(text: str) -> str:
        sentences = sent_tokenize(antonym.augment(text)[0])
        chosen = rng.randrange(len(sentences))
        sentences[chosen] = negator.negate_sentence(sentences[chosen])
        return shuffle.augment(" ".join(sentences))[0]

    texts = _real_golds()
    for text in _golds(DEMO_DIR):
        damage(text)
    return timed(lambda: [damage(text) for text in texts], len(texts), "texts")


def _real_golds() -> list[str]:
    named = os.environ.get("MIXEXPL_DATA_DIR")
    return _golds(Path(named) if named else None)


def _golds(folder: Path | None) -> list[str]:
    golds, rng = [], Random(0)
    for name in CORPORA:
        rows = [row for row in read_corpus(name, folder).records if isinstance(row, SourceRow)]
        texts = sorted({row.explanation for row in rows if row.split == "train"})
        golds += rng.sample(texts, min(len(texts), GOLDS_A_CORPUS))
    return golds


def _fetch_peer_data() -> None:
    """Into the peers' environment, where NLTK looks. The first run downloads 530 MB."""
    home = Path(sys.prefix) / "data"
    if not home.is_dir():
        with TemporaryDirectory(dir=sys.prefix) as scratch:
            for package, (platform, folders) in _PEER_DATA.items():
                unpacked = Path(scratch, package.split()[0])
                conda_forge.unpack(package, unpacked, platform=platform)
                for folder in folders:
                    shutil.copytree(unpacked / folder, Path(scratch, "kept", folder))
            Path(scratch, "kept").rename(home)
    os.environ["NLTK_DATA"] = str(home / "lib" / "nltk_data")
    sys.path.append(str(home / "site-packages"))
