"""Counts of operations, lengths and skip reasons, and the bar charts that show them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from corpora.rows import SPLITS
from mixexpl.inspecting.colours import NEUTRAL, colour
from mixexpl.inspecting.filters import PairFilter, edit_names
from mixexpl.inspecting.sources import PairStore

_TEXTS = {"explanation": "gold", "hypothesis": "hypothesis", "prediction": "prediction"}
_BIN_STARTS = (0, 10, 20, 40, 80, 160, 320)
_BINS = [*(f"{low}-{high - 1}" for low, high in pairwise(_BIN_STARTS)), f"{_BIN_STARTS[-1]}+"]


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    colour: str = NEUTRAL


@dataclass(frozen=True)
class Chart:
    title: str
    bars: list[Bar]


@dataclass(kw_only=True)
class Summary:
    """The pairs of one corpus, or of all."""

    pairs: int = 0
    splits: Counter[str] = field(default_factory=Counter)
    operations: Counter[str] = field(default_factory=Counter)
    #: How many pairs have each kind of a refiner's changes.
    changes: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)
    #: For "gold", "hypothesis" and "prediction": how many texts have each number of words.
    words: dict[str, Counter[int]] = field(default_factory=dict)
    #: These two are the build's own counts, so filters don't narrow them.
    skipped: Counter[str] = field(default_factory=Counter)
    not_applied: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Summary") -> None:
        self.pairs += other.pairs
        for name in ("splits", "operations", "changes", "statuses", "skipped", "not_applied"):
            getattr(self, name).update(getattr(other, name))
        for text, lengths in other.words.items():
            self.words.setdefault(text, Counter()).update(lengths)

    def charts(self) -> list[Chart]:
        """Those that have something to show."""
        splits = [split for split in dict.fromkeys([*SPLITS, *self.splits]) if self.splits[split]]
        charts = [
            Chart("Pairs by change", _tinted(self.changes)),
            Chart("Pairs by operation", _tinted(self.operations)),
            Chart("Pairs by split", [Bar(split, self.splits[split]) for split in splits]),
            Chart("Pairs by status", [Bar(*item) for item in self.statuses.most_common()]),
            *self._length_charts(),
            Chart("Source rows skipped", [Bar(*item) for item in self.skipped.most_common()]),
            Chart(
                "Operations that didn't apply",
                [
                    Bar(why, n, colour(why.split(":")[0]))
                    for why, n in self.not_applied.most_common()
                ],
            ),
        ]
        return [chart for chart in charts if chart.bars]

    def _length_charts(self) -> list[Chart]:
        """All have the same bins, so that they can be compared."""
        words = {text: lengths for text, lengths in self.words.items() if any(lengths)}
        binned: dict[str, Counter[int]] = {text: Counter() for text in words}
        for text, lengths in words.items():
            for length, count in lengths.items():
                binned[text][bisect_right(_BIN_STARTS, length) - 1] += count
        used = {number for counts in binned.values() for number in counts}
        return [
            Chart(
                f"Words in the {text} (median {_median(words[text])})",
                [Bar(_BINS[n], counts[n]) for n in range(min(used), max(used) + 1)],
            )
            for text, counts in binned.items()
        ]


def _tinted(counts: Counter[str]) -> list[Bar]:
    return [Bar(name, count, colour(name)) for name, count in counts.most_common()]


@dataclass
class Statistics:
    overall: Summary = field(default_factory=Summary)
    corpora: dict[str, Summary] = field(default_factory=dict)

    def add(self, corpus: str, part: Summary) -> None:
        self.overall.add(part)
        if corpus:
            self.corpora.setdefault(corpus, Summary()).add(part)


def summarise(pairs: PairStore, wanted: PairFilter) -> Statistics:
    """Statistics of the pairs that pass a filter."""
    statistics = Statistics()
    for corpus, part in partial_summaries(pairs, wanted):
        statistics.add(corpus, part)
    return statistics


def partial_summaries(pairs: PairStore, wanted: PairFilter) -> Iterator[tuple[str, Summary]]:
    """What the manifest, and then each shard, adds to each corpus."""
    for corpus, tally in pairs.tallies.items():
        if corpus in (wanted.corpus or [corpus]):
            yield corpus, Summary(skipped=+tally.skipped, not_applied=+tally.not_applied)
    for _, table in pairs.scan(wanted, ["operations", *_TEXTS]):
        for corpus in table["corpus"].unique():
            yield corpus.as_py(), _summary(table.filter(pc.equal(table["corpus"], corpus)))


def _summary(table: pa.Table) -> Summary:
    columns = table.column_names
    named = {column: _rows_with(*found) for column, found in edit_names(table).items()}
    return Summary(
        pairs=len(table),
        splits=Counter(filter(None, table["split"].to_pylist())),
        operations=named["operations"],
        changes=named.get("changes", Counter()),
        statuses=Counter(filter(None, table["status"].to_pylist() if "status" in columns else ())),
        words={text: _lengths(table[name]) for name, text in _TEXTS.items() if name in columns},
    )


def _rows_with(names: pa.Array, rows: pa.Array) -> Counter[str]:
    once_a_row = dict.fromkeys(zip(names.to_pylist(), rows.to_pylist(), strict=True))
    return Counter(name for name, _ in once_a_row)


def _lengths(texts: pa.ChunkedArray) -> Counter[int]:
    trimmed = pc.utf8_trim_whitespace(texts)
    words = pc.list_value_length(pc.utf8_split_whitespace(trimmed))
    return Counter(pc.if_else(pc.equal(trimmed, ""), 0, words).to_pylist())


def _median(lengths: Counter[int]) -> int:
    """The lower one, where there are two."""
    values = sorted(lengths)
    reached = list(accumulate(lengths[value] for value in values))
    return values[bisect_right(reached, (reached[-1] - 1) // 2)]
