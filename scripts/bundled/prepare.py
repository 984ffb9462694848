"""The two steps of make.sh that no command does."""

import json
import sys
from pathlib import Path

LABELS = Path(__file__).with_name("labels.jsonl")


def labelled(answers: Path, out: Path) -> None:
    """Join our labels to the answers, whose texts aren't ours to pass on."""
    units = {row["id"]: row["units"] for row in map(json.loads, LABELS.read_bytes().splitlines())}
    rows = map(json.loads, answers.read_bytes().splitlines())
    out.write_text("".join(json.dumps(row | {"units": units[row["id"]]}) + "\n" for row in rows))


if __name__ == "__main__":
    {"labelled": labelled}[sys.argv[1]](*map(Path, sys.argv[2:]))
