"""Printing pairs and statistics, for a pipe or the terminal's scrollback."""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from rich.text import Text

from mixexpl.inspecting import cards
from mixexpl.inspecting.filters import PairFilter
from mixexpl.inspecting.marking import merged_diff, passages
from mixexpl.inspecting.pair import Pair
from mixexpl.inspecting.sources import CorpusPairs, PairStore
from mixexpl.terminal import printable, results, say

# Examples are chosen among the first rows of a few shards.
_EXAMPLE_SHARDS = 12
_EXAMPLE_ROWS = 40
_SHORT_EXAMPLE = 600  # Characters in all; a line break counts as a line of them.


def print_pairs(pairs: PairStore, wanted: PairFilter, *, limit: int | None, as_json: bool) -> None:
    """Print the pairs that pass a filter. JSON is one row a line, with every stored column."""
    records = _records(pairs, wanted)
    printed = 0
    for record in islice(records, limit):
        printed += 1
        if as_json:
            print(json.dumps(record))
        elif results.is_terminal:
            _print_marked(Pair.from_record(record), wanted.search)
        else:
            print(_plain(Pair.from_record(record)))
    sys.stdout.flush()
    if not printed:
        say(f"No pair has {wanted}." if wanted else f"{pairs.name} has no pairs.")


def print_statistics(pairs: PairStore, wanted: PairFilter, *, as_json: bool) -> None:
    from mixexpl.inspecting.charts import chart_grid
    from mixexpl.inspecting.statistics import summarise

    statistics = summarise(pairs, wanted)
    if as_json:
        corpora = {name: vars(summary) for name, summary in statistics.corpora.items()}
        print(json.dumps({"overall": vars(statistics.overall), "corpora": corpora}))
        return
    overall = [("All", statistics.overall)] if len(statistics.corpora) != 1 else []
    for name, summary in [*overall, *statistics.corpora.items()]:
        results.rule(Text(f"{cards.one_line(name)}: {summary.pairs:,} pairs", "bold"), style="dim")
        results.print(chart_grid(summary, results.width))


def print_examples(folder: Path, count: int) -> None:
    """Print a few short pairs that, between them, show many operations and corpora."""
    pairs = CorpusPairs(folder)
    starts = {shard.corpus: pairs.starts[n] for n, shard in [*enumerate(pairs.shards)][::-1]}
    indices = {
        index
        for start in islice(starts.values(), _EXAMPLE_SHARDS)
        for index in range(start, min(start + _EXAMPLE_ROWS, pairs.total))
    }
    candidates = [pairs.pair(index) for index in sorted(indices)]
    seen: set[str] = set()

    def appeal(pair: Pair) -> tuple[int, int, int]:
        size = sum(
            len(text) + 80 * text.count("\n") for text in (pair.sample | pair.texts).values()
        )
        return -(size // _SHORT_EXAMPLE), len({pair.corpus, *pair.operations} - seen), -size

    for _ in range(min(count, len(candidates))):
        pair = max(candidates, key=appeal)
        candidates.remove(pair)
        seen |= {pair.corpus, *pair.operations}
        _print_marked(pair)


def _records(pairs: PairStore, wanted: PairFilter) -> Iterator[dict[str, Any]]:
    for _, table in pairs.scan(wanted):
        for batch in table.to_batches(max_chunksize=500):
            yield from batch.to_pylist()


def _print_marked(pair: Pair, search: str = "") -> None:
    results.print(cards.heading(pair))
    results.print(cards.text_table(passages(pair), search=search))
    results.print()


def _plain(pair: Pair) -> str:
    """The texts as they are and unwrapped, so that `grep` finds them; then what changed."""
    lines = pair.sample | pair.texts
    if pair.operations and not pair.edits:
        lines["Operations"] = cards.operation_names(pair.operations).plain
    if pair.steps:
        lines[pair.steps_title] = "\n".join(line.plain for line in cards.edit_lines(pair))
    elif pair.changes is None and len(pair.texts) > 1:
        *_, old, new = pair.texts.values()
        lines["Diff"] = cards.marked_text(merged_diff(old, new)).plain
    width = cards.LABEL_WIDTH + 2
    indent = "\n" + " " * width
    body = [
        label.ljust(width) + printable(text).replace("\n", indent) for label, text in lines.items()
    ]
    return "\n".join([cards.heading(pair).plain, *body, ""])
