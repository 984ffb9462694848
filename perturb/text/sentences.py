"""Where sentences end in a line of prose. `sentencex` proposes, and knows the abbreviations."""

from collections.abc import Iterator

import regex
from sentencex import get_sentence_boundaries

from perturb.text.markup import FOOTNOTE, Bounds, mark_pairs, masked
from perturb.text.words import SIGN

CLOSERS = "\"'”’)]»*_」）"
STOPS = ".!?…。！？।؟"
#: Words that start a sentence, and never a name.
OPENERS = frozenset(
    "A All An And Answer As At Because Both But For He Hence Her His However I If In It Its Let "
    "Most Now On One Our She Since So Some That The Their Then There Therefore These They This "
    "Those Thus We What When While Yet You".split()
)

EMOJI = rf"(?: ?(?=\p{{Emoji_Presentation}}|\p{{Emoji}}\ufe0f){SIGN})"
_LONE_QUOTE = r'(?: ["”]++(?!\S))'
_CLOSERS = rf"(?P<closers>(?:{FOOTNOTE}|[{regex.escape(CLOSERS)}]|{_LONE_QUOTE})*+)"
_END = rf"(?<![{STOPS}])(?P<stop>[{STOPS}]++){_CLOSERS}{EMOJI}*+"
_GAP = regex.compile(rf"{_END}(?P<space>\s*+)(?=.)", regex.DOTALL)
_FINAL_STOP = regex.compile(rf"{_END}\Z")
_UNSPOKEN = regex.compile(rf"{FOOTNOTE}|[\s\"“”‘«»()\[\]{{}}*_\p{{Cs}}]|(?<!\w)['’]|['’](?!\w)")
_LAST_WORDS = regex.compile(r"(?r)(?:(?P<previous>\w+):? )?(?P<last>[\w.]*)\Z")
_NEXT_WORD = regex.compile(r"[\"'“‘(\[*_#$€£¿¡«「（]*+(\w*+)(.?)", regex.DOTALL)
#: After these a single letter is a name for something, and no initial.
_BEFORE_A_LABEL = frozenset("is be answer option choice vitamin plan point type group or".split())
_ALSO_WORDS = frozenset(
    "ill sat sun wed mar miss wash mass no art fig in am m s x y May min sec hr hrs ft oz lb lbs "
    "etc okay".split()
)


def ends_with_stop(text: str) -> bool:
    return bool(_FINAL_STOP.search(text[-40:]))


def has_line_break(text: str) -> bool:
    return "\n" in text or "\r" in text


def sentence_bounds(line: str) -> Iterator[Bounds]:
    """No sentence ends inside a literal, emphasis, a quotation or brackets."""
    start, plain = 0, masked(line)
    if gaps := list(_GAP.finditer(plain)):
        spoken = _UNSPOKEN.sub(lambda mark: " " * len(mark[0]), plain)
        proposed = {
            len(found["text"].rstrip()) + found["start_index"]
            for found in get_sentence_boundaries("en", spoken)
        }
        is_enclosed = bytearray(len(line))
        # The brackets and quotes of a printed list are no aside: its texts are what is to be split.
        for (first, _), (_, last), _ in () if line.startswith(("['", '["')) else mark_pairs(line):
            is_enclosed[first + 1 : last] = b"\1" * (last - first - 1)
        for gap in gaps:
            is_proposed = not proposed.isdisjoint(range(gap.start() + 1, gap.end() + 1))
            if not is_enclosed[gap.end()] and _is_end(gap, start, is_proposed=is_proposed):
                yield start, gap.start("space")
                start = gap.end()
    yield start, len(line)


def _is_end(gap: regex.Match[str], start: int, *, is_proposed: bool) -> bool:
    """Mend the kinds of case that `sentencex` gets wrong."""
    words = _LAST_WORDS.search(gap.string[max(start, gap.start() - 40) : gap.start()])
    previous, last = words["previous"] or "", words["last"]
    following, after = _NEXT_WORD.match(gap.string, gap.end()).groups()
    if gap["stop"][-1] in "。！？":
        return True
    if not following or gap.start() == start:  # As in "4! = 24".
        return False
    if not gap["space"]:  # "It is light.Rocks sink", but not "Use .NET" or "System.Out.Write(x)".
        is_prose = last.isalpha() and last.islower() and following.istitle() and after in " ,'’"
        return is_proposed and is_prose
    if gap["closers"] and following.islower() and gap["stop"] != ".":  # "Why?" he asked.
        return False
    if gap["closers"][:1] in tuple(")]*_") and following.islower():  # (pears, etc.) are fruit.
        return False
    if gap["stop"] != ".":
        return is_proposed
    if previous == "Step" and gap.string.startswith(f"Step {last}.", start):  # Its own number.
        return False
    if previous.isdigit() and len(last) <= 4 and following.islower() and not gap.string.islower():
        return False  # A measure: "3 tbsp. oil".
    is_first = gap.start() - len(last) == start
    if last.isdigit() and gap.string[gap.end()].isdigit():  # A split number, or the next item's.
        return after in ".)" and bool(previous) and len(following) < 3
    if is_first and (len(last) == 1 or (len(last) == 2 and last.isdigit())):  # An item's own.
        return False
    if len(last) == 1 and last.isupper() and after != ".":  # An initial, or a label.
        is_label = previous.lower() in _BEFORE_A_LABEL and not following.islower()
        return is_label or following in OPENERS or is_proposed
    is_no_abbreviation = last in _ALSO_WORDS or not last.replace(".", "").isalpha()
    return is_proposed or (is_no_abbreviation and following[0].isupper() and after != ".")
