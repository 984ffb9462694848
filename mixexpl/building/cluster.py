"""Running shard tasks on a Dask cluster whose machines share the build's folder."""

import pickle
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import mixexpl
from mixexpl.building.fingerprints import model_fingerprints
from mixexpl.building.shards import ShardTask, build_shard
from mixexpl.building.workers import take_gpu
from mixexpl.errors import CorpusError, SettingsError
from perturb import PerturbError
from perturb.runtime.device import Device, choose_device

CONNECT_SECONDS = 10
#: How long a build waits while the cluster has no worker that takes shards.
WORKER_SECONDS = 30
_RESUME = "Finished shards are kept, and the same command resumes."


@dataclass(frozen=True, kw_only=True)
class _Setup:
    """What all workers must have in common, for the rows to be the same on any of them."""

    version: str
    device: Device | None
    models: dict[str, str]


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def device(self, *, neural: bool) -> Device | None:
        """Check the present workers, and give the device on which they run the models."""
        self._wait_for_a_worker()
        answers = self._client.run(_describe, mixexpl.__version__, neural, on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, Exception):
                raise CorpusError(f"The worker {worker} can't take part: {answer}")
        if len(kinds := {device: worker for worker, device in answers.items()}) > 1:
            found = " and ".join(f"{_named(kind)} on {worker}" for kind, worker in kinds.items())
            raise CorpusError(
                f"The workers would give different rows: {found}. Use one kind of device, "
                "and set MIXEXPL_PRECISION alike on each."
            )
        return next(iter(kinds), None)

    def run_shards(
        self, tasks: Sequence[ShardTask], device: Device | None
    ) -> Generator[int, None, None]:
        """Build the shards, and yield the number of source rows of each as it is done."""
        if not tasks:
            return
        models = model_fingerprints(tasks[0].recipe)
        setup = _Setup(version=mixexpl.__version__, device=device, models=models)
        pool = self._client.get_executor(pure=False)
        # As bytes, which Dask passes on without searching each row for futures.
        waiting = {pool.submit(_build, pickle.dumps(task), setup) for task in tasks}
        while waiting:
            done, waiting = wait(waiting, timeout=1, return_when=FIRST_COMPLETED)
            yield from map(self._result, done)
            if not done:
                self._wait_for_a_worker()

    def _result(self, future: Future[int]) -> int:
        from distributed import KilledWorker

        try:
            return future.result()
        except (CorpusError, PerturbError, SettingsError, OSError):
            raise
        except KilledWorker as error:
            raise CorpusError(
                f"Each worker that took one shard died, perhaps for lack of memory. {_RESUME}"
            ) from error
        except CancelledError as error:
            raise self._lost() from error
        except Exception as error:  # Such as a scheduler that can't import mixexpl.
            raise CorpusError(f"A shard failed on the cluster: {error!r}. {_RESUME}") from error

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + WORKER_SECONDS
        try:
            while not self._client.run_on_scheduler(_has_active_worker):
                if time.monotonic() > deadline:
                    raise self._idle()
                time.sleep(0.2)
        except (OSError, AttributeError) as error:  # A closed client's scheduler is None.
            raise self._lost() from error

    def _idle(self) -> CorpusError:
        start = f"`dask worker {self._address} --nthreads 1 --memory-limit 0`"
        if self._client.nthreads():
            return CorpusError(
                f"Every worker has been paused for {WORKER_SECONDS} seconds, as Dask pauses one "
                f"near its memory limit. Each needs up to 3 GB: start them with {start}. {_RESUME}"
            )
        return CorpusError(
            f"The scheduler at {self._address} has had no workers for {WORKER_SECONDS} seconds. "
            f"Start some with {start}, and run the command again."
        )

    def _lost(self) -> CorpusError:
        return CorpusError(f"Lost the scheduler at {self._address}. {_RESUME}")


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError as error:
        raise CorpusError("--scheduler needs Dask: pip install 'mixexpl[cluster]'") from error
    example = "Give it as `dask scheduler` prints it, such as tcp://node1:8786."
    if not address.strip():
        raise SettingsError(f"The scheduler's address is empty. {example}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise SettingsError(f"{address!r} is not a scheduler's address. {example}") from error
    except OSError as error:
        raise CorpusError(f"No Dask scheduler answers at {address}. {example}") from error
    with client:
        yield Cluster(client, address)


def _named(device: Device | None) -> str:
    return f"{device.name} in {device.precision}" if device else "no model"


# What follows runs on the cluster.


def _has_active_worker(dask_scheduler: Any) -> bool:
    """A paused worker still finishes the shard that it is on."""
    workers = dask_scheduler.workers.values()
    return any(worker.status.name == "running" or worker.executing for worker in workers)


def _describe(version: str, neural: bool, dask_worker: Any) -> Device | None:
    if mixexpl.__version__ != version:
        raise CorpusError(f"it has mixexpl {mixexpl.__version__}, and this build {version}.")
    if dask_worker.state.nthreads > 1:
        raise CorpusError("it has several threads. Start it with `--nthreads 1 --nworkers N`.")
    return choose_device() if neural else None


def _build(pickled: bytes, setup: _Setup) -> int:
    from distributed import get_worker

    task, worker = pickle.loads(pickled), get_worker()
    try:  # It may have joined since the build began.
        _check(task, setup, worker)
    except (CorpusError, PerturbError, SettingsError) as error:
        raise CorpusError(f"The worker {worker.address} can't take part: {error}") from error
    take_gpu(setup.device)
    return build_shard(task)


def _check(task: ShardTask, setup: _Setup, worker: Any) -> None:
    device = _describe(setup.version, setup.device is not None, worker)
    if device != setup.device:
        raise CorpusError(f"it has {_named(device)}, and this build {_named(setup.device)}.")
    if not task.scratch.is_dir():
        raise CorpusError(
            f"it can't see {task.folder}. Name a folder with --out that is on shared storage, "
            "at the same path on every machine."
        )
    for name, fingerprint in model_fingerprints(task.recipe).items():
        if fingerprint != setup.models[name]:
            raise CorpusError(f"it has another version of the model {name}.")
