"""What must stay with the units that a model keeps. No score overrules any of it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from models.editor import cues
from models.editor.final_answer import final_answer
from models.editor.outline import Head, heads, is_item
from models.editor.passage import Passage

_BRACKETS = [("(", ")"), ("[", "]"), ("{", "}"), (r"\(", r"\)"), (r"\[", r"\]"), ("“", "”")]
_TOGGLES = ["**", "```", "$$"]


class Rules:
    """`chances` has, for each unit, the probability that it is needed, optional and needless."""

    def __init__(self, passage: Passage, chances: Sequence[Sequence[float]]) -> None:
        self._passage, self._needed = passage, [row[0] for row in chances]
        self._is_filler = [row[2] > 0.5 for row in chances]
        self._heads = heads(passage)
        self._bare = {head.unit for head in self._heads if head.is_bare}
        self._dividers = {n for n, unit in enumerate(passage.units) if unit.kind == "rule"}
        self._companions: dict[int, list[int]] = defaultdict(list)
        for unit, companion in self._ties():
            self._companions[unit].append(companion)
        self._answer = final_answer(passage, self._bare)
        self._warnings = {
            n
            for n, unit in enumerate(passage.units)
            if unit.is_prose and passage.originals[n] == n and cues.warns(passage.texts[n])
        }
        self._tilts = [(tilts, period) for tilts, period in _tilts(passage) if any(tilts)]

    def completed(self, chosen: set[int]) -> set[int]:
        """The chosen units with all that they need, less the heads that are left with nothing."""
        waiting = {n for n in chosen if n not in self._bare or self._needed[n] > 0.5}
        waiting |= self._warnings
        waiting -= {head.unit for head in self._heads if head.is_bare and not head.section}
        waiting = waiting - self._dividers or {self._best(range(len(self._needed)))}
        kept: set[int] = set()
        while waiting:
            while waiting:
                kept.add(unit := waiting.pop())
                waiting.update(n for n in self._companions.get(unit, ()) if n not in kept)
            waiting = self._for_heads(kept, chosen) - kept or self._for_the_whole(kept) - kept
        return kept | self._dividing(kept, chosen)

    def _ties(self) -> Iterator[tuple[int, int]]:
        """Pairs of a unit and one that must stay if it does."""
        passage, opener = self._passage, 0
        for n, (unit, text) in enumerate(zip(passage.units, passage.texts, strict=True)):
            opener = n if passage.line_breaks[n] else opener
            if opener != n and is_item(passage, opener):
                yield n, opener  # A list item keeps its first sentence, and so its mark.
            if not n or not unit.is_prose or text == passage.texts[n - 1]:
                continue
            yield from ((m, n) for m in range(max(0, n - 3), n) if self._contrasts(m, n))
            is_sibling = is_item(passage, n) and n - 1 not in self._bare
            if cues.corrects(text) and not is_sibling:
                yield n - 1, n
                yield passage.originals[n - 1], n
            if opener != n and cues.only_denies(passage.texts[n - 1]) and self._is_news(n):
                yield n - 1, n
            if cues.refers_back(text) and opener != n and not self._is_filler[n - 1]:
                yield n, n - 1
            if text[0] in "=≈":  # A formula that goes on from the line before.
                yield from ((n, n - 1), (n - 1, n))
            if text[0].islower() and passage.units[n - 1].kind == "formula":  # "where r is…"
                yield n, n - 1

    def _contrasts(self, earlier: int, later: int) -> bool:
        """Sentences that differ by one word, or by case alone, look like a repeat and are none."""
        first, second = (self._passage.texts[n].rstrip(".!").split() for n in (earlier, later))
        if len(first) != len(second) or len(first) < 3:
            return False
        differing = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
        is_capital = differing == [(first[0], first[0].capitalize())] and first[0].isalpha()
        return len(differing) == 1 and not is_capital

    def _is_news(self, n: int) -> bool:
        """Whether it is neither a copy nor a word to the reader."""
        return self._passage.originals[n] == n and not cues.is_courtesy(self._passage.texts[n])

    def _best(self, section: range) -> int:
        def merit(n: int) -> tuple[bool, bool, float, int]:
            return n not in self._dividers, n not in self._bare, self._needed[n], -n

        return max(section, key=merit)

    def _for_heads(self, kept: set[int], chosen: set[int]) -> set[int]:
        """Something for each kept head to head, and the heads that kept units would miss."""
        content = sorted(kept - self._dividers)
        wanted = set(kept)
        above: list[Head] = []  # The kept heads that a dropped one's units would fall under.
        items = {h.rank for h in self._heads if h.unit in kept and is_item(self._passage, h.unit)}
        for head in self._heads:
            start, end = head.section.start, head.section.stop
            if bisect_left(content, start) < bisect_left(content, end):
                if head.unit in chosen or head.rank in items or self._is_missed(head, above):
                    wanted.add(head.unit)
            elif head.unit in wanted and head.is_bare and head.section:
                wanted.add(self._best(head.section))
            if head.rank and head.unit in wanted:
                above = [each for each in above if each.rank < head.rank] + [head]
        return wanted

    def _is_missed(self, head: Head, above: list[Head]) -> bool:
        """Without "Cons", its points would seem to be the "Pros"; and indented lines, code."""
        indents = (self._passage.gaps[n].endswith(("    ", "\t")) for n in head.section)
        if is_item(self._passage, head.unit) and any(indents):
            return True
        if self._is_filler[head.unit] or not head.rank:  # It names nothing: "Let's see:".
            return any(each.rank == head.rank for each in above)
        return any(each.rank >= head.rank for each in above)

    def _for_the_whole(self, kept: set[int]) -> set[int]:
        """The final answer, and the other halves of marks that span units."""
        wanted = set(self._answer[:1] if kept.isdisjoint(self._answer) else ())
        for tilts, period in self._tilts:
            if sum(tilts) % period == 0 and sum(tilts[n] for n in kept) % period:
                wanted.update(n for n, tilt in enumerate(tilts) if tilt)
        return wanted

    def _dividing(self, kept: set[int], chosen: set[int]) -> set[int]:
        """A chosen horizontal rule stays between kept units, and never beside another."""
        before = list(accumulate(n in kept for n in range(len(self._needed))))
        inner = (n for n in sorted(self._dividers & chosen) if 0 < before[n] < before[-1])
        return set({before[n]: n for n in inner}.values())


def _tilts(passage: Passage) -> Iterator[tuple[list[int], int]]:
    """For each kind of mark: how far each unit leaves it open, and the sum that closes it."""
    texts = list(passage.texts)
    if passage.is_bracketed:
        texts[0] = texts[0][1:]
        texts[-1] = texts[-1][:-1]
    for opening, closing in _BRACKETS:
        yield [text.count(opening) - text.count(closing) for text in texts], 2**62
    for mark in _TOGGLES:
        yield [text.count(mark) % 2 for text in texts], 2
