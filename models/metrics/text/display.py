"""A report on explanations as tables for the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from mixexpl.terminal import printable
from models.metrics.text.baselines import SAME_LENGTH

Report = Mapping[str, Any]

_SCORES = {
    "bleu1": "BLEU-1",
    "bleu2": "BLEU-2",
    "bleu4": "BLEU-4",
    "bleu4_uncased": "BLEU-4 uncased",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
    "bertscore": "BERTScore",
    "exact_match": "Exact match",
    "length": "Length",
    "needed_kept": "Needed kept",
    "needless_dropped": "Needless dropped",
    "whole_reason": "Whole reason",
    "numbers_kept": "Numbers kept",
    "answer_kept": "Answer kept",
    "blocks_intact": "Blocks intact",
    "broken": "Broken",
    "distinct1": "Distinct-1",
    "distinct2": "Distinct-2",
    "novelty1": "Novelty-1",
    "novelty2": "Novelty-2",
    "words": "Words",
}
_SYSTEMS = {
    "against": "other system",
    "copy": "copy",
    "copy_without_repeats": "copy, no repeats",
    "first_sentence": "first sentence",
    "repeat_sample": "repeat the sample",
    "first_units": "first units",
    "random_units": "random units",
    "longest_units": "longest units",
}
_KEEPING = ("needed_kept", "needless_dropped", "whole_reason", "numbers_kept", "answer_kept")
_COMPARED = ("bleu4", "bleu4_uncased", "rouge_l", "cider", "bertscore", "exact_match", "novelty1")
_GROUPED = ("bleu4", "bleu4_uncased", "cider", "bertscore", "novelty1", "words")
_GROUPED_BY_LABEL = ("length", "needed_kept", "needless_dropped", "whole_reason", "broken")
_GROUPED_WITHOUT_GOLD = ("length", "numbers_kept", "answer_kept", "novelty1", "words")


def report_parts(report: Report) -> Iterator[Table | Text]:
    others, has_golds = _others(report), bool(report["golds"])
    title = f"{report['rows']:,} rows" + f", {report['golds']:,} golds" * has_golds
    yield _overall(title, report, [name for name in others if name not in SAME_LENGTH])
    if same_length := [name for name in others if name in SAME_LENGTH]:
        yield _overall("Beside baselines of the same length", report, same_length)
    for name, comparison in report["comparisons"].items():
        # Without golds a copy keeps everything, and only a system as short is a fair match.
        if name == "against" or (name in SAME_LENGTH) != has_golds:
            compared = _COMPARED if has_golds else (*_KEEPING, "novelty1")
            yield _comparison(f"Prediction minus {_SYSTEMS[name]}", comparison, compared)
    grouped: list[Sequence[str]] = [_GROUPED] if has_golds else []
    if "whole_reason" in report:
        grouped.append(_GROUPED_BY_LABEL)
    for key, title in (("by_corpus", "By corpus"), ("by_operation", "By operation")):
        for names in (grouped or [_GROUPED_WITHOUT_GOLD]) if report[key] else ():
            yield _grouped(title, report[key], [name for name in names if name in report])
    for note in _notes(report):
        yield Text(printable(note))


def score_table(title: str, *headers: str) -> Table:
    table = Table(
        title=Text(title, style="bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        padding=(0, 1, 0, 0),
    )
    table.add_column(overflow="fold")
    for header in headers:
        table.add_column(header.replace(" ", "\n", 1), justify="right", overflow="fold")
    return table


def figure_text(value: float | None, sign: str = "") -> str:
    return "n/a" if value is None else f"{value:{sign}.2f}"


def _range(ends: list[float] | None) -> str:
    return "" if ends is None else f"{ends[0]:.2f} to {ends[1]:.2f}"


def _others(report: Report) -> dict[str, Report]:
    against = {"against": report["against"]} if "against" in report else {}
    return against | report["baselines"]


def _overall(title: str, report: Report, systems: list[str]) -> Table:
    """Scores run down the page, so that the systems fit beside each other in 80 columns."""
    others = _others(report)
    table = score_table(title, "prediction", "95% +/-", *(_SYSTEMS[name] for name in systems))
    for name, label in _SCORES.items():
        if name in report:
            ends = report["intervals"].get(name)
            margin = "" if ends is None else figure_text((ends[1] - ends[0]) / 2)
            theirs = [figure_text(others[system][name]) for system in systems]
            table.add_row(label, figure_text(report[name]), margin, *theirs)
    return table


def _comparison(title: str, comparison: Report, names: Sequence[str]) -> Table:
    won = "golds won" if "bleu4" in comparison else "texts won"
    table = score_table(title, "difference", "95% interval", won, "lost", "tied", "sign test p")
    for name in names:
        if (result := comparison.get(name)) is None or result["difference"] is None:
            continue
        cells = [_SCORES[name], figure_text(result["difference"], "+"), _range(result["interval"])]
        if "p_value" in result:
            cells += [f"{result[key]:,}" for key in ("wins", "losses", "ties")]
            cells.append("<0.001" if result["p_value"] < 0.001 else f"{result['p_value']:.3f}")
        table.add_row(*cells)
    return table


def _grouped(title: str, groups: Report, names: list[str]) -> Table:
    table = score_table(title, *(_SCORES[name] for name in names))
    for group, report in groups.items():
        label = Text(f"{printable(group)} ({report['rows']:,})")
        table.add_row(label, *(figure_text(report[name]) for name in names))
        for system, scores in _others(report).items():
            if system not in SAME_LENGTH or "length" in names:
                figures = (figure_text(scores[name]) for name in names)
                table.add_row(f"  {_SYSTEMS[system]}", *figures, style="dim")
    return table


def _notes(report: Report) -> Iterator[str]:
    if not report["golds"]:
        yield "No row has a `reference`, so there is no BLEU, ROUGE, CIDEr or BERTScore."
        if "length" not in report:
            yield "With a column `hypothesis`, the report would say what the predictions keep."
    elif count := report["rows_without_reference"]:
        yield f"Left out {count:,} row(s) with no reference."
    if statuses := report.get("statuses"):
        counts = ", ".join(f"{status or '(blank)'} {count:,}" for status, count in statuses.items())
        yield f"Rows are scored whatever their status: {counts}."
    if report["golds"] == 1:
        yield "With one gold, CIDEr is 0 and the intervals say nothing."
    if settings := report["bertscore_settings"]:
        yield "BERTScore: {model}, layer {layer}, {precision} on {device}.".format(**settings)
        if count := settings["texts_read_in_windows"]:
            yield f"{count:,} text(s) were too long for it, and were read in several windows."
