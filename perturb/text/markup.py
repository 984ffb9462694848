"""Markup within a line: what must stay as it is written, and the marks that come in pairs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

Bounds = tuple[int, int]

FOOTNOTE = r"(?:\[\^?\d{1,3}(?:[,–-] ?\d{1,3})*\]|\[\^[\w-]{1,30}\]|[¹²³⁴⁵⁶⁷⁸⁹⁰])"

#: Quotes or brackets further apart than this are taken to be strays.
_LONGEST_ASIDE = 600

_LITERAL = regex.compile(
    r"""
    (?<!`)(?P<ticks>`++)(?:[^`]|(?!(?P=ticks)(?!`))`++){1,1000}+(?P=ticks)(?!`)  # code
    | \\\(.{1,1000}?\\\) | \\\[.{1,1000}?\\\] | \$\$.{1,1000}?\$\$               # a formula
    | (?<![\w$\\])\$(?![\s$])(?!\d[\d,.]*+\ \p{L}{2})                            # not a price
      [^$\n]{1,300}+(?<![\s(=+*/-])\$(?!\d)
    | \\[A-Za-z]++(?:\[[^\[\]\s]{1,100}+\])?                                    # a command
      (?:\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+
    | <<[^<>\n]{1,200}+>>                                                        # a calculation
    | (?<=\])\((?:[^\s()]|\([^\s()]{0,100}+\)){1,1000}+(?:\ "[^"]{0,200}+")?\)   # a link's target
    | \b(?:https?://|www\.)(?:[^\s<>()"*]|\([^\s()]{0,100}+\))+(?<![.,;:!?'”’\]])
    | (?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)++
    | <(?P<tag>code|pre|kbd)>[^<]{1,1000}+</(?P=tag)>
    | \\[*_`~$] | &(?:[a-z]{2,8}|\#\d{2,6});                                     # an escape
    | </?(?:BR|[a-z][a-z0-9]*+)(?:\ [a-z-]++="[^"<>]{0,300}+")*+\ ?/?>           # an HTML tag
    """,
    regex.VERBOSE | regex.DOTALL,
)
_MAY_HAVE_LITERAL = regex.compile(r"[`\\$<@&]|\]\(|://|www\.")
_MARK = regex.compile(r"""\*{1,3}|_{1,3}|~~|["'“”‘’«»「」()（）\[\]{}]""")
_LOOSE = regex.compile(
    r"""`|(?<!\d)\*\*|~~|\$\$|\\[)\]]|""|(?<!\w)[(\[{]|[(\[{](?![)\]}])|[（“«「]"""
    r"""|(?<!\S)(?:"(?=\w)|(?:\*|_++)(?=\p{L}))|(?<=[\p{L}.!?])(?:\*|_++)(?!\S)"""
)
_OPENER_OF = dict(zip("”’»」)）]}", "“‘«「(（[{", strict=True))


class MarkPair(NamedTuple):
    """An opening mark and its closing one, as in `**bold**`, a quotation or brackets."""

    opening: Bounds
    closing: Bounds
    is_emphasis: bool


def literals(text: str) -> list[Bounds]:
    """Code, formulas, addresses and tags, inside which nothing may change."""
    if not _MAY_HAVE_LITERAL.search(text):
        return []
    return [match.span() for match in _LITERAL.finditer(text)]


def masked(text: str, filler: str = "X") -> str:
    """The text with each character of its literals replaced."""
    if not _MAY_HAVE_LITERAL.search(text):
        return text
    return _LITERAL.sub(lambda match: filler * len(match[0]), text)


def mark_pairs(text: str) -> list[MarkPair]:
    """The marks that close, outside literals, in the order of their closing."""
    return list(_pairs(masked(text)))


def loose_marks(text: str) -> int:
    """How many marks are left open or empty, or close emphasis that nothing opened."""
    if not _LOOSE.search(text):
        return 0
    plain = masked(text)
    paired = [mark for pair in _pairs(plain) for mark in (pair.opening, pair.closing)]
    return len(_LOOSE.findall(blanked(plain, paired)))


def blanked(text: str, spans: Iterable[Bounds], filler: str = "X") -> str:
    """The text with each character of the spans replaced. They may overlap."""
    parts, position = [], 0
    for start, end in sorted(spans):
        if position < end:
            parts += [text[position:start], filler * (end - max(start, position))]
            position = end
    return "".join(parts) + text[position:]


def _pairs(text: str) -> Iterator[MarkPair]:
    waiting: dict[str, list[Bounds]] = {}
    for mark in _MARK.finditer(text):
        sign, (start, end) = mark[0], mark.span()
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        is_emphasis = sign[0] in "*_~"
        if sign in "()（）[]{}「」«»":
            closes, opens = sign in _OPENER_OF, sign not in _OPENER_OF
        elif sign == "*" and (before == ")" or before.isdigit()) and after == "(":
            continue  # A product.
        else:  # Between letters it is an apostrophe, a product or part of a name.
            within = len(sign) > 1 and sign[0] == "*" and not (before + after).isdigit()
            closes = sign not in "“‘" and not before.isspace() and (within or not after.isalnum())
            opens = sign not in "”’" and not after.isspace() and (within or not before.isalnum())
        # In `**bold *and italic***` one run closes two marks.
        key = sign[0] if is_emphasis else _OPENER_OF.get(sign, sign)
        opened = waiting.setdefault(key, [])
        while closes and opened and start < end and opened[-1][1] < start:
            first, last = opened.pop()
            width = min(last - first, end - start)
            if first < last - width:
                opened.append((first, last - width))
            if is_emphasis or start - last <= _LONGEST_ASIDE:
                yield MarkPair((last - width, last), (start, start + width), is_emphasis)
                start += width
        if opens and start < end:
            if key in "\"'“‘":  # Quotes of one kind don't nest, so the earlier one was a stray.
                opened.clear()
            opened.append((start, end))
