"""A folder of finished steps. A step whose file is there is not run again."""

import json
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.tables.rows import Columns
from corpora.tables import write_table
from mixexpl.storage.files import atomic
from mixexpl.terminal import say
from models.refining import refine_table
from models.training.run import OUTCOME


@dataclass(frozen=True)
class Work:
    folder: Path

    def json(self, name: str, make: Callable[[], Any]) -> Any:
        path = self.folder / f"{name}.json"
        if not path.exists():
            record = make()
            with atomic(path) as temporary:
                temporary.write_text(json.dumps(record, indent=1))
        return json.loads(path.read_bytes())

    def table(self, name: str, make: Callable[[], Columns]) -> Path:
        path = self.folder / f"{name}.jsonl"
        if not path.exists():
            with atomic(path) as temporary:
                write_table(make(), temporary, suffix=path.suffix)
        return path

    def refined(self, name: str, model: str | Path, file: Path, **options: Any) -> Path:
        path = self.folder / f"{name}.jsonl"
        if not path.exists():
            say(f"Writing {path}")
            refine_table(model, file, path, progress=True, **options)
        return path

    def trained(self, name: str, *arguments: str | Path) -> Path:
        """The folder that `models train` fills. An interrupted run resumes."""
        out = self.folder / name
        if not (out / OUTCOME).exists():
            call = ["train", *map(str, arguments), "--out", str(out)]
            say(f"models {shlex.join(call)}")
            command = Path(sys.executable).with_name("models")
            subprocess.run([command, *call], stdout=sys.stderr, check=True)
        return out
