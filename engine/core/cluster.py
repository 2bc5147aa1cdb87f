"""Runs tasks on a Dask cluster. If a worker dies, Dask reassigns its tasks."""

import logging
import pickle
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.core.errors import EspalierError
from engine.core.parallel import WorkerPool
from engine.core.workers import Task

WORKER_TIMEOUT_SECONDS = 15.0
"""How long to wait for a worker when the cluster has none."""

_PENDING_PER_WORKER = 2
_task_lock = threading.Lock()
"""A worker's threads would share one translator, and gain nothing while it holds the GIL."""


@dataclass(frozen=True)
class Cluster:
    address: str
    """The address of the Dask scheduler."""
    local_cores: int | None = None
    """The number of cores for the work that stays on this machine, or None for all."""

    @contextmanager
    def start_pool(self, task: Task) -> Iterator[WorkerPool]:
        """Connect to the scheduler, and yield a pool whose workers run `task`."""
        import cloudpickle

        try:
            import distributed
        except ImportError:
            raise EspalierError(
                "running on a cluster requires Dask; install espalier-workbench[dask]"
            ) from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Errors also raise.
        try:
            client = distributed.Client(self.address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EspalierError(f"cannot reach a scheduler at {self.address}: {error}") from None
        with client, warnings.catch_warnings():
            worker_count = self._count_workers(client)
            # Dask advises scattering a task so large, but it cannot recompute scattered data.
            warnings.filterwarnings("ignore", "Sending large graph")
            task_future = client.submit(pickle.loads, cloudpickle.dumps(task), pure=False)
            try:
                yield WorkerPool(
                    lambda item: partial(
                        self._wait_for_result,
                        client.submit(_run_task, task_future, item, pure=False),
                    ),
                    worker_count * _PENDING_PER_WORKER,
                )
            except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
                raise EspalierError(f"the cluster cancelled the job: {error}") from None

    def _count_workers(self, client: Any) -> int:
        try:
            client.wait_for_workers(1, WORKER_TIMEOUT_SECONDS)
            return len(client.nthreads())
        except TimeoutError:
            raise EspalierError(f"the scheduler at {self.address} has no workers") from None
        except OSError:
            raise EspalierError(
                f"the connection to the scheduler at {self.address} was lost"
            ) from None

    def _wait_for_result(self, future: Any) -> Any:
        """Return the result of `future`, or raise `EspalierError` if no worker is left.

        Dask itself would wait indefinitely.
        """
        while True:
            with suppress(TimeoutError):
                return future.result(WORKER_TIMEOUT_SECONDS)
            self._count_workers(future.client)


def _run_task(task: Task, item: int) -> Any:
    with _task_lock:
        return task(item)
