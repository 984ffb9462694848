"""One web page that needs no network: the pairs, their filters, and charts."""

from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from mixexpl.inspecting.cards import describe, one_line
from mixexpl.inspecting.colours import colour
from mixexpl.inspecting.filters import PairFilter
from mixexpl.inspecting.marking import ADDED, REMOVED, Piece, edit_runs, passages
from mixexpl.inspecting.pair import Pair
from mixexpl.inspecting.sources import PairStore
from mixexpl.inspecting.statistics import Summary, summarise
from mixexpl.storage.files import atomic
from mixexpl.terminal import printable


def write_page(pairs: PairStore, wanted: PairFilter, path: Path, *, limit: int) -> tuple[int, int]:
    """Write the page. Returns how many pairs it holds, and how many passed the filter.

    Past `limit` it holds a random sample, the same one each time. The charts count all pairs.
    """
    statistics = summarise(pairs, wanted)
    matching = statistics.overall.pairs
    shown = _sample(pairs, wanted, matching, limit)
    operations = sorted({name for pair in shown for name in pair.names})
    summaries = [("", statistics.overall), *statistics.corpora.items()]
    data = {
        "pairs": [_pair(pair) for pair in shown],
        "colours": [[one_line(name), colour(name)] for name in (*operations, ADDED, REMOVED)],
        "summaries": [[one_line(name), _summary(summary)] for name, summary in summaries],
    }
    home = files(__package__)
    template = jinja2.Template(home.joinpath("page.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        # The folder's name alone: a page is for sharing, and the rest of the path is private.
        name=one_line(Path(pairs.name).resolve().name),
        shown=len(shown),
        matching=matching,
        wanted=one_line(str(wanted)),
        unfinished=pairs.unfinished,
        data=data,
        style=home.joinpath("page.css").read_text("utf-8"),
        script=home.joinpath("page.js").read_text("utf-8"),
    )
    with atomic(path) as temporary:
        temporary.write_text(page, "utf-8", "backslashreplace")
    return len(shown), matching


def _sample(pairs: PairStore, wanted: PairFilter, matching: int, limit: int) -> list[Pair]:
    chosen = np.sort(np.random.default_rng(0).choice(matching, min(limit, matching), replace=False))
    shown: list[Pair] = []
    start = 0
    for _, table in pairs.scan(wanted):
        rows = chosen[(start <= chosen) & (chosen < start + len(table))] - start
        shown += map(Pair.from_record, table.take(rows).to_pylist())
        start += len(table)
    return shown


def _pair(pair: Pair) -> dict[str, Any]:
    return {
        "id": one_line(pair.id),
        "corpus": one_line(pair.corpus),
        "split": one_line(pair.split),
        "status": one_line(pair.status),
        "operations": [one_line(name) for name in pair.names],
        "passages": [[label, _pieces(pieces)] for label, pieces in passages(pair).items()],
        "refined": pair.changes is not None,
        "edits": [[one_line(name), ", ".join(map(describe, run))] for name, run in edit_runs(pair)],
    }


def _pieces(pieces: list[Piece]) -> list[Any]:
    """A string, or an operation with the pieces inside its mark."""
    return [
        printable(piece)
        if isinstance(piece, str)
        else [one_line(piece.operation), _pieces(piece.pieces)]
        for piece in pieces
    ]


def _summary(summary: Summary) -> dict[str, Any]:
    return {"pairs": summary.pairs, "charts": [asdict(chart) for chart in summary.charts()]}
