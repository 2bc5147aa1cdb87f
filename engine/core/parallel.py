"""Maps a function over many items: in worker processes, on threads, or on a Dask cluster."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from typing import Any, NamedTuple, Protocol

from engine.core import workers
from engine.core.operating_system import can_fork_safely
from engine.core.progress import Progress
from engine.core.workers import Submit, Task

START_METHOD_VARIABLE = "ESPALIER_START_METHOD"
"""If this environment variable is `spawn`, workers are always spawned, however short the work."""
_MIN_SECONDS_TO_SPAWN = 2.0
"""Spawned workers must import the engine and load the model, so shorter work runs serially."""


class WorkerPool(NamedTuple):
    submit: Submit
    max_pending: int
    """The maximum number of pending results, which bounds their memory use."""


class RemoteExecutor(Protocol):
    """Runs tasks remotely, as `Cluster` does. A task is pickled with all that it refers to."""

    @property
    def local_cores(self) -> int | None: ...

    def start_pool(self, task: Task) -> AbstractContextManager[WorkerPool]: ...


Jobs = int | RemoteExecutor | None
"""A number of cores, a remote executor, or None for all local cores."""


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: Jobs,
    stage: str,
    progress: Progress,
    chunk: int = 16,
) -> Iterator[Result]:
    """Yield the result of `function` for each of `items`, in order, `chunk` items per task.

    Forked workers inherit `function` with the model that it has loaded. Other workers unpickle it.
    """

    def process_chunk(start: int) -> list[Result]:
        return [function(item) for item in items[start : start + chunk]]

    starts = range(0, len(items), chunk)
    progress(stage, 0, len(items))
    if jobs is None or isinstance(jobs, int):
        chunks = _map_locally(process_chunk, starts, get_core_count(jobs), 2 * min(chunk, 8))
    else:
        chunks = _map_remotely(process_chunk, starts, jobs)
    with closing(chunks):
        for start, results in zip(starts, chunks, strict=True):
            progress(stage, start + len(results), len(items))
            yield from results


def map_on_threads[Result](
    function: Callable[[Any], Result],
    items: Sequence[Any],
    thread_count: int,
    stage: str,
    progress: Progress,
) -> Iterator[Result]:
    """Yield the result of `function` for each of `items`, in order, using `thread_count` threads.

    This suits operations on large arrays, which release the GIL.
    """
    with ThreadPoolExecutor(thread_count) as executor:
        progress(stage, 0, len(items))
        pool = WorkerPool(lambda item: executor.submit(function, item).result, thread_count)
        for done_count, result in enumerate(_map_in_order(pool, items), 1):
            progress(stage, done_count, len(items))
            yield result


def get_core_count(jobs: Jobs) -> int:
    """Return the number of local cores that `jobs` allows."""
    core_count = jobs if jobs is None or isinstance(jobs, int) else jobs.local_cores
    return core_count or os.process_cpu_count() or 1


def _map_remotely(task: Task, arguments: range, cluster: RemoteExecutor) -> Generator[Any]:
    with cluster.start_pool(task) as pool:
        yield from _map_in_order(pool, arguments)


def _map_locally(
    task: Task, arguments: range, core_count: int, pending_per_worker: int
) -> Generator[Any]:
    payload: Task | bytes | None
    if min(core_count, len(arguments)) <= 1:
        payload = None
    elif os.environ.get(START_METHOD_VARIABLE) == "spawn":
        payload = workers.serialize_task(task)
    elif can_fork_safely():
        payload = task
    else:
        arguments = yield from _map_while_short(task, arguments)
        payload = workers.serialize_task(task) if arguments else None
    if payload is None:
        yield from map(task, arguments)
        return
    worker_count = min(core_count, len(arguments))
    with workers.start_pool(payload, worker_count) as submit:
        yield from _map_in_order(WorkerPool(submit, worker_count * pending_per_worker), arguments)


def _map_while_short(task: Task, arguments: range) -> Generator[Any, None, range]:
    """Run `task` here until the remaining `arguments` are worth spawning for, and return those."""
    seconds = 0.0
    for done_count, argument in enumerate(arguments, 1):
        start = time.monotonic()
        result = task(argument)
        seconds += time.monotonic() - start
        yield result
        remaining = arguments[done_count:]
        if len(remaining) > 1 and seconds / done_count * len(remaining) > _MIN_SECONDS_TO_SPAWN:
            return remaining
    return range(0)


def _map_in_order(pool: WorkerPool, items: Iterable[Any]) -> Iterator[Any]:
    pending: deque[Callable[[], Any]] = deque()
    for item in items:
        pending.append(pool.submit(item))
        if len(pending) > pool.max_pending:
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()
