"""spaCy's English model: fetching it, and parsing with it."""

import importlib.util
import json
import re
import sys
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perturb.english import conda_forge
from perturb.errors import PerturbError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token
    from threadpoolctl import ThreadpoolController

MODEL = "en_core_web_sm"
VERSION = "3.8.0"
#: A token's text, tag and relation to its head.
_Word = tuple[str, str, str]


def locate() -> str | Path:
    """The model's name if it is installed, else its folder in the user's cache."""
    if importlib.util.find_spec(MODEL):
        return MODEL
    import platformdirs

    folder = platformdirs.user_cache_path("mixexpl") / f"{MODEL}-{VERSION}"
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            try:
                conda_forge.unpack(f"spacy-model-{MODEL} =={VERSION}", Path(scratch))
                (Path(scratch) / "site-packages" / MODEL / folder.name).rename(folder)
            except Exception as error:
                if not folder.is_dir():  # Else another process got there first.
                    raise PerturbError(
                        f"Couldn't fetch spaCy's {MODEL} from conda-forge ({error}). With a "
                        f"network, try again, or run `python -m spacy download {MODEL}`."
                    ) from error
    return folder


def keep_torch_out() -> None:
    """Halve spaCy's start-up, in a process of our own. It imports torch only for its users."""
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("thinc.compat")
        finally:
            del sys.modules["torch"]


@cache
def pipeline() -> "Language":
    import spacy
    from thinc.api import NumpyOps

    nlp = spacy.load(locate(), exclude=["ner"])
    # NumPy's matrix products are several times as fast as those that spaCy brings.
    for name in ("tok2vec", "tagger", "parser"):
        for layer in nlp.get_pipe(name).model.walk():  # type: ignore[attr-defined]
            layer.ops = NumpyOps(use_blis=False)
    return nlp


def parse(sentences: Iterable[str]) -> list["Doc"]:
    """Tags and dependencies of texts that are one sentence each. Ask `lemma_of` for lemmas.

    The model knows only the straight apostrophe, which takes the curly one's place in the parse.
    """
    docs = [pipeline().make_doc(sentence.replace("’", "'")) for sentence in sentences]
    for doc in docs:
        for token in doc[1:]:
            token.is_sent_start = False
    # Sums round differently on more threads, which would tie the parse to the worker count.
    with _thread_pools().limit(limits=1, user_api="blas"):
        docs = list(pipeline().pipe(docs, batch_size=64, disable=["attribute_ruler", "lemmatizer"]))
    for doc in docs:
        doc.tensor = doc.tensor[:0].copy()
        _set_parts_of_speech(doc)
    return docs


def lemma_of(token: "Token") -> str:
    ruled = _ruled(_as_the_rules_see(token))
    token.morph = ruled.morph
    lemmatizer: Any = pipeline().get_pipe("lemmatizer")
    return token.lemma_ or ruled.lemma_ or lemmatizer.lemmatize(token)[0]


def _set_parts_of_speech(doc: "Doc") -> None:
    context: list[_Word] = []
    for token in doc:
        word = _as_the_rules_see(token)
        token.pos = _ruled(*context, word).pos
        context = [word] if word[2] == "expl" else []  # Only "there is" takes two words.


def _as_the_rules_see(token: "Token") -> _Word:
    """The model's attribute rules treat alike all the words that they don't name."""
    return token.lower_ if token.lower_ in _named_words() else "word", token.tag_, token.dep_


@cache
def _ruled(*words: _Word) -> "Token":
    """The last word, with what the rules give it. To match them anew takes as long as a parse."""
    from spacy.tokens import Doc

    texts, tags, relations = map(list, zip(*words, strict=True))
    doc = Doc(pipeline().vocab, texts, tags=tags, deps=relations)
    return pipeline().get_pipe("attribute_ruler")(doc)[-1]


@cache
def _named_words() -> frozenset[str]:
    rules = pipeline().get_pipe("attribute_ruler").patterns  # type: ignore[attr-defined]
    return frozenset(re.findall(r"[\w'/]+", json.dumps(rules)))


@cache
def _thread_pools() -> "ThreadpoolController":
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
