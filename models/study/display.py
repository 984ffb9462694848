"""A study's report as tables for the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.table import Table
from rich.text import Text

from mixexpl.terminal import printable
from models.metrics.text.display import figure_text, score_table
from models.study.agreement import METRICS
from models.study.axes import AXES

Report = Mapping[str, Any]

_TITLES = [axis.title for axis in AXES]


def report_parts(report: Report) -> Iterator[Table | Text]:
    is_preference = report["kind"] == "preference"
    yield from [_preferences(report)] if is_preference else [_means(report), _differences(report)]
    columns = ["Preference"] if is_preference else _TITLES
    table = score_table("Metrics' Spearman rho", *columns)
    for metric, by_axis in report["metrics"].items():
        table.add_row(METRICS[metric], *(figure_text(a["spearman"]) for a in by_axis.values()))
    yield table
    for name, cells in report["raters"].items():
        yield Text(printable(f"{name} filled {cells['rated']:,} of {cells['asked']:,} cells."))
    yield from (Text(printable(note)) for note in report["notes"])


def _means(report: Report) -> Table:
    title = f"Mean rating, 1 (worst) to 3 (best), and its 95% interval; {report['items']:,} items"
    table = score_table(title, *_TITLES)
    for system, by_axis in report["systems"].items():
        table.add_row(Text(printable(system)), *map(_with_interval, by_axis.values()))
    table.add_section()
    table.add_row("Krippendorff's alpha", *map(figure_text, report["alpha"].values()))
    return table


def _differences(report: Report) -> Table:
    table = score_table("Differences, items won:lost, and the sign test's p", *_TITLES)
    for comparison in report["comparisons"]:
        gains = [comparison[axis.name] for axis in AXES]
        cells = [f"{figure_text(gain['mean'], '+')}\n{_signs(gain)}" for gain in gains]
        table.add_row(_pair(comparison, "less"), *cells)
    return table


def _preferences(report: Report) -> Table:
    title = f"Votes in %, with 95% intervals; {report['items']:,} items"
    columns = "first better", "tie", "second better", "won:lost, sign test", "alpha", "same text"
    table = score_table(title, *columns)
    for comparison in report["comparisons"]:
        shares = [
            _with_interval(comparison[n], 0) for n in ("first_better", "tie", "second_better")
        ]
        rest = _signs(comparison), figure_text(comparison["alpha"]), f"{comparison['same_text']:,}"
        table.add_row(_pair(comparison, "or"), *shares, *rest)
    return table


def _pair(comparison: Report, word: str) -> Text:
    return Text(printable(f"{comparison['first']}\n {word} {comparison['second']}"))


def _with_interval(result: Report, digits: int = 2) -> Text:
    text = Text("n/a" if result["mean"] is None else f"{result['mean']:.{digits}f}")
    if result["interval"]:
        text.append("\n" + "-".join(f"{end:.{digits}f}" for end in result["interval"]), "dim")
    return text


def _signs(result: Report) -> str:
    p = "<0.001" if result["p_value"] < 0.001 else f"={result['p_value']:.3f}"
    return f"{result['wins']}:{result['losses']}\np{p}"
