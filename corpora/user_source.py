"""The user's own explanations, from a file or from a data set on the Hugging Face Hub."""

import hashlib
import json
import re
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Unpack

from corpora.errors import DataError
from corpora.rows import SourceCorpus, SourceRow, Unusable, file_sha256
from corpora.tables import Table, read_table
from corpora.tables.cells import split_named
from corpora.tables.reader import arrow_table
from corpora.tables.source import HowToRead, Place, as_source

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
    """Read a file, or a Hub data set named `owner/name` or `owner/name:config`."""
    source = as_source(place, **how)
    if hub_name := _as_hub_name(source.name):
        return _read_hub(hub_name["repo"], hub_name["config"], columns)
    path = source.path.expanduser()
    expect = [getattr(columns, field) or field for field in _OPTIONS]
    table = read_table(source.at(path), expect=expect)
    if not table:
        raise DataError(f"{table.name} has no rows.")
    return SourceCorpus(
        name=path.stem,
        records=list(_rows(table, columns)),
        fingerprints={path.name: file_sha256(path)},
        credit=f"The file {path.name}",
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


def _rows(table: Table, columns: Columns, default_split: str | None = None) -> list[SourceRow]:
    cells = {}
    for field, option in _OPTIONS.items():
        named = getattr(columns, field)
        if named is None and field != "explanation":
            column = table.find(field)
        else:
            column = table.require(field if named is None else named, option=option)
        cells[field] = [""] * len(table) if column is None else table.text(column)
    return [
        SourceRow(
            task_input=cells["task_input"][row],
            task_output=cells["task_output"][row],
            explanation=cells["explanation"][row],
            split=table.split_at(row, cells["split"][row]) or default_split,
            key=cells["id"][row].strip(),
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
        table = _hub_table(dataset, f"{name} (split {part})")
        split = next(filter(None, map(split_named, re.split(r"[\W_]", part))), None)
        if split is None and table.find(columns.split or "split") is None:
            raise DataError(
                f"{name} has a split {part!r}, which isn't train, validation or test. "
                "Save the rows that you want as a file, and name that."
            )
        rows += _rows(table, columns, split)
    digest = hashlib.sha256()
    for row in rows:
        digest.update(json.dumps(astuple(row)).encode())
    records: list[SourceRow | Unusable] = list(rows)
    return SourceCorpus(
        name="-".join(filter(None, (repo.split("/")[1], config))),
        records=records,
        fingerprints={name: digest.hexdigest()},
        credit=f"https://huggingface.co/datasets/{repo}",
        licence=next((part.info.license for part in parts.values()), "") or "see its data set card",
    )


def _hub_table(dataset: Any, name: str) -> Table:
    """One split, with class labels as their names."""
    from datasets import ClassLabel

    table = arrow_table(dataset.with_format("arrow")[:], name=name)
    for column, feature in dataset.features.items():
        if isinstance(feature, ClassLabel):
            names = dict(enumerate(feature.names))  # An unlabelled row has -1.
            table.columns[column] = [names.get(label) for label in table.values(column)]
    return table
