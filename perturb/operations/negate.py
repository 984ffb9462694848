"""Adding or removing a verb's negation."""

import re
from collections.abc import Iterator
from random import Random
from typing import TYPE_CHECKING

from perturb.english.dictionary import lemmas
from perturb.english.grammar import (
    SentenceRewrite,
    article_for,
    children,
    clause_head,
    end_of,
    inflect,
    neighbour,
    subject_of,
    swap,
)
from perturb.english.parsing import lemma_of
from perturb.text.edits import Edit

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_NOT = frozenset(["not", "n't", "nt"])
_POSITIVE = {
    "nobody": "somebody",
    "nothing": "something",
    "nowhere": "somewhere",
    "none": "some",
}
#: Words that need a negation, with what takes their place without one.
_NEED_NEGATION = {
    "any": "some",
    "anything": "something",
    "anyone": "someone",
    "anybody": "somebody",
    "anywhere": "somewhere",
    "anymore": "now",
    "yet": "already",
    "either": "too",
}
_HALF_NEGATIVE = frozenset("neither nor hardly scarcely barely rarely seldom".split())
_NEGATIVE = _NOT | _HALF_NEGATIVE | {"no", "never", *_POSITIVE}
_ONLY_NEGATIVE = re.compile(
    r"\b(?:(?:not|n't) (?:only|just)|at all|even|ever|no matter|nothing but|until|necessarily)\b"
)
_USUALLY_COUNTED = frozenset("way need place reason point chance guarantee law record plan".split())
_FULL_FORM = {"ca": "can", "wo": "will", "sha": "shall"}
_DO = {"VBZ": "does", "VBP": "do", "VBD": "did", "VB": "do"}
_BE = frozenset("am is are was were 's 're 'm s".split())
#: Adverbs that go before "not" ("is still not"), and those that go after ("does not always").
_BEFORE_NOT = frozenset("also still probably certainly therefore thus clearly apparently".split())
_AFTER_NOT = frozenset("always usually only just even really actually already merely".split())


class Negate(SentenceRewrite):
    """Negate a sentence's main clause, or take its negation away."""

    nothing_found = "no-verb-to-negate"

    def rewrite(self, doc: "Doc", closed: set["Token"], rng: Random) -> list[Edit]:
        for verb in _verbs(doc):
            if clause_head(verb) in closed:
                continue
            negatives = [
                token
                for token in doc
                if token.lower_ in _NEGATIVE
                and _belongs(token, verb)
                # In "They told us not to go", the "not" is the infinitive's.
                and not (neighbour(token, 1) == "to" and token.i > verb.i + 1)
            ]
            if len(negatives) > 1:
                continue
            edits = _affirm(verb, negatives[0]) if negatives else _deny(verb)
            if edits:
                return edits
        return []


def _verbs(doc: "Doc") -> Iterator["Token"]:
    """Finite verbs that state something, the main one first."""
    verbs = [token for token in doc if token.pos_ in ("VERB", "AUX") and "aux" not in token.dep_]
    for verb in sorted(verbs, key=lambda verb: (_is_doubtful(verb), len(list(verb.ancestors)))):
        first = next(iter(children(verb, "aux", "auxpass")), verb)
        subject = subject_of(verb)
        if verb.head.lower_ == "let":
            continue
        if subject is None:
            command = verb.i == 0 and verb.tag_ == "VB"
            if verb.dep_ == "ROOT" and (command or (first.i == 0 and first.lower_ == "do")):
                yield verb
        elif subject.i < first.i and first.tag_ in ("MD", *_DO) and _is_whole_word(first):
            yield verb


def _is_doubtful(verb: "Token") -> bool:
    """Whether the parser may have taken a participle, a noun or "its" for a finite verb."""
    if children(verb, "aux", "auxpass"):
        return False
    if verb.lower_ in ("'s", "s"):
        return verb.i > 1 and verb.nbor(-2).pos_ == "VERB"
    subject = subject_of(verb)
    if verb.tag_ in ("VB", "VBP") and subject is not None and subject.tag_ in ("NN", "NNP"):
        return not subject.conjuncts
    intransitive = not children(verb, "dobj", "ccomp")
    return (
        verb.lower_.endswith("ed") and intransitive and verb.i > 0 and verb.nbor(-1).pos_ == "NOUN"
    )


def _is_whole_word(token: "Token") -> bool:
    in_title = token.is_title and token.i > 0
    return not in_title and "-" not in (neighbour(token, -1), neighbour(token, 1))


def _belongs(token: "Token", verb: "Token") -> bool:
    """Whether a token is in the verb's own clause, or right beside its auxiliary."""
    beside = token.lower_ in _NOT and token.i == verb.i + 1
    return beside or clause_head(token) == verb or (token.head == verb and token.dep_ == "neg")


def _deny(verb: "Token") -> list[Edit]:
    auxiliaries = [aux for aux in children(verb, "aux", "auxpass") if aux.i < verb.i]
    first = auxiliaries[0] if auxiliaries else verb
    if neighbour(first, 1) in _NEGATIVE or neighbour(verb, -1) in _NEGATIVE:
        return []
    if first.tag_ == "MD" and neighbour(first, 1) == "only":
        # "It can only be red" is not denied by "cannot only", which wants a "but also".
        denied = "cannot" if first.lower_ == "can" else f"{first.lower_} not"
        return [swap(first, denied, first.nbor())]
    if first.lower_ == "can":
        return [swap(first, "cannot")]
    if auxiliaries or first.tag_ == "MD" or first.lower_ in _BE:
        if first.lower_ in ("be", "been", "get", "gets", "got"):
            return []
        last = first.nbor() if neighbour(first, 1) in _BEFORE_NOT else first
        return [Edit.insert(at=end_of(last), text=" NOT" if verb.doc.text.isupper() else " not")]
    if not (forms := _read_form(verb)):
        return []
    lemma, tag = forms
    start = verb.nbor(-1) if neighbour(verb, -1) in _AFTER_NOT else verb
    adverb = verb.doc.text[start.idx : verb.idx].lower()
    edits = [swap(start, f"{_DO[tag]} not {adverb}{lemma}", verb)]
    # "It eats and sleeps" becomes "It does not eat and sleep".
    edits += [
        swap(other, forms[0])
        for other in children(verb, "conj")
        if other.i == verb.i + 2 and (forms := _read_form(other)) and forms[0] != other.lower_
    ]
    return edits


def _read_form(verb: "Token") -> tuple[str, str] | None:
    """A simple verb's lemma and tense, if the dictionary agrees with the tagger."""
    from lemminflect import getAllInflections

    known = lemmas(verb.lower_).get("VERB", ())
    for lemma in sorted(known, key=lambda lemma: lemma != lemma_of(verb).lower()):
        forms = getAllInflections(lemma, "VERB").get(verb.tag_, ())
        if verb.lower_ in forms and verb.tag_ in _DO and lemma != "be":
            subject = subject_of(verb)
            singular = subject is not None and subject.lower_ in ("he", "she", "it")
            if singular and verb.lower_ == lemma:  # "He put" is past, whatever the tag.
                return (lemma, "VBD") if inflect(lemma, "VBD") == lemma else None
            return lemma, verb.tag_
    return None


def _affirm(verb: "Token", negative: "Token") -> list[Edit]:
    clause = [token for token in verb.doc if _belongs(token, verb)]
    words = " ".join(token.lower_ for token in clause)
    if negative.lower_ in _HALF_NEGATIVE or _ONLY_NEGATIVE.search(words):
        return []
    if negative.lower_ in _NOT:
        edits = _drop_not(verb, negative)
    elif negative.lower_ == "no":
        edits = _drop_no(negative)
    elif negative.lower_ == "never":
        edits = [_delete(negative) if negative.i else swap(negative, "always")]
    else:
        edits = [swap(negative, _POSITIVE[negative.lower_])]
    dependent = [t for t in clause if t.i > negative.i and t.lower_ in _NEED_NEGATION]
    dependent = [
        token
        for token in dependent
        if token.dep_ not in ("cc", "preconj")
        and not any(edit.start <= token.idx < edit.end for edit in edits)
    ]
    return edits and edits + [swap(token, _NEED_NEGATION[token.lower_]) for token in dependent]


def _drop_not(verb: "Token", negative: "Token") -> list[Edit]:
    if negative.i == 0:
        return []
    before = negative.nbor(-1)
    auxiliaries = children(verb, "aux", "auxpass")
    if before.lower_ in ("ai", "need") or not (
        negative.head == verb or before in (verb, *auxiliaries)
    ):
        return []
    if negative.i > verb.i and neighbour(negative, -1) in (",", "but", "and", "or"):
        return []  # "It is a fish, not a whale" negates no verb.
    if negative.i > verb.i and any(t.lower_ == "but" and t.head != verb for t in verb.subtree):
        return []  # Nor can "It is not red but green" lose its "not".
    if auxiliaries and auxiliaries[0].lower_ in ("do", "does", "did") and before == auxiliaries[0]:
        return _drop_do(verb, before, negative)
    if before.whitespace_:
        return [_delete(negative)]
    return [swap(before, _FULL_FORM.get(before.lower_, before.lower_), negative)]


def _drop_do(verb: "Token", do: "Token", negative: "Token") -> list[Edit]:
    """Move the tense from "do" to the verbs that it served: "didn't go" becomes "went"."""
    tag = {"do": "VB", "does": "VBZ", "did": "VBD"}[do.lower_]
    sharing = [
        other
        for other in verb.conjuncts
        if other.i > verb.i and other.tag_ == "VB" and not children(other, "aux", "nsubj")
    ]
    forms = [inflect(each.lower_, tag) or "" for each in (verb, *sharing)]
    if not all(forms):  # Emphatic "do" is right with any verb.
        return [swap(do, do.lower_, negative)]
    between = "".join(
        _NEED_NEGATION.get(token.lower_, token.text) + token.whitespace_
        for token in verb.doc[negative.i + 1 : verb.i]
    )
    others = zip(sharing, forms[1:], strict=True)
    return [
        swap(do, between + forms[0], verb),
        *(swap(other, form) for other, form in others if form != other.lower_),
    ]


def _drop_no(no: "Token") -> list[Edit]:
    from lemminflect import getAllInflections

    noun, following = no.head, neighbour(no, 1)
    if following == "one":
        return [swap(no, "someone", no.nbor())]
    if following == "longer":
        return [swap(no, "still", no.nbor())]
    if no.dep_ != "det" or following in ("more", "less", "other", "such"):
        return []
    # The dictionary gives a mass noun a plural that is the same as its singular.
    plurals = getAllInflections(noun.lower_, "NOUN").get("NNS", ())
    counted = noun.tag_ == "NN" and plurals and noun.lower_ not in plurals
    return [
        swap(no, article_for(following) if counted or noun.lower_ in _USUALLY_COUNTED else "some")
    ]


def _delete(token: "Token") -> Edit:
    """Remove a word with the space before it."""
    return Edit.replace(start=len(token.doc.text[: token.idx].rstrip()), end=end_of(token), text="")
