"""The user's own explanations, from files, a frame or a data set on the Hugging Face Hub."""

import hashlib
import json
import logging
import re
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Unpack

from corpora.columns import EXPECTED, GOLD, TEXT_COLUMNS, text_column
from corpora.errors import DataError
from corpora.layouts import read_layout, say_no_sample, without
from corpora.rows import SourceCorpus, SourceRow, file_sha256
from corpora.tables import Table, read_table
from corpora.tables.columnar import read_frame
from corpora.tables.finding import root_of, split_in
from corpora.tables.opening import plain_name
from corpora.tables.source import HowToRead, Place, as_source
from corpora.tables.table import Origin

log = logging.getLogger(__name__)

_OPTIONS = {
    "explanation": "--explanation-column",
    "task_input": "--input-column",
    "task_output": "--output-column",
    "split": "--split-column",
    "id": "--id-column",
}
_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(:(?P<config>[\w. -]+))?", re.ASCII)
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{0,6}$", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The source's names for our columns, where they differ from ours."""

    explanation: str | None = None
    task_input: str | None = None
    task_output: str | None = None
    split: str | None = None
    id: str | None = None


_OUR_NAMES = Columns()


def read_user_source(
    place: Place, *, columns: Columns = _OUR_NAMES, **how: Unpack[HowToRead]
) -> SourceCorpus:
    """Read what `read_table` does, or a Hub data set named `owner/name` or `owner/name:config`."""
    source = as_source(place, **how)
    if hub_name := _as_hub_name(source.name):
        return _read_hub(hub_name["repo"], hub_name["config"], columns)
    path = source.path.expanduser()
    named = [name for name in astuple(columns) if name is not None]
    table = read_table(source.at(path), expect=[*named, *EXPECTED])
    if not table:
        raise DataError(f"{table.name} has no rows.")
    if table.find(columns.split or "split") is None and (split := table.origins[0].split):
        log.warning("%s: going by that name, its rows are of the %s split.", path, split)
    root = root_of(path)
    if not table.files:
        name, credit = "frame", "A table in memory"
    elif root.is_file():
        name, credit, root = plain_name(root).stem, f"The file {root.name}", root.parent
    else:
        name = root.resolve().name
        credit = f"The folder {name}"
    return SourceCorpus(
        name=name,
        records=list(_rows(table, columns)),
        fingerprints={file.relative_to(root).as_posix(): file_sha256(file) for file in table.files},
        credit=credit,
        licence="not stated",
    )


def _as_hub_name(name: str) -> re.Match[str] | None:
    """Whatever could be a mistyped path is a path, so that no file's name goes to the Hub."""
    match = _HUB_NAME.fullmatch(name)
    if match is None or Path(name).exists():
        return None
    if not match["config"] and (_EXTENSION.search(name) or Path(name).parent.is_dir()):
        return None
    return match


def _rows(table: Table, columns: Columns) -> list[SourceRow]:
    named = {
        field: table.require(name, option=option)
        for field, option in _OPTIONS.items()
        if (name := getattr(columns, field)) is not None
    }
    cells = {field: table.text(column) for field, column in named.items()}
    rest = without(table, *named.values())
    golds = cells.get("explanation") or text_column(rest, ("explanation", *GOLD))
    # A column that the user names for a side of the sample takes the place of ours.
    sides: dict[str, list[str]] = {
        side: cells[side] for side in ("task_input", "task_output") if side in cells
    }
    layout = read_layout(rest.with_columns(sides), needs_reply=golds is None)
    golds = golds or layout.reply
    golds = golds or table.text(table.require("explanation", option=_OPTIONS["explanation"]))
    inputs = layout.task_input or text_column(rest, TEXT_COLUMNS["sample"])
    if inputs is None:
        say_no_sample(table, advice=f" Name one with {_OPTIONS['task_input']}.")
    blank = [""] * len(table)
    keys = cells.get("id") or text_column(table, TEXT_COLUMNS["id"]) or blank
    splits = table.splits(named.get("split", "split")) or blank
    return [
        SourceRow(
            task_input=(inputs or blank)[row],
            task_output=(layout.task_output or blank)[row],
            explanation=golds[row],
            split=table.split_at(row, splits[row]),
            key=keys[row].strip(),
        )
        for row in range(len(table))
    ]


def _read_hub(repo: str, config: str | None, columns: Columns) -> SourceCorpus:
    import datasets

    name = f"{repo}:{config}" if config else repo
    try:
        parts = datasets.load_dataset(repo, config, trust_remote_code=False)
    except Exception as error:  # Its HTTP client and each format's reader have their own errors.
        raise DataError(
            f"{name} isn't a file, and can't be loaded as a Hub data set "
            f"(owner/name or owner/name:config): {error}"
        ) from error
    rows: list[SourceRow] = []
    for part, dataset in parts.items():
        table, split = read_frame(dataset, f"{name} (split {part})"), split_in(part)
        if split is None and table.find(columns.split or "split") is None:
            raise DataError(
                f"{name} has a split {part!r}, which isn't train, validation or test. "
                "Save the rows that you want as a file, and name that."
            )
        origins = [Origin(table.name, table.unit, split)] * len(table)
        rows += _rows(replace(table, origins=origins), columns) if table else []
    digest = hashlib.sha256()
    for row in rows:
        digest.update(json.dumps(astuple(row)).encode())
    return SourceCorpus(
        name="-".join(filter(None, (repo.split("/")[1], config))),
        records=list(rows),
        fingerprints={name: digest.hexdigest()},
        credit=f"https://huggingface.co/datasets/{repo}",
        licence=next((part.info.license for part in parts.values()), "") or "see its data set card",
    )
