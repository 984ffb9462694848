"""Running shard tasks on this machine."""

import gc
import getpass
import os
import signal
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import loky
import psutil
from filelock import BaseFileLock, FileLock, Timeout
from tqdm import tqdm

from mixexpl.building.shards import ShardTask, build_shard
from mixexpl.errors import CorpusError
from perturb.english import parsing
from perturb.runtime.device import Device

#: With the default models in fp32. In bf16 it is 2 GB.
_BYTES_A_WORKER = 3 * 2**30
#: With fewer rows a worker, loading the models takes longer than the work.
_ROWS_A_WORKER = 300
#: Parsing and editing run on the CPU, so one worker alone leaves a GPU waiting.
_WORKERS_A_GPU = 4
_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1"),
    # Else loky takes the models that a worker loads for a leak, and restarts it.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(_BYTES_A_WORKER),
}


def default_workers(tasks: Sequence[ShardTask], *, on_gpu: bool) -> int:
    """One a core, as far as memory and the amount of work allow, and a few to each GPU."""
    rows = sum(len(task.items) * task.variants for task in tasks)
    memory = psutil.virtual_memory().available // _BYTES_A_WORKER
    most = min(loky.cpu_count(), memory, rows // _ROWS_A_WORKER)
    return max(1, min(most, _gpu_seats()) if on_gpu else most)


def _gpu_seats() -> int:
    """Workers take turns at the GPUs, so the smallest decides. They get half of its memory."""
    import torch

    count = torch.cuda.device_count()
    if not count:
        return _WORKERS_A_GPU  # Apple's, whose memory is the machine's.
    smallest = min(torch.cuda.get_device_properties(gpu).total_memory for gpu in range(count))
    return count * max(1, min(_WORKERS_A_GPU, smallest // 2 // _BYTES_A_WORKER))


def take_gpu(device: Device | None) -> None:
    """Make this worker's own GPU the one that `cuda` means."""
    if device and device.name == "cuda":
        import torch

        torch.cuda.set_device(own_gpu(torch.cuda.device_count())[0])


@cache
def own_gpu(count: int) -> tuple[int, BaseFileLock]:
    """The GPU with the fewest workers on this machine, and a lock that is held until we end."""
    seat = 0
    while True:
        name = f"mixexpl-{getpass.getuser()}-gpu-seat-{seat}"
        lock = FileLock(Path(tempfile.gettempdir(), name), blocking=False)
        with suppress(Timeout):
            lock.acquire()
            return seat % count, lock
        seat += 1


def run_shards(
    tasks: Sequence[ShardTask], workers: int, device: Device | None = None
) -> Generator[int, None, None]:
    """Build the shards, and yield the number of source rows of each as it is done."""
    if min(workers, len(tasks)) <= 1:
        yield from map(build_shard, tasks)
        return
    pool = loky.ProcessPoolExecutor(
        min(workers, len(tasks)),
        initializer=_prepare_worker,
        initargs=(os.getpid(), device),
        env=_ENVIRONMENT,
    )
    try:
        for future in loky.as_completed([pool.submit(build_shard, task) for task in tasks]):
            yield future.result()
    except loky.BrokenProcessPool as error:
        raise CorpusError(
            "A worker died, perhaps for lack of memory. Finished shards are kept: "
            "run the command again, with fewer --workers."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _prepare_worker(parent: int, device: Device | None) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # Its default is a semaphore, which a killed worker leaks.
    gc.set_threshold(50_000)  # Else it searches the models' million objects again and again.
    parsing.keep_torch_out()
    take_gpu(device)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    # On Windows a virtual environment's launcher stands between the two.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
