"""Time mixexpl beside its baselines, and print ratios and peak memory.

    python -m benchmarks.speed [CASE...]

A case is a module in `cases/` with a `TITLE` and two functions, `ours()` and `baseline()`, that
each return a `Timing`. Each side runs in a process of its own, and ours once more in fp32.
A case that sets `PEERS = True` runs its baseline in an environment made from `peers.txt`, so its
imports belong inside the functions.
"""

import argparse
import json
import os
import pkgutil
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from benchmarks.speed.timing import Timing

HERE = Path(__file__).parent
PEERS = HERE.parent / ".peers"
CASES = [module.name for module in pkgutil.iter_modules([str(HERE / "cases")])]


def peer_python() -> Path:
    wanted, installed = (HERE / "peers.txt").read_text(), PEERS / "installed.txt"
    python = PEERS / "bin" / "python"
    if not installed.is_file() or installed.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "-qr", HERE / "peers.txt"], check=True)
        installed.write_text(wanted)
    return python


def measure(python: Path | str, case: str, side: str, *, bf16: bool = True) -> tuple[Timing, float]:
    """One side's timing, and the peak resident gigabytes of it and its children."""
    precision = {} if bf16 else {"MIXEXPL_PRECISION": "float32"}
    command = [str(python), "-m", "benchmarks.speed.timing", case, side]
    with TemporaryFile() as output:
        process = psutil.Popen(
            command, stdout=output, cwd=HERE.parent.parent, env=os.environ | precision
        )
        peak = 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            sys.exit(f"{case}: {side} failed.")
        output.seek(0)
        return Timing(**json.loads(output.readlines()[-1])), peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description="Time mixexpl beside its baselines.")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    arguments = parser.parse_args()
    if unknown := set(arguments.cases).difference(CASES):
        parser.error(f"there is no case {min(unknown)}; choose from {', '.join(CASES)}")
    print("| Work | Ours | Baseline | Ratio | In fp32 | GB: ours, in fp32, baseline | Sample |")
    print("|---|---|---|---|---|---|---|", flush=True)
    for name in arguments.cases or CASES:
        case = import_module(f"benchmarks.speed.cases.{name}")
        theirs = peer_python() if getattr(case, "PEERS", False) else sys.executable
        ours, our_peak = measure(sys.executable, name, "ours")
        baseline, their_peak = measure(theirs, name, "baseline")
        fp32, fp32_peak = measure(sys.executable, name, "ours", bf16=False)
        cells = [
            case.TITLE,
            ours,
            baseline,
            *(f"{timing.rate / baseline.rate:.1f}×" for timing in (ours, fp32)),
            f"{our_peak:.1f}, {fp32_peak:.1f}, {their_peak:.1f}",
            f"{ours.count:,} / {baseline.count:,}",
        ]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
