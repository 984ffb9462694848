"""Which words to drop from a sentence that stays."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from models.editor import cues
from models.editor.passage import Passage
from perturb.text.markup import literals, mark_pairs
from perturb.text.sentences import CLOSERS, STOPS
from perturb.text.words import is_wordy

#: What it costs, in nats, to go from keeping to dropping or back. It keeps phrases whole.
_SWITCH_COST = 1.5
_MARKUP = frozenset("*_~`$\\|[]{}<>")


def runs_to_drop(passage: Passage, n: int, odds: Sequence[float]) -> list[range]:
    """Runs of unit `n`'s words, given for each the log-odds that it should go."""
    if not passage.units[n].is_prose or max(odds) <= 0:
        return []
    words, path = passage.folded[n], _best_path(odds)
    body = len(words)
    while body and words[body - 1] in STOPS + CLOSERS:  # What is left keeps its stop.
        body -= 1
    runs = [run for run in _runs(path[:body]) if _is_safe(passage, n, run)]
    dropped = sum(is_wordy(words[place]) for run in runs for place in run)
    return runs if dropped < passage.sizes[n] else []


def _best_path(odds: Sequence[float]) -> list[bool]:
    """The likeliest labels, by Viterbi, of a path that keeps what lies before and after."""
    # `lead` is how far the best path that drops this word is ahead of the best that keeps it.
    leads, lead = [], -_SWITCH_COST
    for each in odds:
        lead = max(-_SWITCH_COST, min(_SWITCH_COST, lead)) + each
        leads.append(lead)
    path = [False]
    for lead in reversed(leads):
        path.append(lead + (_SWITCH_COST if path[-1] else -_SWITCH_COST) > 0)
    return path[:0:-1]


def _runs(flags: list[bool]) -> Iterator[range]:
    for is_set, group in groupby(range(len(flags)), flags.__getitem__):
        if is_set:
            places = list(group)
            yield range(places[0], places[-1] + 1)


def _is_safe(passage: Passage, n: int, run: range) -> bool:
    """It cuts no markup or formula, and takes no denial, warning or answer but a stuttered one."""
    text, words, bounds = passage.texts[n], passage.folded[n], passage.words[n]
    offset = passage.units[n].start
    start, end = bounds[run.start][0] - offset, bounds[run.stop - 1][1] - offset
    dropped = words[run.start : run.stop]
    if cues.WORKING.search(text) or not _MARKUP.isdisjoint(dropped):
        return False
    is_glued = is_wordy(text[max(0, start - 1) : start]) and is_wordy(text[end : end + 1])
    if is_glued or any(first < end and start < last for first, last in literals(text)):
        return False
    if any(dropped.count(opening) != dropped.count(closing) for opening, closing in ("()", "“”")):
        return False
    for (first, inner), (outer, last), _ in mark_pairs(text):
        is_cut = (start <= first < end) != (start < last <= end)
        if is_cut or (
            first < start and end < last and not is_wordy(text[inner:start] + text[end:outer])
        ):
            return False
    if words[max(0, run.start - len(run)) : run.start] == dropped:
        return True
    cut = text[start:end]
    return not (cues.NEGATION.search(cut) or cues.warns(cut) or cues.stated_answer(text))
