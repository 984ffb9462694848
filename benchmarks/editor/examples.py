"""Ten unpicked examples: evenly spaced among the short model-written answers of validation."""

import json
import re
from pathlib import Path

import models

FILE = Path(__file__).parents[2] / "scripts" / "bundled" / "written-dev.jsonl"


def escaped(text: str) -> str:
    return re.sub(r"[\\|*_`$<~\[]", r"\\\g<0>", text).replace("\n", "<br>")


rows = [json.loads(line) for line in FILE.read_bytes().splitlines()]
rows = [row for row in rows if len(row["hypothesis"]) <= 600]
refiner = models.Refiner()
for row in rows[:: len(rows) // 10][:10]:
    text, shown, position, shift = row["hypothesis"], "", 0, 0
    for change in refiner(text, row["task_input"]).changes:
        shown += escaped(text[position : change.start - shift])
        shown += f"<del>{escaped(change.before)}</del>{escaped(change.after)}"
        position, shift = change.end - shift, shift + change.growth
    print(f"| {escaped(row['task_input'])} | {shown}{escaped(text[position:])} |")
