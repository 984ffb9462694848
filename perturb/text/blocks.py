"""A text's lines, grouped as Markdown groups them."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

Kind = Literal["sentence", "heading", "code", "formula", "table", "rule"]

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_MARKER = re.compile(
    r"(?:(?:[-*+](?: \[[ xX]\])?|[•◦▪‣●]|\d{1,3}[.)](?! \d)|#{1,6}|>+)[ \t]+(?=\S))*"
)
_FORMULA = re.compile(
    r"(?:\$\$(?:(?!\$\$).){1,4000}\$\$|\\\[(?:(?!\\\]).){1,4000}\\\]"
    r"|\\begin\{(\w+\*?)\}.{1,4000}?\\end\{\1\})[ \t.,]*$",
    re.DOTALL | re.MULTILINE,
)
_RULE = re.compile(r"([-=_*─━—])(?: ?\1){2,}")
#: The start of a line that is neither blank nor surely prose. Without one, no parse is needed.
_MAY_OPEN_BLOCK = re.compile(
    r"""(?<![^\r\n])(?! ?(?:[^\W\d_]|\d++(?![.)](?!\S))|[("“'‘=])|[ \t]*+(?![^\r\n]))"""
)
_KINDS: dict[str, Kind] = {
    "fence": "code",
    "code_block": "code",
    "formula": "formula",
    "table_open": "table",
    "heading_open": "heading",
    "paragraph_open": "sentence",
}
#: A line that no sentence or step of arithmetic looks like.
_CODE_LINE = re.compile(
    r"[{}]$|^[\])}]+[;,]?$|[A-Za-z]{2}\(.*\);$|[A-Za-z]\($|^(?:import [\w.]+(?: as \w+|;)?$"
    r"|from [\w.]+ import |#include|(?:def|class) \w+.*:$|(?:for|while|if|elif|with) .*[\w)\]]:$"
    r"|(?:else|try):$|return\b.*[^.]$|(?:const|var|let) \w+ = .*;$|(?:SELECT|FROM|WHERE) [^A-Z]"
    r"|(?:[\w.\[\]]+ [-+*]?= )?(?:[a-z_]\w+\.)*(?!log|sin|cos|tan|sqrt)[a-z_]\w{2,}\(.*\)$)"
)


class Line(NamedTuple):
    #: Where its list, heading or quotation marks start; `start` if it has none.
    lead: int
    start: int
    end: int


class Block(NamedTuple):
    """A paragraph, whose kind is "sentence", or something that stays whole."""

    kind: Kind
    lines: list[Line]
    #: How many list items it lies within.
    depth: int


def blocks(text: str) -> list[Block]:
    """Every line that isn't blank is in one block."""
    lines = [_line(text, *match.span(1)) for match in _LINE.finditer(text)]
    if _MAY_OPEN_BLOCK.search(text):
        homes = _parsed_homes(text, len(lines))
    elif len(lines) == 2 and text[0].isalpha():
        return [Block("sentence", lines[:1], 0)]
    else:
        homes = [(n, "sentence", 0) for n in accumulate(line.lead == line.end for line in lines)]
    filled = [(home, line) for home, line in zip(homes, lines, strict=True) if line.lead < line.end]
    found: list[Block] = []
    for (_, kind, depth), group in groupby(filled, key=lambda pair: pair[0]):
        block = Block(kind, [line for _, line in group], depth)
        for part in _within_paragraph(text, block) if kind == "sentence" else [block]:
            if found and _is_bare_code(text, found[-1]) and _is_bare_code(text, part):
                found[-1].lines.extend(part.lines)
            else:
                found.append(part)
    return found


def _parsed_homes(text: str, count: int) -> list[tuple[int, Kind, int]]:
    """For each line: a number that its block's lines share, and the block's kind and depth."""
    # A line that the parser passes over, as past 20 levels of nesting, is a paragraph of its own.
    homes: list[tuple[int, Kind, int]] = [(n, "sentence", 0) for n in range(count)]
    depth = 0
    for token in _parser().parse(text):
        depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if token.map and (kind := _KINDS.get(token.type)):
            first, last = token.map
            if token.type == "code_block" and token.content.rstrip().endswith(tuple(".?!")):
                kind = "sentence"  # An indented paragraph.
            homes[first:last] = [(first, kind, depth)] * len(homes[first:last])
    return homes


def _line(text: str, start: int, end: int) -> Line:
    line = text[start:end]
    lead, end = end - len(line.lstrip()), start + len(line.rstrip())
    if lead >= end or _RULE.fullmatch(text, lead, end):
        return Line(lead, lead, max(lead, end))
    return Line(lead, _MARKER.match(text, lead, end).end(), end)  # type: ignore[union-attr]


def _within_paragraph(text: str, block: Block) -> Iterator[Block]:
    """Find what Markdown takes for prose: a line of dashes, and code that has no fence."""
    texts = [text[line.lead : line.end] for line in block.lines]
    kinds: list[Kind] = ["rule" if _RULE.fullmatch(line) else "sentence" for line in texts]
    code = [n for n, line in enumerate(texts) if len(line) < 300 and _CODE_LINE.search(line)]
    if len(code) > 1 and 3 * len(code) > code[-1] - code[0]:
        kinds[code[0] : code[-1] + 1] = ["code"] * (code[-1] + 1 - code[0])
    for kind, group in groupby(zip(kinds, block.lines, strict=True), key=lambda pair: pair[0]):
        yield Block(kind, [line for _, line in group], block.depth)


def _is_bare_code(text: str, block: Block) -> bool:
    return block.kind == "code" and not text.startswith(("```", "~~~"), block.lines[0].start)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table")
    parser.disable(["inline", "text_join", "html_block", "reference", "lheading"])
    parser.block.ruler.before("fence", "formula", _formula, {"alt": ["paragraph", "list"]})
    return parser


def _formula(state: "StateBlock", first: int, limit: int, only_asks: bool) -> bool:
    """A rule for the parser: a formula that has its lines to itself, in any of LaTeX's forms."""
    match = _FORMULA.match(state.src, state.bMarks[first] + state.tShift[first])
    if match and not only_asks:
        state.line = min(limit, first + match[0].count("\n") + 1)
        state.push("formula", "", 0).map = [first, state.line]
    return bool(match)
