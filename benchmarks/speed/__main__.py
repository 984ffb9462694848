"""Time mixexpl beside its baselines, and print ratios and peak memory.

    python -m benchmarks.speed [CASE...] [--no-bf16] [--repeats N]

A case is a module in `cases/` with a `TITLE` and two functions, `ours()` and `baseline()`, that
each return a `Timing`. Each side runs in a process of its own. A case that sets `PEERS = True` runs
its baseline in an environment made from `peers.txt`, so its imports belong inside the functions.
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


def measure(python: Path | str, case: str, side: str, *, bf16: bool) -> tuple[Timing, float]:
    """One side's timing, and the peak resident gigabytes of it and its children."""
    # Without bf16, the kernels are held to AVX2 too, as on the processors that lack it.
    held = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    held |= {"MIXEXPL_PRECISION": "float32"}
    command = [str(python), "-m", "benchmarks.speed.timing", case, side]
    with TemporaryFile() as output:
        process = psutil.Popen(
            command, stdout=output, cwd=HERE.parent.parent, env=os.environ | ({} if bf16 else held)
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
    parser.add_argument("--no-bf16", action="store_true", help="as on a processor without it")
    parser.add_argument("--repeats", type=int, default=1, help="keep the fastest of each side")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases).difference(CASES):
        parser.error(f"there is no case {min(unknown)}; choose from {', '.join(CASES)}")
    print("| Work | Ours | Baseline | Ratio | Peak GB, ours / baseline | Sample, ours / baseline |")
    print("|---|---|---|---|---|---|", flush=True)
    for name in arguments.cases or CASES:
        case = import_module(f"benchmarks.speed.cases.{name}")
        theirs = peer_python() if getattr(case, "PEERS", False) else sys.executable
        (ours, our_peak), (baseline, their_peak) = (
            max(
                (
                    measure(python, name, side, bf16=not arguments.no_bf16)
                    for _ in range(arguments.repeats)
                ),
                key=lambda result: result[0].rate,
            )
            for python, side in ((sys.executable, "ours"), (theirs, "baseline"))
        )
        print(
            f"| {case.TITLE} | {ours} | {baseline} | {ours.rate / baseline.rate:.1f}× "
            f"| {our_peak:.1f} / {their_peak:.1f} | {ours.count:,} / {baseline.count:,} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
