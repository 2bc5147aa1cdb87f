"""A queue of jobs for one worker process.

Not every platform lets an event loop watch a pipe, so the owner of the event loop calls
`JobQueue.poll` every `poll_interval_ms` milliseconds. All callbacks run inside that call.
"""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from workbench.workers.process import Failed, Finished, Report, Worker, WorkerExited, Yielded
from workbench.workers.signals import create_signal

_CLEANUP_TIMEOUT_SECONDS = 2
_QUICK_JOB_SECONDS = 2.0
_QUICK_POLL_MS, _SLOW_POLL_MS, _CLEANUP_POLL_MS = 1, 10, 250


class _Job(NamedTuple):
    task: Callable[..., Any]
    arguments: tuple[Any, ...]
    on_success: Callable[[Any], None] | None
    """None once the job's result is to be discarded."""
    job_key: str | None
    on_error: Callable[[Failed], None] | None


class JobQueue:
    progressed = create_signal(Report)
    failed = create_signal(Failed)
    busy_changed = create_signal(bool)
    poll_interval_changed = create_signal()

    def __init__(self) -> None:
        self.poll_interval_ms: int | None = None
        """None while there is nothing to poll."""
        self._jobs: deque[_Job] = deque()
        self._stopped_workers: deque[tuple[Worker, float]] = deque()
        """Each with the time at which it is killed."""
        self._worker = Worker()

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    @property
    def elapsed_seconds(self) -> float:
        """The running time of the current job."""
        return time.monotonic() - self._start_time if self._jobs else 0.0

    def submit(
        self,
        task: Callable[..., Any],
        *arguments: Any,
        on_success: Callable[[Any], None],
        job_key: str | None = None,
        on_error: Callable[[Failed], None] | None = None,
    ) -> None:
        """Run `task`, superseding earlier jobs with `job_key`, and pass its result to `on_success`.

        A task that yields passes each item to `on_success` too, and its result is None.
        A failure goes to `on_error`, and to `failed` if that is None or the failure is a bug.
        """
        if not (self._jobs or self._worker.is_alive):  # The worker died while it was idle.
            self.cancel()
        if job_key:
            self.discard_jobs(job_key)
        self._jobs.append(_Job(task, arguments, on_success, job_key, on_error))
        if len(self._jobs) == 1:
            self._start_first_job()
            self.busy_changed.emit(True)

    def has_pending_job(self, job_key: str) -> bool:
        return any(job.job_key == job_key and job.on_success for job in self._jobs)

    def discard_jobs(self, job_key: str) -> None:
        """Remove the queued jobs with `job_key`, and discard the result of a running one."""
        if self._jobs:
            running, *queued = self._jobs
            if running.job_key == job_key:
                running = running._replace(on_success=None)
            self._jobs = deque([running, *(job for job in queued if job.job_key != job_key)])

    def cancel(self) -> None:
        """Discard every job, and replace the worker process."""
        self._stop_worker()
        self._worker = Worker()
        self._set_idle_poll_interval()
        self.busy_changed.emit(False)

    def close(self) -> None:
        """Stop the worker processes. This emits no signal, since the views may be deleted."""
        self._stop_worker()
        while self._stopped_workers:
            self._stopped_workers.pop()[0].reap(_CLEANUP_TIMEOUT_SECONDS)

    def poll(self) -> None:
        """Handle at most one message from the worker."""
        while self._stopped_workers and self._stopped_workers[0][1] <= time.monotonic():
            self._stopped_workers.popleft()[0].reap()
        if not self._jobs:
            self._set_idle_poll_interval()
            return
        if (message := self._worker.poll_message()) is None:
            is_quick = self.elapsed_seconds < _QUICK_JOB_SECONDS
            self._set_poll_interval(_QUICK_POLL_MS if is_quick else _SLOW_POLL_MS)
            return
        self._set_poll_interval(0)
        if isinstance(message, Report):
            self.progressed.emit(message)
        elif isinstance(message, Yielded):
            if on_success := self._jobs[0].on_success:
                on_success(message.item)
        elif isinstance(message, WorkerExited):
            on_error = self._jobs[0].on_error or self.failed.emit
            self.cancel()
            on_error(Failed("The worker process was killed, perhaps for lack of memory."))
        else:
            self._finish_job(message)

    def _finish_job(self, message: Finished | Failed) -> None:
        job = self._jobs.popleft()
        if self._jobs:
            self._start_first_job()
        else:
            self._set_idle_poll_interval()
        if job.on_success and isinstance(message, Finished):
            job.on_success(message.result)
        if not self._jobs:
            self.busy_changed.emit(False)
        if job.on_success and isinstance(message, Failed):
            if job.on_error:
                job.on_error(message)
            if message.details or not job.on_error:
                self.failed.emit(message)

    def _start_first_job(self) -> None:
        self._start_time = time.monotonic()
        self._worker.start(self._jobs[0].task, *self._jobs[0].arguments)
        self._set_poll_interval(_QUICK_POLL_MS)

    def _stop_worker(self) -> None:
        self._jobs.clear()
        self._worker.stop()
        self._stopped_workers.append((self._worker, time.monotonic() + _CLEANUP_TIMEOUT_SECONDS))

    def _set_idle_poll_interval(self) -> None:
        self._set_poll_interval(_CLEANUP_POLL_MS if self._stopped_workers else None)

    def _set_poll_interval(self, interval_ms: int | None) -> None:
        if interval_ms != self.poll_interval_ms:
            self.poll_interval_ms = interval_ms
            self.poll_interval_changed.emit()
