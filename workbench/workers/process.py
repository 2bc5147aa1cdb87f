"""A worker process. Compiled loops hold the GIL, and only a process can be cancelled."""

import inspect
import multiprocessing
import signal
import time
import traceback
from annotationlib import Format
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil

from engine.core.errors import EspalierError
from engine.core.operating_system import call_in_forked_children, exit_on_termination
from engine.corpus.detection import AmbiguousFormat
from workbench.workers.transport import receive_messages, send_message

START_METHOD = "spawn"
"""Forking a process that runs Qt is unsafe."""
_REPORT_INTERVAL_SECONDS = 0.05
_MAX_POLL_SECONDS = 0.01


class Report(NamedTuple):
    stage: str
    done: int
    total: int


class Yielded(NamedTuple):
    item: Any


class Finished(NamedTuple):
    result: Any


class WorkerExited:
    """The process exited unexpectedly."""


class Failed(NamedTuple):
    message: str
    details: str = ""
    """A traceback, if the failure is a bug."""
    ambiguous_role: str | None = None
    """The role of a file that could hold text or trees, if that is the cause."""

    @staticmethod
    def from_error(error: BaseException) -> Failed:
        if isinstance(error, EspalierError):
            return Failed(
                str(error), "", error.role if isinstance(error, AmbiguousFormat) else None
            )
        details = "".join(traceback.format_exception(error))
        return Failed(f"An unexpected error occurred: {error!r}", details)


class Worker:
    """Runs one task at a time. A task is a module-level function with a `progress` parameter.

    If the task returns a generator, each item is sent as it is yielded, and the result is None. A
    task with a `send` parameter can call it to send items before its result.
    """

    def __init__(self) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self._connection: Any  # Windows has another class for it.
        self._connection, worker_end = context.Pipe()
        self._process = context.Process(target=_serve_tasks, args=(worker_end,))
        self._process.start()
        worker_end.close()
        self._messages = receive_messages(self._connection)

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def start(self, task: Callable[..., Any], *arguments: Any) -> None:
        # If the process has died, `poll_message` reports that.
        with suppress(OSError):
            self._connection.send((task, arguments))

    def poll_message(self) -> Report | Yielded | Finished | Failed | WorkerExited | None:
        """Return the next message if all of it has arrived or arrives at once, and else None."""
        deadline, timeout = time.monotonic() + _MAX_POLL_SECONDS, 0.0
        try:
            while timeout >= 0 and self._connection.poll(timeout):
                if (message := next(self._messages)) is not None:
                    return message
                timeout = deadline - time.monotonic()
        except EOFError, OSError:
            return WorkerExited()
        return None

    def stop(self) -> None:
        """Ask the process and its descendants to remove their temporary files and exit."""
        for process in self._list_descendants():
            with suppress(psutil.Error):
                process.terminate()
        self._process.terminate()
        self._connection.close()

    def reap(self, timeout: float = 0) -> None:
        """After `stop`, wait up to `timeout` seconds and then kill the process."""
        self._process.join(timeout)
        self._process.kill()
        self._process.join()

    def _list_descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if self.is_alive:
                return psutil.Process(self._process.pid).children(recursive=True)
        return []


def _serve_tasks(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the window.
    # The window learns of this process's death when the pipe closes, so no child may hold it open.
    call_in_forked_children(connection.close)
    exit_on_termination()
    last_stage, last_time = "", 0.0

    def report_progress(stage: str, done: int, total: int) -> None:
        nonlocal last_stage, last_time
        if stage != last_stage or time.monotonic() - last_time > _REPORT_INTERVAL_SECONDS:
            last_stage, last_time = stage, time.monotonic()
            send_message(connection, Report(stage, done, total))

    def send_item(item: object) -> None:
        send_message(connection, Yielded(item))

    with suppress(EOFError, ConnectionError):
        while True:
            task, arguments = connection.recv()
            signature = inspect.signature(task, annotation_format=Format.STRING)
            extra_arguments = {"send": send_item} if "send" in signature.parameters else {}
            try:
                if isinstance(
                    result := task(*arguments, progress=report_progress, **extra_arguments),
                    Generator,
                ):
                    for item in result:
                        send_item(item)
                    result = None
                send_message(connection, Finished(result))
            except Exception as error:
                send_message(connection, Failed.from_error(error))
