"""What the editor is told of each word and unit, which an encoder would be slow to work out.

Each is taken over the whole text, so it reaches beyond the window that the encoder reads.
"""

import math
from collections import Counter
from typing import Any, get_args

import numpy as np

from models.editor import cues
from models.editor.passage import Passage
from perturb.text.blocks import Kind
from perturb.text.sentences import ends_with_stop
from perturb.text.words import WORD

WORD_FEATURES = 18
UNIT_FEATURES = 70

_PHRASES = (1, 2, 4)
_STEM = 5
_COMMON = frozenset(
    "the and for are was but not you can has its our let all any may per that this with from have "
    "they their there which what when where will would could should also than then these those "
    "been were into such each does more most some".split()
)


def word_features(passage: Passage) -> np.ndarray:
    """For all the words in order: (words, WORD_FEATURES)."""
    words = [word for unit in passage.folded for word in unit]
    written = WORD.findall(f"{passage.task_input}\n{passage.task_output}")
    asked = [word.lower() for word in written]
    columns: list[Any] = []
    for length in _PHRASES:
        phrases, in_sample = _phrases(words, length), set(_phrases(asked, length))
        last = {phrase: place for place, phrase in enumerate(phrases)}
        first = {phrase: place for place, phrase in reversed(list(enumerate(phrases)))}
        for starts in (
            [phrase in in_sample for phrase in phrases],
            [first[phrase] < place for place, phrase in enumerate(phrases)],
            [last[phrase] > place for place, phrase in enumerate(phrases)],
        ):
            columns.append(_covered(starts, length, len(words)))
    answer = set(WORD.findall(passage.task_output.lower()))
    names = {word.lower() for word in written[1:] if not word.islower()}
    columns += [[word in answer for word in words], [word in names for word in words]]
    columns.append(np.any([_stutters(words, length) for length in range(1, 7)], axis=0))
    columns.append([passage.text[start].isupper() for own in passage.words for start, _ in own])
    columns.append([passage.text.islower()] * len(words))
    layout = [
        (place == 0, place == 0 and breaks > 0, place == 0 and breaks > 1, not unit.is_prose)
        for unit, own, breaks in zip(
            passage.units, passage.folded, passage.line_breaks, strict=False
        )
        for place in range(len(own))
    ]
    return np.column_stack([*columns, np.reshape(layout, (-1, 4))]).astype(np.float32)


def _phrases(words: list[str], length: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(length)), strict=False))


def _covered(starts: list[bool], length: int, count: int) -> np.ndarray:
    """Which words lie in a phrase of this length that starts at a marked place."""
    return np.convolve([*starts, *[False] * count][:count], np.ones(length))[:count] > 0


def _stutters(words: list[str], length: int) -> np.ndarray:
    phrases = _phrases(words, length)
    again = [a == b for a, b in zip(phrases, phrases[length:], strict=False)]
    return _covered([False] * length + again, length, len(words))


def unit_features(passage: Passage, of_words: np.ndarray) -> np.ndarray:
    """(units, UNIT_FEATURES), given the words' features."""
    counts = np.array([len(words) for words in passage.words])
    means = np.add.reduceat(of_words[:, :10], counts.cumsum() - counts) / counts[:, None]
    parts = [means, _form(passage), _overlap(passage), _numbers(passage)]
    return np.column_stack(parts).astype(np.float32)


def _form(passage: Passage) -> list[list[float]]:
    count, length, breaks = len(passage.units), len(passage.text), passage.line_breaks
    is_lower = passage.text.islower()
    last_copy = {original: n for n, original in enumerate(passage.originals)}
    return [
        [
            *(unit.kind == kind for kind in get_args(Kind)),
            unit.lead < unit.start,
            passage.text[unit.lead].isdigit() and unit.lead < unit.start,
            min(unit.depth, 3) / 2,
            *(edge >= least for edge in breaks[n : n + 2] for least in (1, 2)),
            *(text.rstrip("*_").endswith(sign) for sign in ":?!"),
            ends_with_stop(text),
            "**" in text,
            math.log1p(passage.sizes[n]) / 2,
            unit.start / length,
            unit.end / length,
            1 / (1 + n),
            1 / (count - n),
            min(math.log(count), 4.5) / 2,
            passage.originals[n] < n,
            last_copy[passage.originals[n]] > n,
            bool(passage.task_input),
            bool(passage.task_output),
            text[0].islower(),
            is_lower,
            cues.corrects(text),
            cues.warns(text),
        ]
        for n, (unit, text) in enumerate(zip(passage.units, passage.texts, strict=True))
    ]


def _stems(words: list[str]) -> set[str]:
    return {
        word[:_STEM]
        for word in words
        if word[0].isdigit() or (len(word) > 2 and word[0].isalpha() and word not in _COMMON)
    }


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / max(1, len(whole))


def _overlap(passage: Passage) -> list[list[float]]:
    """How much of a unit's subject is in the sample and in other units, and the other way round."""
    stems = [_stems(words) for words in passage.folded]
    asked = _stems(WORD.findall(passage.task_input.lower()))
    answer = _stems(WORD.findall(passage.task_output.lower())) - {"answe", "label"}
    in_all = Counter(stem for own in stems for stem in own)
    so_far: Counter[str] = Counter()
    rows = []
    for n, own in enumerate(stems):
        size = max(1, len(own))
        earlier, later = stems[max(0, n - 20) : n] or [set()], stems[n + 1 : n + 21] or [set()]
        new = [stem for stem in own - asked if not so_far[stem]]
        rows.append(
            [
                *(_share(asked, own), _share(own, asked), _share(own, answer)),
                *(_share(earlier[-1], own), _share(later[0], own)),
                *(max(_share(other, own) for other in side) for side in (earlier, later)),
                *(max(_share(own, other) for other in side) for side in (earlier, later)),
                sum(so_far[stem] > 0 for stem in own) / size,
                len(new) / size,
                math.log1p(len(new)) / 2,
                sum(in_all[stem] > 1 for stem in new) / size,
                sum(in_all[stem] > 1 for stem in own) / size,
                sum(in_all[stem] - 1 for stem in own) / size / len(stems) * 3,
            ]
        )
        so_far.update(own)
    return rows


def _numbers(passage: Passage) -> list[list[float]]:
    """Whether a unit works out a number that a later one uses, or states the answer."""
    named = [cues.values(text) for text in passage.texts]
    states = [cues.stated_answer(text) is not None for text in passage.texts]
    stating = [n for n, does in enumerate(states) if does] or [-1]
    answer = set(cues.values(passage.task_output) or named[stating[-1]][-1:])
    last_use = {value: n for n, values in enumerate(named) for value in values}
    given = set(cues.values(passage.task_input))
    worked: set[str] = set()
    said: set[str] = set()
    rows = []
    for n, (values, text) in enumerate(zip(named, passage.texts, strict=True)):
        own, is_working = set(values), bool(cues.WORKING.search(text))
        new = own - said - given
        rows.append(
            [
                is_working,
                math.log1p(len(values)) / 2,
                bool(new),
                any(last_use[value] > n for value in new),
                bool(own - said),
                is_working and bool(own - worked),
                bool(own) and own <= given,
                bool(own & answer),
                bool(own & answer & said),
                any(last_use[value] > n for value in own & answer),
                states[n],
                0 <= stating[0] < n,
                stating[-1] > n,
            ]
        )
        said |= own
        worked |= own if is_working else set()
    return rows
