"""How the time and memory of a build with the `rules` recipe grow with its rows.

    python -m benchmarks.growth 100000 1000000 [--workers N]

Each size is one `mixexpl build --input` of a generated JSON Lines table. A row's explanation is one
to four real sentences, drawn at random from the six corpora's golds, and its sample is numbered.
So nearly every row is distinct, but the vocabulary stops growing. MIXEXPL_DATA_DIR names local
copies of the corpora. Making the table is not timed.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

from corpora.rows import SourceRow
from mixexpl.building.sources import published_sources
from mixexpl.storage.manifest import read_manifest
from perturb.text.sentences import ends_with_stop
from perturb.text.units import split


def real_sentences() -> list[str]:
    sources = published_sources([], demo=False, data_dir=None, has_inputs=False, progress=True)
    rows = [row for source in sources for row in source.records if isinstance(row, SourceRow)]
    golds = [row.explanation for row in rows]
    found = {gold[unit.start : unit.end] for gold in golds for unit in split(gold) if unit.is_prose}
    return sorted(filter(ends_with_stop, found))


def write_table(path: Path, pool: list[str], rows: int) -> None:
    rng = Random(0)
    with path.open("w") as file:
        for number in range(rows):
            explanation = " ".join(rng.sample(pool, rng.randint(1, 4)))
            row = {"task_input": f"Claim {number}.", "task_output": "True."}
            print(json.dumps(row | {"explanation": explanation}), file=file)


def watch(command: list[str | Path]) -> tuple[float, float, float, list[float]]:
    """Seconds, CPU seconds, and the peak resident gigabytes of the command and of each worker."""
    start, peaks, busy = time.perf_counter(), Counter[int](), {}
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            children = process.children(recursive=True)
            for member in [process, *(c for c in children if "LokyProcess" in str(c.cmdline()))]:
                peaks[member.pid] = max(peaks[member.pid], member.memory_info().rss)
                busy[member.pid] = sum(member.cpu_times()[:2])
        time.sleep(0.1)
    if process.returncode:
        sys.exit("The build failed.")
    main, seconds = peaks.pop(process.pid), time.perf_counter() - start
    return seconds, sum(busy.values()), main / 1e9, [peak / 1e9 for peak in peaks.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time builds of growing size.")
    parser.add_argument("sizes", nargs="+", type=int, metavar="ROWS")
    parser.add_argument("--workers", help="one a core by default")
    arguments = parser.parse_args()
    build = [Path(sys.executable).with_name("mixexpl"), "build", "--recipe", "rules"]
    build += ["--workers", arguments.workers] if arguments.workers else []
    pool = real_sentences()
    print("| Source rows | Pairs | Seconds | CPU seconds | Peak GB, main | Peak GB, each worker |")
    print("|---|---|---|---|---|---|", flush=True)
    for rows in arguments.sizes:
        with TemporaryDirectory() as scratch:
            table, out = Path(scratch, "table.jsonl"), Path(scratch, "corpus")
            write_table(table, pool, rows)
            seconds, busy, own, workers = watch([*build, "--input", table, "--out", out])
            print(
                f"| {rows:,} | {read_manifest(out).rows:,} | {seconds:.0f} | {busy:.0f} "
                f"| {own:.2f} | {', '.join(f'{peak:.2f}' for peak in workers)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
