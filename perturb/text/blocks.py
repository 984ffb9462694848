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
    r"(?:(?:(?:[-*+](?: \[[ xX]\])?|\d{1,3}[.)]|#{1,6}(?! of )|>+)[ \t]+|[•◦▪‣●]\s+)(?=\S))*"
)
#: One line that only seems to start a list, as in "3. 3 percent".
_SEEMS_MARKED = re.compile(r"\d+\. \d[^\r\n]*")
_DISPLAYED = r"(?:(?!\\\]|\n *\\\[).){1,4000}+\\\]"
_FORMULA = re.compile(
    rf"(?:\$\$(?:(?!\$\$).){{1,4000}}\$\$|\\\[{_DISPLAYED}"
    rf"|\\\[\n{_DISPLAYED}[^\n]{{1,40}}"  # With a unit after it.
    r"|\\begin\{(\w+\*?)\}.{1,4000}?\\end\{\1\})[ \t.,]*$",
    re.DOTALL | re.MULTILINE,
)
#: Some models put code between two long lines of dashes.
_RULED = re.compile(r"[-─]{10,}+ *\n((?:(?![-─]{10}).*\n){1,400}+)[-─]{10,}+ *$", re.MULTILINE)
_PROSE_LINE = re.compile(r"[A-Z][a-z]*+,?(?: [\w'’,-]++){2}.*[.:!?]|\\\[")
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
    r".*+(?<=[{}])|.*+(?<=[A-Za-z]\()|(?=.*+(?<=\);)).*[A-Za-z]{2}\(|[\])}]+[;,]?$"
    r"|import [\w.]+(?: as \w+|;)?$|from [\w.]+ import |#include|(?:def|class) \w+.*:$"
    r"|(?:for|while|if|elif|with) .*[\w)\]]:$|(?:else|try):$|return\b.*[^.]$"
    r"|(?:const|var|let) \w+ = .*;$|(?:SELECT|FROM|WHERE|(?:[A-Z]+ )?JOIN|GROUP BY|ORDER BY) [^A-Z]"
    r"""|[a-z_]\w{2,} = (?:".*"|'.*'|\[.*\]);?$"""
    r"|(?:[\w.\[\]]+ [-+*]?= )?(?:[a-z_]\w+\.)*(?!log|sin|cos|tan|sqrt)[a-z_]\w{2,}\(.*\)$"
)
#: A call that is code even with no other code beside it.
_SURE_CODE = re.compile(
    r"(?:(?:[\w.]+ = )?(?:[A-Za-z_]\w*)?(?:\.[A-Za-z_]\w+)+|print)\([^\r\n]*\);?(?![^\r\n])"
)
_ASSIGNMENT = re.compile(r"[a-z_][\w.\[\]]* [-+*]?= .*[^.]$|//|.*\);$")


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
    if _SEEMS_MARKED.fullmatch(text):
        return [Block("sentence", [lines[0]._replace(start=0)], 0)]
    if _MAY_OPEN_BLOCK.search(text):
        homes = _parsed_homes(text, len(lines))
    elif len(lines) == 2 and text[0].isalpha() and not _SURE_CODE.match(text):
        return [Block("sentence", lines[:1], 0)]
    else:
        homes = [(n, "sentence", 0) for n in accumulate(line.lead == line.end for line in lines)]
    filled = [(home, line) for home, line in zip(homes, lines, strict=True) if line.lead < line.end]
    found: list[Block] = []
    for (_, kind, depth), group in groupby(filled, key=lambda pair: pair[0]):
        own = [line for _, line in group]
        is_unmarked = kind == "heading" and own[0].lead == own[0].start  # "# of ways = 6"
        block = Block("sentence" if is_unmarked else kind, own, depth)
        for part in _within_paragraph(text, block) if block.kind == "sentence" else [block]:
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
    code = [n for n, line in enumerate(texts) if _is_code(line)]
    is_enough = len(code) > 1 or (code and _SURE_CODE.match(texts[code[0]]))
    if is_enough and 3 * len(code) > code[-1] - code[0]:
        first, last = code[0], code[-1] + 1
        while first and _ASSIGNMENT.match(texts[first - 1]):
            first -= 1
        while last < len(texts) and _ASSIGNMENT.match(texts[last]):
            last += 1
        kinds[first:last] = ["code"] * (last - first)
    for kind, group in groupby(zip(kinds, block.lines, strict=True), key=lambda pair: pair[0]):
        yield Block(kind, [line for _, line in group], block.depth)


def _is_bare_code(text: str, block: Block) -> bool:
    return block.kind == "code" and not text.startswith(("```", "~~~"), block.lines[0].start)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table")
    parser.disable(["inline", "text_join", "html_block", "reference", "lheading"])
    parser.block.ruler.before("fence", "whole", _whole, {"alt": ["paragraph", "list"]})
    return parser


def _whole(state: "StateBlock", first: int, limit: int, only_asks: bool) -> bool:
    """A rule for the parser: a formula that has its lines to itself, or code between rules."""
    start = state.bMarks[first] + state.tShift[first]
    match = _FORMULA.match(state.src, start) or _ruled_code(state.src, start)
    if match and not only_asks:
        state.line = min(limit, first + match[0].count("\n") + 1)
        state.push("formula" if match.re is _FORMULA else "fence", "", 0).map = [first, state.line]
    return bool(match)


def _ruled_code(text: str, start: int) -> re.Match[str] | None:
    match = _RULED.match(text, start)
    lines = match[1].splitlines() if match else []
    has_code = any(_is_code(line.strip()) for line in lines)
    return match if has_code and not any(map(_PROSE_LINE.fullmatch, lines)) else None


def _is_code(line: str) -> bool:
    return len(line) < 300 and bool(_CODE_LINE.match(line) or _SURE_CODE.match(line))
