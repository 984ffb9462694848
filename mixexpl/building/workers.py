"""Running shard tasks on this machine."""

import gc
import os
import signal
import threading
import time
from collections.abc import Generator, Sequence

import loky
import psutil
from tqdm import tqdm

from mixexpl.building.shards import ShardTask, build_shard
from mixexpl.errors import CorpusError
from perturb.english import parsing

#: With the default models in fp32. In bf16 it is 2 GB.
_BYTES_A_WORKER = 3 * 2**30
#: With fewer rows a worker, loading the models takes longer than the work.
_ROWS_A_WORKER = 300
_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1"),
    # Else loky takes the models that a worker loads for a leak, and restarts it.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(_BYTES_A_WORKER),
}


def default_workers(tasks: Sequence[ShardTask], *, on_gpu: bool) -> int:
    """One a core, as far as memory and the amount of work allow. A GPU gets one."""
    rows = sum(len(task.items) * task.variants for task in tasks)
    memory = psutil.virtual_memory().available // _BYTES_A_WORKER
    return 1 if on_gpu else max(1, min(loky.cpu_count(), memory, rows // _ROWS_A_WORKER))


def run_shards(tasks: Sequence[ShardTask], workers: int) -> Generator[int, None, None]:
    """Build the shards, and yield the number of source rows of each as it is done."""
    if min(workers, len(tasks)) <= 1:
        yield from map(build_shard, tasks)
        return
    pool = loky.ProcessPoolExecutor(
        min(workers, len(tasks)),
        initializer=_prepare_worker,
        initargs=(os.getpid(),),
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


def _prepare_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # Its default is a semaphore, which a killed worker leaks.
    gc.set_threshold(50_000)  # Else it searches the models' million objects again and again.
    parsing.keep_torch_out()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    # On Windows a virtual environment's launcher stands between the two.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
