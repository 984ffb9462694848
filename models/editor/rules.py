"""What must stay with the units that a model keeps. No score overrules any of it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from models.editor import cues
from models.editor.outline import ITEM_RANK, Head, heads
from models.editor.passage import Passage
from perturb.text.words import WORD

_BRACKETS = [("(", ")"), ("[", "]"), ("{", "}"), (r"\(", r"\)"), (r"\[", r"\]"), ("“", "”")]
_TOGGLES = ["**", "```", "$$"]
#: A final answer counts as stated if one of this many units before its statement names it.
_CLOSING_UNITS = 3


class Rules:
    """`chances` has, for each unit, the probability that it is needed, optional and needless."""

    def __init__(self, passage: Passage, chances: Sequence[Sequence[float]]) -> None:
        self._passage, self._needed = passage, [row[0] for row in chances]
        self._is_filler = [row[2] > 0.5 for row in chances]
        self._heads = heads(passage)
        self._bare = {head.unit for head in self._heads if head.is_bare}
        self._rules = {n for n, unit in enumerate(passage.units) if unit.kind == "rule"}
        self._companions: dict[int, list[int]] = defaultdict(list)
        for unit, companion in self._ties():
            self._companions[unit].append(companion)
        self._answer, self._restated_in = self._final_answer()
        inner = list(passage.texts)
        if passage.is_bracketed:
            inner[0] = inner[0][1:]
            inner[-1] = inner[-1][:-1]
        self._tilts = [tilts for tilts in _tilts(inner) if any(tilts[0])]

    def completed(self, chosen: set[int]) -> set[int]:
        """The chosen units with all that they need, and without heads that are left with nothing."""
        passage, everything = self._passage, range(len(self._needed))
        kept: set[int] = set()
        waiting = {n for n in chosen if n not in self._bare or self._needed[n] > 0.5}
        waiting |= {n for n in self._firsts() if cues.warns(passage.texts[n])}
        waiting -= self._rules | {
            head.unit for head in self._heads if head.is_bare and not head.section
        }
        waiting = waiting or {self._best(everything)}
        while waiting:
            self._add(waiting, kept)
            waiting = self._for_heads(kept, chosen) - kept or self._for_the_whole(kept) - kept
        return kept | self._dividers(kept, chosen)

    def _firsts(self) -> Iterator[int]:
        """The units of prose that aren't a copy of an earlier one."""
        passage = self._passage
        return (
            n for n, unit in enumerate(passage.units) if unit.is_prose and passage.originals[n] == n
        )

    def _ties(self) -> Iterator[tuple[int, int]]:
        """Pairs of a unit and one that must stay if it does."""
        passage, units = self._passage, self._passage.units
        opening_of = {
            n: head.unit for head in self._heads if head.rank >= ITEM_RANK for n in head.section[:99]
        }
        opener = 0
        for n, text in enumerate(passage.texts[1:], 1):
            opener = n if passage.line_breaks[n] else opener
            if opener != n and (
                units[opener].lead < units[opener].start or opening_of.get(n) == opener
            ):
                yield n, opener  # A list item keeps its first sentence, and so its mark.
            if not units[n].is_prose or passage.originals[n] == passage.originals[n - 1]:
                continue
            is_sibling = units[n].lead < units[n].start and n - 1 not in self._bare
            if cues.corrects(text) and not is_sibling:
                yield passage.originals[n - 1], n
                yield n - 1, n
            if cues.refers_back(text) and opener != n and not self._is_filler[n - 1]:
                yield n, n - 1
            if text[0].islower() and units[n - 1].kind == "formula":  # "… where r is the rate."
                yield n, n - 1

    def _add(self, waiting: set[int], kept: set[int]) -> None:
        while waiting:
            kept.add(unit := waiting.pop())
            waiting.update(n for n in self._companions.get(unit, ()) if n not in kept)

    def _best(self, section: range) -> int:
        return max(section, key=lambda n: (n not in self._bare | self._rules, self._needed[n], -n))

    def _for_heads(self, kept: set[int], chosen: set[int]) -> set[int]:
        """Something for each kept head to head, and the heads that kept units would miss."""
        content = sorted(kept - self._rules)
        wanted: set[int] = set()
        above: list[Head] = []  # The kept heads that a dropped one's units would fall under.
        for head in self._heads:
            start, end = head.section.start, head.section.stop
            is_filled = bisect_left(content, start) < bisect_left(content, end)
            if head.unit in kept and head.is_bare and head.section and not is_filled:
                wanted.add(self._best(head.section))
            elif is_filled and (head.unit in chosen or self._is_missed(head, above)):
                wanted.add(head.unit)
            if head.rank and (head.unit in kept or head.unit in wanted):
                above = [each for each in above if each.rank < head.rank] + [head]
        return wanted

    def _is_missed(self, head: Head, above: list[Head]) -> bool:
        """Without "Cons", its points would seem to be the "Pros"; and indented lines, code."""
        gaps = self._passage.gaps
        is_indented = any(gaps[n].endswith(("    ", "\t")) for n in head.section)
        if self._is_filler[head.unit] or not head.rank:  # It names nothing that a reader would miss.
            return is_indented or any(each.rank == head.rank for each in above)
        return is_indented or any(each.rank >= head.rank for each in above)

    def _for_the_whole(self, kept: set[int]) -> set[int]:
        """The final answer, and the other halves of marks that open in one unit and close in another."""
        wanted = set(self._answer if self._restated_in.isdisjoint(kept) else ())
        for tilts, period in self._tilts:
            if sum(tilts) % period == 0 and sum(tilts[n] for n in kept) % period:
                wanted.update(n for n, tilt in enumerate(tilts) if tilt)
        return wanted

    def _final_answer(self) -> tuple[list[int], set[int]]:
        """The last statement of the answer, and the units that state it just as well."""
        texts, everything = self._passage.texts, range(len(self._needed))
        said = {
            n: answer for n in everything if (answer := cues.stated_answer(texts[n])) is not None
        }
        concluding = [n for n in everything[-_CLOSING_UNITS:] if cues.concludes(texts[n])]
        if not said and not concluding:
            return [], set()
        last = max(said or concluding)
        statement = said.get(last) or texts[last]
        if last in self._bare and last + 1 in everything:
            statement = texts[last := last + 1]
        wanted = cues.values(statement)[: 1 if said else None][-1:]
        near = {*said, *everything[max(0, last - _CLOSING_UNITS) :]} - self._bare
        if wanted:
            return [last], {last, *(n for n in near if wanted[0] in cues.values(texts[n]))}
        words = {word for word in WORD.findall(statement.lower()) if word.isalpha()} - {"text"}
        return [last], {last, *(n for n in near if words and words <= set(self._passage.folded[n]))}

    def _dividers(self, kept: set[int], chosen: set[int]) -> set[int]:
        """A chosen rule stays between kept units, and never beside another."""
        before = list(accumulate(n in kept for n in range(len(self._needed))))
        places = {before[n]: n for n in sorted(self._rules & chosen) if 0 < before[n] < before[-1]}
        return set(places.values())


def _tilts(texts: list[str]) -> Iterator[tuple[list[int], int]]:
    """For each kind of mark, how far each unit leaves it open, and the sum at which it is closed."""
    for opening, closing in _BRACKETS:
        yield [text.count(opening) - text.count(closing) for text in texts], 2**62
    for mark in _TOGGLES:
        yield [text.count(mark) % 2 for text in texts], 2
