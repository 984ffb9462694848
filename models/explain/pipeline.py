"""Explaining every row of a table."""

import os
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpora.columns import NLI_HYPOTHESIS, TEXT_COLUMNS
from corpora.errors import DataError
from corpora.samples import Samples, read_samples
from corpora.tables.source import Place, as_source, take_how
from corpora.tables.table import Column
from corpora.tables.writer import output_suffix, write_table
from mixexpl.arguments import several
from mixexpl.errors import SettingsError
from mixexpl.storage.files import atomic, refuse_existing, refuse_lossy_rewrite
from mixexpl.terminal import say
from models.common import checkpoint
from models.explain import steps
from models.explain.journal import journal_for
from models.explain.prompts import Reply, requests_by_row
from models.explain.settings import FILTERED_CANDIDATES, Prompting
from models.filter.settings import KIND as FILTER
from models.refined import Refined
from models.refiner_names import find_refiner
from perturb.text.identity import digest

if TYPE_CHECKING:
    import pandas as pd

_REFINED_COLUMNS = [field.name for field in fields(Refined)]


def explain_table(
    file: Place,
    out: str | Path | None = None,
    *,
    prompter: str | Path | None = None,
    filter: str | Path | None = None,
    refiner: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **options: Any,
) -> "dict[str, list[Any]] | pd.DataFrame":
    """Write the table's rows and columns to `out`, with each step's text, and return that text.

    `refiner` is "default" for the bundled model, a folder, a Hub id or "bottlesum".
    `options` are `encoding`, `sheet` and the fields of `Prompting`.
    After an interruption, the same call resumes. Without `out`, the rows come back as a DataFrame.
    """
    tell = say if progress else lambda _: None
    if out is not None:
        output_suffix(out := Path(out))
        refuse_existing(out, overwrite=overwrite)
    how = take_how(options)
    source = as_source(file, **how)
    prompting = _prompting(prompter, options, has_filter=filter is not None)
    if filter is not None:
        checkpoint.read_config(Path(filter), FILTER)
    if refiner is not None:
        find_refiner(refiner)
    rows = read_samples(source)
    if out is not None:
        refuse_lossy_rewrite(rows.table, out)
    if prompting and (rows.candidates is not None or rows.hypothesis is not None):
        held = "hypotheses" if rows.candidates is None else "candidates"
        tell(f"Prompting is skipped, as {source} already has a column of {held}.")
        prompting = None
    elif not prompting:
        _require_work(rows, has_filter=filter is not None, has_refiner=refiner is not None)
    _refuse_replacing(rows, has_filter=filter is not None, has_refiner=refiner is not None)
    if prompting and prompting.endpoint:
        rows.table.refuse_replacing("cut_off", by="prompting")
    columns = _kept_columns(rows)
    if NLI_HYPOTHESIS in columns and NLI_HYPOTHESIS not in rows.table.columns:
        tell(f"The inference's own hypothesis goes into the column {NLI_HYPOTHESIS!r}.")

    examples = None
    if prompting and prompting.examples is not None:
        examples = read_samples(prompting.examples, encoding=source.encoding)
        if not len(examples):
            raise DataError(f"{prompting.examples} has no rows, so no examples.")
        tell(f"Showing {min(prompting.shots, len(examples))} of {len(examples):,} examples.")
    requests = requests_by_row(rows, prompting, examples) if prompting else []

    added: dict[str, list[Any]] = {}
    with journal_for(out, _settings(prompting, examples), overwrite=overwrite) as journal:
        candidates, hypotheses = rows.candidates, rows.hypothesis or []
        if prompting:
            replies = steps.prompt(rows, requests, prompting, journal, progress)
            _report_gaps(rows, replies, prompting, tell)
            candidates = [[reply.text for reply in row] for row in replies]
        if candidates is not None:
            added["candidates"] = candidates
            if prompting and prompting.endpoint:
                added["cut_off"] = [[reply.is_cut_off for reply in row] for row in replies]
            if filter is not None:
                hypotheses = steps.choose(rows.samples, candidates, filter, journal, progress)
            elif rows.hypothesis is None:
                hypotheses = [next((t for t in texts if t.strip()), "") for texts in candidates]
        added["hypothesis"] = hypotheses
        if refiner is not None:
            refined = steps.refine(rows.samples, hypotheses, refiner, journal, progress)
            added |= {name: [row[name] for row in refined] for name in _REFINED_COLUMNS}
        table = replace(rows.table, columns=columns | added)
        if out is None:
            return table.to_frame()
        with atomic(out) as temporary:
            write_table(table, temporary, suffix=out.suffix)
    return added


def _prompting(
    prompter: str | Path | None, options: dict[str, Any], *, has_filter: bool
) -> Prompting | None:
    names = [field.name for field in fields(Prompting)]
    if unknown := set(options).difference(names):
        raise SettingsError(f"There is no option {min(unknown)!r}; choose from {', '.join(names)}.")
    given = {name: value for name, value in options.items() if value is not None}
    if prompter is None:
        if given:
            raise SettingsError(f"Without --prompter there is no use for: {', '.join(given)}.")
        return None
    if not given.get("endpoint") and (
        idle := {"concurrency", "retries", "key_variable"} & {*given}
    ):
        raise SettingsError(f"--{min(idle).replace('_', '-')} needs --endpoint.")
    templates = several(given.pop("templates", ()))
    given.setdefault("candidates", max(len(templates), FILTERED_CANDIDATES if has_filter else 1))
    return Prompting(prompter=str(prompter), templates=templates or Prompting.templates, **given)


def _require_work(rows: Samples, *, has_filter: bool, has_refiner: bool) -> None:
    name = rows.table.name
    if rows.candidates is None and rows.hypothesis is None:
        raise SettingsError(
            f"{name} has no explanations yet. Name a model to write them, such as "
            "--prompter HuggingFaceTB/SmolLM2-1.7B-Instruct, or the paper's facebook/opt-13b."
        )
    if rows.hypothesis is not None and not (has_filter or has_refiner):
        raise SettingsError(f"{name} already has a hypothesis. Name a --filter or a --refiner.")


def _refuse_replacing(rows: Samples, *, has_filter: bool, has_refiner: bool) -> None:
    """A hypothesis may be chosen anew only where it lives on as a candidate."""
    if has_filter and rows.hypothesis is not None:
        if rows.candidates is None:
            raise SettingsError(f"{rows.table.name} has no candidates. Leave out --filter.")
        for row, (chosen, texts) in enumerate(zip(rows.hypothesis, rows.candidates, strict=True)):
            if chosen.strip() and chosen not in texts:
                raise DataError(
                    f"{rows.table.where(row)}: the hypothesis is none of the candidates, and "
                    "filtering would replace it. Rename its column."
                )
    if has_refiner:
        rows.table.refuse_replacing(*_REFINED_COLUMNS, by="refining")
    if has_filter and rows.hypothesis is not None and (taken := rows.table.find("prediction")):
        raise DataError(f"{rows.table.name} has a {taken!r} of the old hypothesis. Rename it.")


def _kept_columns(rows: Samples) -> dict[str, Column]:
    """The user's columns, and those that `models refine` and `models evaluate` read."""
    table = rows.table
    own = "hypothesis" if rows.hypothesis is not None else NLI_HYPOTHESIS
    renamed = {table.find("hypothesis"): own, table.find("candidates"): "candidates"}
    columns = {renamed.get(name, name): cells for name, cells in table.columns.items()}
    standard = {
        "task_input": [sample.task_input for sample in rows.samples],
        "task_output": [sample.task_output for sample in rows.samples],
        "explanation": rows.explanation,
    }
    for name, cells in standard.items():
        if cells is not None and not table.find(*TEXT_COLUMNS[name]):
            columns[name] = cells
    return columns


def _settings(prompting: Prompting | None, examples: Samples | None) -> dict[str, Any]:
    """All that changes a reply. The rows aren't among it: a reply is filed under its request."""
    if prompting is None:
        return {}
    names = ("endpoint", "templates", "candidates", "max_tokens", "seed", "chat", "shots")
    settings = {name: getattr(prompting, name) for name in names}
    settings["examples"] = examples and digest([examples.samples, examples.explanation])
    if prompting.endpoint:
        return settings | {"prompter": prompting.prompter}
    return settings | {
        "prompter": steps.fingerprint(prompting.prompter),
        "MIXEXPL_PRECISION": os.environ.get("MIXEXPL_PRECISION"),
    }


def _report_gaps(
    rows: Samples, replies: list[list[Reply]], prompting: Prompting, tell: Callable[[str], None]
) -> None:
    gaps: dict[str, list[int]] = {}
    limit = f"--max-tokens {prompting.max_tokens}"
    for row, (sample, own) in enumerate(zip(rows.samples, replies, strict=True)):
        texts, is_cut_off = [r.text for r in own], any(r.is_cut_off for r in own)
        if not sample.is_whole:
            gaps.setdefault("not prompted, as a part of the sample is empty", []).append(row)
        elif len(texts) < prompting.candidates:
            gaps.setdefault("a prompt is too long for the model", []).append(row)
        elif not any(texts):
            reason = f"the model wrote no explanation within {limit}. Raise it if the model reasons"
            gaps.setdefault(reason, []).append(row)
        elif is_cut_off:
            gaps.setdefault(f"a reply was cut off at {limit}; see `cut_off`", []).append(row)
    for reason, found in gaps.items():
        tell(f"{len(found):,} row(s), from {rows.table.where(found[0])}: {reason}.")
