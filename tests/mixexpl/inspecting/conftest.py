"""Small corpora written straight into the stored format, so that each test knows every row."""

from collections import Counter
from dataclasses import asdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpora.tables import write_table
from mixexpl.storage.manifest import MANIFEST, PLAN, RECEIPTS, Manifest, Shard, Tally
from mixexpl.storage.store import SCHEMA
from perturb.text.edits import Edit, noise_spans, replay

ODD = "[bold]x[/bold] [/] </script><img src=x onerror=alert(1)> {{7*7}} \x1b[31m \u202e"


def make_row(name, gold, *changes, sample="Why?"):
    """Each change is (operation, before, after). With no `before` it appends."""
    edits = []
    for operation, before, after in changes:
        text = replay(gold, edits)
        start = text.index(before) if before else len(text)
        edits.append(Edit(operation, start, start + len(before), before, after))
    return {
        "id": f"{name}#0",
        "source_id": name,
        "corpus": name.split("/")[0],
        "task_input": sample,
        "task_output": "It is so.",
        "explanation": gold,
        "hypothesis": replay(gold, edits),
        "operations": list(dict.fromkeys(edit.operation for edit in edits)),
        "edits": [asdict(edit) for edit in edits],
        "noise_spans": [asdict(span) for span in noise_spans(edits)],
    }


def write_corpus(folder, shards, *, finished=True):
    """`shards` is a list of (split, rows)."""
    (folder / "data").mkdir(parents=True)
    whole = Manifest(corpora={"ice": Tally(skipped=Counter({"no-operation": 7}))})
    if not finished:
        (folder / RECEIPTS).mkdir(parents=True)
        (folder / PLAN).write_text(whole.to_json())
    for number, (split, rows) in enumerate(shards):
        file, corpus = f"data/{split}-{number:05}.parquet", rows[0]["corpus"]
        pq.write_table(pa.Table.from_pylist(rows, SCHEMA), folder / file, row_group_size=40)
        operations = Counter(name for row in rows for name in row["operations"])
        part = Manifest(
            shards=[Shard(file=file, corpus=corpus, split=split, rows=len(rows), sha256="")],
            corpora={corpus: Tally(operations=operations)},
        )
        whole.add(part)
        if not finished:
            (folder / RECEIPTS / f"{number}.json").write_text(part.to_json())
    if finished:
        whole.finished = True
        (folder / MANIFEST).write_text(whole.to_json())
    return folder


def small_shards():
    melt = make_row(
        "ice/1",
        "Ice is cold. It melts in the sun.",
        ("shuffle", "Ice is cold. It melts in the sun.", "It melts in the sun. Ice is cold."),
        ("antonym", "cold", "hot"),
        ("negate", "melts", "does not melt"),
    )
    floats = make_row("ice/2", "Ice floats. It is light.", ("cut-off", " is light.", ""))
    cafe = make_row("town/1", "The Café is open.", ("negate", "is", "is not"))
    odd = make_row("town/2", f"Say {ODD}", ("[red]<b>mine", "", f" Again {ODD}"), sample=ODD)
    return [("test", [cafe, odd]), ("train", [melt, floats])]


@pytest.fixture
def row():
    return make_row


@pytest.fixture
def refined(tmp_path):
    """Writes a refiner's output with no gold. Row 2 is unchanged, and row 3's changes don't fit."""
    ice = make_row(
        "ice",
        "Sure! ice is light. Ice is light. It floats",
        ("repeat", "Ice is light.", ""),
        ("spacing", "  ", " "),
        ("needless", "Sure! ", ""),
        ("capital", "ice", "Ice"),
        ("stop", "", "."),
    )
    columns = {
        "hypothesis": [ice["explanation"], "Oil floats.", "Sure! Wood floats."],
        "prediction": [ice["hypothesis"], "Oil floats.", "Wood"],
        "status": ["refined", "unchanged", "refined"],
        "changes": [ice["edits"], [], ice["edits"][2:3]],
    }

    def refined(name="refined.jsonl", **others):
        write_table(columns | others, tmp_path / name)
        return tmp_path / name

    return refined


@pytest.fixture
def small(tmp_path):
    """ice/1 and ice/2 in train; town/1 and town/2, full of markup and escapes, in test."""
    return write_corpus(tmp_path / "small", small_shards())


@pytest.fixture
def unfinished(tmp_path):
    return write_corpus(tmp_path / "unfinished", small_shards()[1:], finished=False)


@pytest.fixture
def just_begun(tmp_path):
    return write_corpus(tmp_path / "begun", [], finished=False)


@pytest.fixture
def large(tmp_path):
    """ice/0 to ice/499, in five shards."""
    rows = [
        make_row(f"ice/{n}", f"Block {n} is cold.", ("antonym", "cold", "hot")) for n in range(500)
    ]
    return write_corpus(
        tmp_path / "large", [("train", rows[n : n + 100]) for n in range(0, 500, 100)]
    )
