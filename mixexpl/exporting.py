"""Writing a corpus in the layouts that other tools read, a shard at a time."""

import filecmp
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from corpora.rows import SPLITS
from corpora.tables.writer import write_chunks
from mixexpl.arguments import several
from mixexpl.errors import CorpusError, SettingsError
from mixexpl.storage.files import atomic, refuse_existing
from mixexpl.storage.manifest import DATA, DEFAULT_FOLDER, MANIFEST, Shard, read_manifest
from mixexpl.storage.store import read_shard

StoredRow = dict[str, Any]

#: The extensions that each layout can be written with. A folder's files get the first.
LAYOUTS = {
    "eib-csv": (".csv",),
    "jsonl": (".jsonl", ".ndjson"),
    "preference": (".jsonl", ".json", ".parquet"),
    "prompt-completion": (".jsonl", ".json", ".parquet"),
}

_SEPARATOR = "<|exp|>"
# The EIB authors' wording, which their model was trained on. They published none for AQuA-RAT.
_SUBJECTS = {
    "science_qa": "a science exam question and answer",
    "sen_making": "two statements where only one statement is true",
    "liar_plus": "a journalistic claim and veracity label",
    "pubhealth": "a public health claim and veracity label",
    "e_delta_nli": "a premise, hypothesis, update, and a label about whether the update weakens "
    "or strengthens the entailment of the hypothesis by the premise",
}
_OTHER_SUBJECT = "a question and answer"
_INTRODUCTIONS = {"sen_making": "There are two statements and select which one is true."}
_TASK_NAMES = {"sen_making": "senmaking"}

_NOTES = {
    "formula": "Put an apostrophe before {:,} cell(s) that a spreadsheet would run as a formula. "
    "For other programs, --verbatim keeps the exact text.",
    "separator": f"{{:,}} pair(s) have {_SEPARATOR} in their own text. The EIB authors' code will "
    "take it for the end of a preamble.",
}


@dataclass(frozen=True)
class Exported:
    #: Each file, with its number of pairs in each split.
    files: dict[Path, Counter[str]]
    #: What the user should know about the text that was written.
    notes: list[str]


def export(
    folder: str | Path = DEFAULT_FOLDER,
    *,
    to: str,
    out: str | Path,
    splits: Sequence[str] = (),
    chat: bool = False,
    verbatim: bool = False,
    overwrite: bool = False,
) -> Exported:
    """Write a finished corpus, or some of its splits, in one of `LAYOUTS`.

    If `out` has an extension it is the one file; otherwise it is a folder, which gets a file for
    each split. Every row names its split. `chat` writes TRL's layouts as lists of messages.
    `verbatim` leaves alone the CSV cells that a spreadsheet would take for formulas.
    """
    folder = Path(folder)
    noticed: Counter[str] = Counter()
    convert = _converter(to, chat=chat, noticed=noticed)
    shards = _shards(folder, several(splits))
    targets = _targets(to, out, shards)
    for path in targets:
        if path.resolve() == folder.resolve() / MANIFEST or (
            path.resolve().is_relative_to(folder.resolve() / DATA)
        ):
            raise SettingsError(f"{path} would be part of the corpus itself. Name another path.")
        refuse_existing(path, overwrite=overwrite)

    def write(own: list[Shard], path: Path, suffix: str) -> int:
        chunks = _chunks(folder, own, convert)
        return write_chunks(chunks, path, suffix=suffix, verbatim=verbatim, quiet=True)

    files: dict[Path, Counter[str]] = {path: Counter() for path in targets}
    with ExitStack() as stack:  # No file takes its name until all are written.
        temporaries = [stack.enter_context(atomic(path, overwrite=overwrite)) for path in targets]
        if Path(out) not in targets:
            _refuse_strangers(folder, list(targets), write)
            noticed.clear()
        for (path, own), temporary in zip(targets.items(), temporaries, strict=True):
            guards = write(own, temporary, path.suffix)
            noticed["formula"] += guards
            for shard in own:
                files[path][shard.split] += shard.rows
    return Exported(files, [_NOTES[kind].format(count) for kind, count in (+noticed).items()])


def _chunks(
    folder: Path, shards: list[Shard], convert: Callable[[StoredRow], StoredRow]
) -> Iterator[dict[str, list[Any]]]:
    for shard in shards:
        rows = [convert(row) for row in read_shard(folder, shard).to_pylist()]
        if len(rows) != shard.rows:
            raise CorpusError(f"{folder / shard.file} is not what the manifest describes.")
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        yield columns | {"split": [shard.split] * len(rows)}


def _refuse_strangers(
    folder: Path, targets: list[Path], write: Callable[[list[Shard], Path, str], int]
) -> None:
    """The file of a split that we don't write may stay only if it is what we would write."""
    for split in SPLITS:
        file = targets[0].with_stem(split)
        if file in targets or not file.exists():
            continue
        own = [shard for shard in _shards(folder, ()) if shard.split == split]
        with TemporaryDirectory() as scratch:
            if own:
                write(own, Path(scratch, file.name), file.suffix)
            if not own or not filecmp.cmp(file, Path(scratch, file.name), shallow=False):
                raise SettingsError(
                    f"{file} is from another export, and this one has no {split} split to "
                    "replace it. Remove it, or name another folder."
                )


def _shards(folder: Path, splits: Sequence[str]) -> list[Shard]:
    shards = [shard for shard in read_manifest(folder).shards if shard.rows]
    shards.sort(key=lambda shard: SPLITS.index(shard.split))
    if not shards:
        raise CorpusError(f"{folder} has no pairs to export.")
    present = dict.fromkeys(shard.split for shard in shards)
    for split in splits:
        if split not in present:
            raise SettingsError(
                f"{folder} has no split {split!r}; choose from {', '.join(present)}."
            )
    return [shard for shard in shards if shard.split in (splits or present)]


def _targets(to: str, out: str | Path, shards: list[Shard]) -> dict[Path, list[Shard]]:
    """The files to write, and the shards that go into each."""
    path, suffixes = Path(out), LAYOUTS[to]
    if path.suffix and not path.is_dir() and not str(out).endswith(("/", os.sep)):
        if path.suffix.lower() not in suffixes:
            raise SettingsError(
                f"Can't write {to} to {path}. End a file's name in {' or '.join(suffixes)}, "
                "or a folder's in a slash."
            )
        return {path: shards}
    if path.exists() and not path.is_dir():
        raise SettingsError(f"{path} is a file, and a name with no extension must be a folder.")
    return {
        path / f"{split}{suffixes[0]}": own
        for split in SPLITS
        if (own := [shard for shard in shards if shard.split == split])
    }


# Layouts: each turns a stored row into the row to write.


def _converter(to: str, *, chat: bool, noticed: Counter[str]) -> Callable[[StoredRow], StoredRow]:
    if to not in LAYOUTS:
        raise SettingsError(f"There is no layout {to!r}; choose from {', '.join(LAYOUTS)}.")
    if to in _TRL:
        return lambda row: (
            (_as_messages if chat else _as_strings)(_TRL[to](row)) | {"id": row["id"]}
        )
    if chat:
        raise SettingsError(f"--chat goes with {' and '.join(_TRL)}, not with {to}.")
    return partial(_eib, noticed=noticed) if to == "eib-csv" else dict


def _eib(row: StoredRow, *, noticed: Counter[str]) -> StoredRow:
    corpus = row["corpus"]
    subject = _SUBJECTS.get(corpus, _OTHER_SUBJECT)
    introduction = _INTRODUCTIONS.get(corpus, f"This is {subject}.")
    cells = {
        "task_name": _TASK_NAMES.get(corpus, corpus),
        "task_ipt": f"{introduction}{_SEPARATOR}{row['task_input']}",
        "task_opt": row["task_output"],
        "expl_ipt": f"Let's explain {subject}.{_SEPARATOR}{row['hypothesis']}",
        "expl_opt": row["explanation"],
        "neg_op": repr(row["operations"]),
        "id": row["id"],
    }
    noticed["separator"] += sum(cell.count(_SEPARATOR) for cell in cells.values()) > 2
    return cells


def _preference(row: StoredRow) -> dict[str, str]:
    request = "Explain why the answer is right." if row["task_output"] else "Write an explanation."
    return {
        "prompt": _prompt(request, row),
        "chosen": row["explanation"],
        "rejected": row["hypothesis"],
    }


def _prompt_completion(row: StoredRow) -> dict[str, str]:
    request = "Rewrite the draft explanation so that it is correct, concise and in order."
    return {
        "prompt": _prompt(request, row, draft=row["hypothesis"]),
        "completion": row["explanation"],
    }


def _prompt(request: str, row: StoredRow, *, draft: str = "") -> str:
    parts = {"Input": row["task_input"], "Answer": row["task_output"], "Draft": draft}
    return "\n\n".join([request, *(f"{label}: {text}" for label, text in parts.items() if text)])


def _as_strings(texts: dict[str, str]) -> StoredRow:
    """TRL puts nothing between a prompt and what follows it, so the prompt ends its own line."""
    return texts | {"prompt": f"{texts['prompt']}\n\nExplanation:\n"}


def _as_messages(texts: dict[str, str]) -> StoredRow:
    return {
        name: [{"role": "user" if name == "prompt" else "assistant", "content": text}]
        for name, text in texts.items()
    }


_TRL = {"preference": _preference, "prompt-completion": _prompt_completion}
