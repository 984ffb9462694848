"""The tables, as they stand in the docs."""

from collections.abc import Iterable, Mapping, Sequence

from benchmarks.tables.paper import SCORES
from benchmarks.tables.scoring import Contest
from models.metrics.explanations import Report

Figures = Mapping[str, Mapping[str, float]]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *rest]) + "\n"


def figure(report: Report, name: str, published: float | None = None) -> str:
    """Ours, half its interval, and the paper's in brackets."""
    digits = 2 if name in ("bertscore", "bleu4") else 1
    text = f"{report[name]:.{digits}f}"
    if name != "words" and (ends := report["intervals"].get(name)):
        text += f" ±{(ends[1] - ends[0]) / 2:.{digits}f}"
    return text if published is None else f"{text} ({published:.{digits}f})"


def gain(report: Report, name: str) -> str:
    """The paired difference from the other system, and its interval."""
    result = report["comparisons"]["against"][name]
    return "{:+.2f} [{:+.2f}, {:+.2f}]".format(result["difference"], *result["interval"])


def scores_table(title: str, contest: Contest, paper: Figures) -> str:
    rows = []
    for system in contest.systems:
        report, published = contest.scores(system), paper.get(system, {})
        rows.append([system, *(figure(report, name, published.get(name)) for name in SCORES)])
    return table([f"{title}, {len(contest.rows)} rows", *SCORES.values()], rows)


def gain_cells(contest: Contest, system: str, against: str, paper: Figures) -> list[str]:
    """The gain in BERTScore, its sign test, and the paper's gain."""
    report = contest.scores(system, against)
    p = report["comparisons"]["against"]["bertscore"]["p_value"]
    published = ""
    if system in paper and against in paper:
        published = f"{paper[system]['bertscore'] - paper[against]['bertscore']:+.2f}"
    return [gain(report, "bertscore"), "<0.001" if p < 0.001 else f"{p:.3f}", published]
