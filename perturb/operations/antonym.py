"""Swapping words for their opposites."""

import re
from functools import cache, lru_cache
from random import Random
from typing import TYPE_CHECKING

from perturb.english import antonyms
from perturb.english.dictionary import lemmas
from perturb.english.grammar import (
    SentenceRewrite,
    article_for,
    children,
    clause_head,
    end_of,
    inflect,
    neighbour,
    swap,
)
from perturb.english.parsing import lemma_of
from perturb.text.edits import Edit

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

SHARE_OF_KEYWORDS = 0.15

_LETTERS = re.compile("[a-z]+")
_KEYWORDS = {"ADJ", "ADV", "VERB", "NOUN"}
_QUANTIFIERS = frozenset("more less fewer many few most least".split())
_BASE_TAGS = {"JJ", "RB", "NN", "VB", "VBP"}
_WITHOUT_SUFFIX = {"JJR": "more {}", "JJS": "most {}"}
_PEOPLE = frozenset(
    "man woman lady person people boy girl child kid guy couple gentleman adult brother sister "
    "son daughter male female worker voter patient he she they we i you who".split()
)
#: Verbs that take the same prepositions as their antonyms.
_SAME_PREPOSITIONS = frozenset(
    "rise fall drop grow shrink increase decrease reduce raise lower agree disagree sit stand "
    "smile float sink melt freeze improve worsen win".split()
)
_BOUND_PREPOSITIONS = frozenset("to from at into of on with for as than against about".split())
_ONLY_WITH_OBJECT = frozenset(
    "lose gain raise lower reduce cause prevent allow support save build create confirm ignore "
    "absorb accept approve include like enjoy protect subtract fill".split()
)
_ONLY_WITHOUT_OBJECT = frozenset("rise fall drop grow stand sit float sink laugh cry".split())


class Antonym(SentenceRewrite):
    """Swap 15% of a sentence's keywords, and at least one, for inflected antonyms."""

    family = "replacement"
    nothing_found = "no-antonym"

    def may_rewrite(self, sentence: str) -> bool:
        return any(map(_may_have_opposite, _LETTERS.findall(sentence.lower())))

    def rewrite(self, doc: "Doc", closed: set["Token"], rng: Random) -> list[Edit]:
        keywords = [token for token in doc if token.pos_ in _KEYWORDS]
        present = {token.lower_ for token in doc}
        swaps = [
            (token, opposite)
            for token in keywords
            if _may_have_opposite(token.lower_)
            and (opposite := _opposite(token))
            and clause_head(token) not in closed
            and _stands_alone(token)
            and opposite not in present  # "hot and cold" would become "cold and cold".
        ]
        count = max(1, int(SHARE_OF_KEYWORDS * len(keywords)))
        chosen: dict[Token, list[Edit]] = {}
        for token, opposite in rng.sample(swaps, len(swaps)):
            # Opposing both a word and its modifier, as in "less harmful", would cancel out.
            linked = any(
                other.head in (token, token.head) or token.head == other for other in chosen
            )
            if len(chosen) < count and not linked:
                chosen[token] = _with_article(token, opposite)
        return [edit for edits in chosen.values() for edit in edits]


@lru_cache(maxsize=65536)
def _may_have_opposite(word: str) -> bool:
    forms = {word}.union(*lemmas(word).values())
    return word in _QUANTIFIERS or not forms.isdisjoint(_words_with_antonyms())


@cache
def _words_with_antonyms() -> frozenset[str]:
    return frozenset(lemma for lemma, _ in antonyms.table())


def _stands_alone(token: "Token") -> bool:
    """Not part of a name, a compound, a fixed phrase, or a measure such as "ten years old"."""
    opens = all(before.is_punct for before in token.doc[: token.i])
    text = token.doc.text
    edges = text[max(0, token.idx - 1) : token.idx] + text[end_of(token) : end_of(token) + 1]
    following = token.doc[token.i + 1 : token.i + 2]
    pairs = [f"{neighbour(token, -1)} {form}" for form in (token.lower_, lemma_of(token))]
    pairs += [
        f"{token.lower_} {form}" for next_ in following for form in (next_.lower_, lemma_of(next_))
    ]
    in_name = token.is_title and any(next_.is_title for next_ in following)
    return (
        (token.is_lower or opens or text.isupper())
        and not in_name
        and not any(edge.isalnum() or edge in "-/_" for edge in edges)
        and token.dep_ != "compound"
        and neighbour(token, -1) not in ("how", "as")
        and not (token.tag_ in ("JJ", "RB") and children(token, "npadvmod"))
        and (token.lower_ in _QUANTIFIERS or antonyms.fixed_phrases().isdisjoint(pairs))
    )


def _opposite(token: "Token") -> str | None:
    if token.lower_ in _QUANTIFIERS:
        return _opposite_quantifier(token)
    lemma = lemma_of(token).lower()
    if lemma == "well" and token.tag_ in ("JJR", "JJS"):
        lemma = "good"
    antonym = antonyms.table().get((lemma, token.pos_))
    if antonym is None or not _fits(token, lemma, antonym):
        return None
    if lemma == "old":
        described = [token.head] if token.dep_ == "amod" else children(token.head, "nsubj")
        antonym = "young" if any(lemma_of(noun).lower() in _PEOPLE for noun in described) else "new"
    if token.tag_ in _BASE_TAGS:
        return antonym if token.lower_ == lemma else None
    if token.lower_ == lemma and token.pos_ != "VERB":
        return None
    return inflect(antonym, token.tag_) or _WITHOUT_SUFFIX.get(token.tag_, "").format(antonym)


def _opposite_quantifier(token: "Token") -> str | None:
    before, after = neighbour(token, -1), neighbour(token, 1)
    grades = token.dep_ == "advmod" and token.head.pos_ in ("ADJ", "ADV") and token.head.i > token.i
    counts = token.dep_ == "amod" and token.head.tag_ == "NNS"
    if before in ("no", "once", "or", "and", "any", "a", "some", "few", "many", "too") or after in (
        "or",
        "and",
    ):
        return None
    if token.i and token.nbor(-1).like_num:
        return None
    match token.lower_:
        case "more" if counts:
            return "fewer"
        case "more" if grades or after == "than" or token.dep_ == "amod":
            return "less"
        case "less" | "fewer":
            return "more"
        case "most" if grades and before == "the":
            return "least"
        case "most" | "many" if counts and before not in ("the", "that", "this"):
            return "few"
        case "least" if grades and before == "the":
            return "most"
    return None


def _fits(token: "Token", lemma: str, antonym: str) -> bool:
    """Whether the antonym can take over the word's complements."""
    bound = any(child.lower_ in _BOUND_PREPOSITIONS for child in children(token, "prep"))
    if token.pos_ == "VERB":
        has_object = bool(children(token, "dobj", "nsubjpass", "agent"))
        return not (
            children(token, "prt", "xcomp", "ccomp", "dative", "acomp", "oprd")
            or token.dep_ == "amod"
            or (bound and lemma not in _SAME_PREPOSITIONS and not children(token, "dobj"))
            or (
                lemma not in _SAME_PREPOSITIONS
                and {"to", "from"} & {c.lower_ for c in token.rights}
            )
            or lemma in (_ONLY_WITHOUT_OBJECT if has_object else _ONLY_WITH_OBJECT)
        )
    if lemma in ("right", "alive"):
        return token.dep_ == "acomp" and neighbour(token, -1) != "all"
    if token.pos_ == "ADV" and lemma in ("early", "late"):
        return token.tag_ == "RB" and not neighbour(token, 1).isalnum()
    if lemma == "first":
        return token.dep_ == "amod" and neighbour(token, -1) == "the"
    if lemma in ("hard", "easy") and neighbour(token, 1) in ("to", "for"):
        return lemma == "easy"
    if token.pos_ == "ADJ" and neighbour(token, 1) in ("of", "from", "on", "with", "to"):
        return lemma in antonym or antonym in lemma or bool(children(token, "xcomp"))
    if token.pos_ == "ADJ":
        return neighbour(token, 1) != "than" or token.tag_ == "JJR"
    return not (token.pos_ == "ADV" and children(token.head, "neg"))


def _with_article(token: "Token", opposite: str) -> list[Edit]:
    if neighbour(token, -1) in ("a", "an") and neighbour(token, -1) != article_for(opposite):
        return [swap(token.nbor(-1), article_for(opposite)), swap(token, opposite)]
    return [swap(token, opposite)]
