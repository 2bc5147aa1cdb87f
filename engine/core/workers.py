"""Pools of local worker processes, which are forked where that is safe and otherwise spawned."""

import multiprocessing
import pickle
import signal
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from engine.core.errors import EspalierError

type Task = Callable[[int], Any]
type Submit = Callable[[Any], Callable[[], Any]]
"""Starts a task on an argument, and returns a function that waits for the result."""


class PerProcess[Value]:
    """A value that cannot be pickled, and that each spawned worker therefore builds for itself."""

    def __init__(self, build: Callable[[], Value]) -> None:
        self._build, self.value = build, build()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PerProcess, (self._build,)


def serialize_task(task: Task) -> bytes | None:
    """Pickle `task` for spawned workers. Return None if it holds something that they cannot get."""
    import cloudpickle

    try:
        return cloudpickle.dumps(task)
    except pickle.PicklingError, TypeError:
        return None


@contextmanager
def start_pool(task: Task | bytes, worker_count: int) -> Iterator[Submit]:
    """Fork workers that inherit `task` or, if it is serialized, spawn workers that load it.

    Each worker has its own pipe, so that either end detects the other's death. The standard pool
    shares one pipe, and hangs if a worker dies in the middle of a long result.
    """

    def run_task(argument: int) -> Any:
        connection = idle_connections.get()
        try:
            connection.send(argument)
            result, error = connection.recv()
        except EOFError, OSError:
            raise EspalierError("a worker process was killed, perhaps for lack of memory") from None
        finally:
            idle_connections.put(connection)
        if error:
            raise error
        return result

    is_forked = not isinstance(task, bytes)
    context: Any = multiprocessing.get_context("fork") if is_forked else _get_spawn_context()
    idle_connections, parent_ends = SimpleQueue[Connection](), list[Connection]()
    threads = ThreadPoolExecutor(worker_count)
    with ExitStack() as pipes, ExitStack() as processes:
        processes.callback(threads.shutdown, cancel_futures=True)
        for _ in range(worker_count):
            parent_end, worker_end = context.Pipe()
            parent_ends.append(pipes.enter_context(parent_end))
            arguments = task, worker_end, parent_ends if is_forked else []
            worker = context.Process(target=_serve_tasks, args=arguments, daemon=True)
            with worker_end:
                worker.start()
            processes.callback(worker.join)
            processes.callback(worker.kill if is_forked else worker.terminate)
            idle_connections.put(parent_end)
        yield lambda argument: threads.submit(run_task, argument).result


def _get_spawn_context() -> Any:
    # Unlike multiprocessing, loky does not run the caller's script again in each worker.
    from loky.backend import get_context

    return get_context("loky")


def _serve_tasks(task: Task | bytes, connection: Connection, inherited: list[Connection]) -> None:
    # A worker has no files to clean up, so it exits at once and silently.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for parent_end in inherited:
        parent_end.close()
    with suppress(EOFError, ConnectionError):
        while True:
            argument = connection.recv()
            try:
                loaded: Task = pickle.loads(task) if isinstance(task, bytes) else task
                task = loaded
                connection.send((loaded(argument), None))
            except Exception as error:
                error.add_note(traceback.format_exc())
                connection.send((None, error))
