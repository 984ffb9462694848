"""Time and peak memory of `mixexpl inspect`'s first screen, on a small corpus and a large one.

    python benchmarks/inspect_first_screen.py CORPUS

Rows of the built corpus CORPUS are repeated, under new ids, to make one of each size. The real
command then runs in a 120 x 40 pseudo-terminal until it has drawn a pair. Needs Linux.
"""

import argparse
import os
import pty
import re
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixexpl.storage.manifest import DATA, MANIFEST, Manifest, Shard, Tally, read_manifest
from mixexpl.storage.store import ROW_GROUP_ROWS, read_shard

SHARD_ROWS = 5_000


def make_corpus(source: pa.Table, rows: int, folder: Path) -> None:
    (folder / DATA).mkdir(parents=True)
    table = source.take(np.random.default_rng(0).integers(len(source), size=SHARD_ROWS))
    table = table.set_column(2, "corpus", pa.repeat("repeated", SHARD_ROWS))
    operations = Counter(name for names in table["operations"].to_pylist() for name in names)
    manifest = Manifest(finished=True)
    for number in range(rows // SHARD_ROWS):
        ids = [f"repeated/{number * SHARD_ROWS + row}#0" for row in range(SHARD_ROWS)]
        file = f"{DATA}/train-{number:05}.parquet"
        pq.write_table(table.set_column(0, "id", [ids]), folder / file, ROW_GROUP_ROWS)
        shard = Shard(file=file, corpus="repeated", split="train", rows=SHARD_ROWS, sha256="")
        manifest.add(Manifest(shards=[shard], corpora={"repeated": Tally(operations=operations)}))
    (folder / MANIFEST).write_text(manifest.to_json())


def first_screen(folder: Path) -> tuple[float, float]:
    """Seconds from starting the command to its first pair, and its peak resident MB by then."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    command = [str(Path(sys.executable).with_name("mixexpl")), "inspect", str(folder)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        drawn = b""
        while b"Hypothesis  " not in drawn or b"repeated/5#0" not in drawn:
            drawn += os.read(screen, 65_536)
        seconds = time.perf_counter() - start
        status = Path(f"/proc/{process.pid}/status").read_text()
        process.kill()
    os.close(screen)
    return seconds, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the first screen of `mixexpl inspect`.")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    shards = read_manifest(options.corpus).shards
    source = pa.concat_tables(read_shard(options.corpus, shard) for shard in shards)
    with tempfile.TemporaryDirectory() as scratch:
        folders = {rows: Path(scratch, str(rows)) for rows in (10_000, 1_000_000)}
        for rows, folder in folders.items():
            make_corpus(source, rows, folder)
        # The sizes take turns, so that other load on the machine falls on both.
        runs = [[first_screen(folder) for folder in folders.values()] for _ in range(options.runs)]
    print("| Rows | Seconds, median (range) | Peak memory, MB |\n|---|---|---|")
    for rows, measured in zip(folders, zip(*runs, strict=True), strict=True):
        seconds, megabytes = zip(*measured, strict=True)
        spread = f"{statistics.median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f})"
        print(f"| {rows:,} | {spread} | {statistics.median(megabytes):.0f} |")


if __name__ == "__main__":
    main()
