"""What the operations that read a parse have in common."""

import re
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from perturb.donors import Donors
from perturb.draft import Draft
from perturb.english import parsing
from perturb.english.dictionary import is_english, lemmas
from perturb.english.view import ParserView
from perturb.operation import Operation, Proposal
from perturb.text.edits import Edit, Skip
from perturb.text.markup import loose_marks

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

#: Longer "sentences" are lists or tables, and slow to parse.
MAX_SENTENCE_CHARACTERS = 2_000
_OPPOSING = ("antonym", "negate")
_CLAUSE_HEADS = {"ROOT", "ccomp", "advcl", "relcl", "csubj", "parataxis"}
_LETTERS = re.compile(r"[^\W\d_]+")
#: The parses of each group of texts, which its operations and variants share.
_PARSES: "WeakKeyDictionary[Donors, dict[str, Doc]]" = WeakKeyDictionary()
_PARSES_KEPT = 10_000


class SentenceRewrite(Operation):
    """Tries a text's sentences in random order, and parses only those that it tries."""

    #: The reason to give when no sentence can be rewritten.
    nothing_found: str

    def rewrite(self, doc: "Doc", closed: set["Token"], rng: Random) -> list[Edit]:
        """Edits with offsets into the sentence, clear of the clauses whose heads are `closed`."""
        raise NotImplementedError

    def may_rewrite(self, sentence: str) -> bool:
        """False if the words alone show that a parse would be wasted."""
        return True

    def propose_batch(self, drafts: Sequence[Draft], rngs: Sequence[Random]) -> list[Proposal]:
        proposals: list[Proposal] = []
        untried = {}
        for row, (draft, rng) in enumerate(zip(drafts, rngs, strict=True)):
            if not is_english(draft.prose):
                proposals.append(Skip("not-english"))
                continue
            proposals.append(Skip(self.nothing_found))
            untried[row] = (
                view
                for sentence in rng.sample(draft.sentences, len(draft.sentences))
                if len(sentence.text) <= MAX_SENTENCE_CHARACTERS
                and len(_LETTERS.findall((view := ParserView(sentence)).text)) > 1
                and self.may_rewrite(view.text)
                and is_english(view.text)
            )
        while turn := [(row, v) for row, rest in untried.items() if (v := next(rest, None))]:
            docs = _parses([view.text for _, view in turn], drafts[0].donors)
            for (row, view), doc in zip(turn, docs, strict=True):
                draft = drafts[row]
                found = self.rewrite(doc, _opposed_clauses(draft, view, doc), rngs[row])
                edits = sorted(map(view.in_draft, found), key=lambda edit: (edit.start, edit.end))
                if edits and _can_apply(edits, draft, view):
                    proposals[row] = edits
                    del untried[row]
                elif any(span.operation in _OPPOSING for span in draft.spans):
                    proposals[row] = Skip("clause-already-opposed")
        return proposals


def _can_apply(edits: list[Edit], draft: Draft, view: ParserView) -> bool:
    """A wrong parse may give edits that overlap. That costs the sentence, and not the build."""
    edges = [at for edit in edits for at in (edit.start, edit.end)]
    if edges != sorted(edges) or not all(draft.may_edit(edit.start, edit.end) for edit in edits):
        return False
    text, base = view.sentence.text, view.sentence.start
    for edit in reversed(edits):
        text = text[: edit.start - base] + edit.after + text[edit.end - base :]
    return loose_marks(text) <= loose_marks(view.sentence.text)


def _parses(texts: Sequence[str], group: Donors) -> list["Doc"]:
    known = _PARSES.setdefault(group, {})
    if len(known) > _PARSES_KEPT:
        known.clear()
    new = [text for text in dict.fromkeys(texts) if text not in known]
    for text, doc in zip(new, parsing.parse(new), strict=True):
        _find_missed_verb(doc)
        known[text] = doc
    return [known[text] for text in texts]


def _find_missed_verb(doc: "Doc") -> None:
    """Mend the parse of a short sentence that was read as a noun phrase, such as "Ice floats."."""
    for token in doc:
        misread = token.dep_ == "compound" or (token.tag_ == "VBZ" and token.lower_[-1] != "s")
        if token.tag_ in ("MD", "VBZ", "VBP", "VBD") and not misread:
            return
    for noun, word, following in zip(doc, doc[1:], doc[2:], strict=False):
        if noun.pos_ not in ("DET", "ADJ", "NOUN", "PROPN"):
            return
        nouns = lemmas(noun.lower_).get("NOUN", ())
        verbs = lemmas(word.lower_).get("VERB", ())
        continues = following.is_alpha or following.text == "."
        if (
            nouns
            and verbs
            and word.is_lower
            and continues
            and following.lower_ not in ("and", "or", "of")
        ):
            tag = "VBZ" if noun.lower_ in nouns else "VBP"
            if word.lower_ == inflect(verbs[0], tag) and noun.pos_ != "ADJ":
                word.head, word.dep_, word.tag_, word.pos_, word.lemma_ = (
                    word,
                    "ROOT",
                    tag,
                    "VERB",
                    verbs[0],
                )
                for token in (*doc[: word.i], *doc[word.i + 1 :]):
                    token.head, token.dep_ = word, "nsubj" if token == noun else "dep"
                return


def _opposed_clauses(draft: Draft, view: ParserView, doc: "Doc") -> set["Token"]:
    """The clauses that already say the opposite, where a second flip would cancel the first."""
    return {
        clause_head(token)
        for span in draft.spans
        if span.operation in _OPPOSING
        for token in doc
        if span.start <= view.ends[end_of(token) - 1] and view.starts[token.idx] <= span.end
    }


def clause_head(token: "Token") -> "Token":
    while token.dep_ not in _CLAUSE_HEADS and token.head != token:
        if token.dep_ == "conj" and (subject_of(token) is not None or children(token, "aux")):
            break
        token = token.head
    return token


def subject_of(verb: "Token") -> "Token | None":
    return next(
        (child for child in verb.children if "subj" in child.dep_ or child.dep_ == "expl"), None
    )


def children(token: "Token", *relations: str) -> list["Token"]:
    return [child for child in token.children if child.dep_ in relations]


def neighbour(token: "Token", step: int) -> str:
    """The lower-cased token `step` places on, or "" past the sentence's edge."""
    return token.doc[token.i + step].lower_ if 0 <= token.i + step < len(token.doc) else ""


def end_of(token: "Token") -> int:
    return token.idx + len(token)


def swap(first: "Token", text: str, last: "Token | None" = None) -> Edit:
    """Replace a run of tokens, in the letter case of the first."""
    if first.is_upper and len(first) > 1:
        text = text.upper()
    elif first.text[0].isupper():
        text = text[0].upper() + text[1:]
    return Edit.replace(start=first.idx, end=end_of(first if last is None else last), text=text)


@lru_cache(maxsize=65536)
def inflect(lemma: str, tag: str) -> str | None:
    """The dictionary's form of a word for a Penn Treebank tag, if it has one."""
    from lemminflect import getInflection

    if (lemma, tag) == ("lie", "VBD"):  # The dictionary puts "lay" first.
        return "lied"
    return next(iter(getInflection(lemma, tag, inflect_oov=False)), None)


def article_for(word: str) -> str:
    sounds_like_a_vowel = re.match(
        r"(?!uni[^mn]|us[eu]|uti|eu|one\b)[aeiou]|hon|hour|heir", word.lower()
    )
    return "an" if sounds_like_a_vowel else "a"
