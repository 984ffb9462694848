"""The texts to damage, and the sentences that they lend one another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from perturb.layout import TextLayout
from perturb.text.identity import match_key
from perturb.text.markup import masked
from perturb.text.words import is_wordy
from perturb.wording import one_line

#: Bounds the cost of a search, so that time grows linearly with the number of texts.
MAX_DONORS = 10_000
_DONOR_WORDS = range(2, 81)


@dataclass(frozen=True)
class Item:
    """A gold text, and the sample that it explains if there is one."""

    text: str
    #: Seeds this item's randomness. The text does if this is empty.
    id: str = ""
    task_input: str = ""
    task_output: str = ""


class Donors:
    """The distinct sentences of a group of items: no heading, block, title or lead-in."""

    def __init__(self, items: Sequence[Item], layouts: Sequence[TextLayout]) -> None:
        self.sentences: list[str] = []
        self._keys: list[str] = []
        self._by_owner: dict[str, set[int]] = defaultdict(set)
        numbers: dict[str, int] = {}
        for item, layout in zip(items, layouts, strict=True):
            owners = _owners(item)
            for slot in layout.slots:
                sentence = one_line(item.text[slot.start : slot.end])
                key = match_key(sentence)
                usable = slot.is_movable and key and _is_prose(sentence)
                if usable and key not in numbers and len(numbers) < MAX_DONORS:
                    numbers[key] = len(self.sentences)
                    self.sentences.append(sentence)
                    self._keys.append(key)
                if key in numbers:
                    for owner in owners:
                        self._by_owner[owner].add(numbers[key])

    def allowed(self, item: Item, text: str, numbers: Iterable[int]) -> Iterator[str]:
        """The numbered sentences that are not of the item's sample or gold, nor in `text`."""
        own = [self._by_owner[owner] for owner in _owners(item)]
        present = match_key(text)
        for number in numbers:
            if not any(number in group for group in own) and self._keys[number] not in present:
                yield self.sentences[number]

    def at_random(self, item: Item, text: str, rng: Random) -> Iterator[str]:
        count = len(self.sentences)
        return self.allowed(item, text, rng.sample(range(count), min(count, 32)))


def _is_prose(sentence: str) -> bool:
    # Chinese and Japanese have no spaces, and end their sentences with stops of their own.
    words = len(sentence) // 2 if sentence[-1] in "。！？" else len(sentence.split())
    return words in _DONOR_WORDS and is_wordy(masked(sentence, " "))


def _owners(item: Item) -> list[str]:
    sample = [match_key(item.task_input + item.task_output)] if match_key(item.task_input) else []
    return [match_key(item.text), *sample]
