"""The services that all parts of a session share: workers, scratch files, prompts and messages."""

import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from workbench.session.prompts import NonInteractivePrompts, UserPrompts
from workbench.workers.job_queue import JobQueue
from workbench.workers.process import Failed
from workbench.workers.signals import create_signal

SCRATCH_PREFIX = "espalier-"


class SessionContext:
    diagnostics_reported = create_signal(list)
    diagnostics_outdated = create_signal()
    failed = create_signal(Failed)
    format_requested = create_signal(str, object)
    """Why a file could hold text or trees, and a function that takes the chosen format."""

    def __init__(self) -> None:
        self.background_queue, self.decoder_queue = JobQueue(), JobQueue()
        for queue in self.background_queue, self.decoder_queue:
            queue.failed.connect(lambda failure: self.failed.emit(failure))
        self.prompts: UserPrompts = NonInteractivePrompts()
        self._scratch = tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX)
        self._scratch_numbers = count()

    def close(self) -> None:
        self.background_queue.close()
        self.decoder_queue.close()
        self._scratch.cleanup()

    @property
    def is_busy(self) -> bool:
        return self.background_queue.is_busy or self.decoder_queue.is_busy

    def cancel_jobs(self) -> None:
        for queue in self.background_queue, self.decoder_queue:
            if queue.is_busy:
                queue.cancel()
        self.report_diagnostics(["cancelled"])

    @property
    def scratch_directory(self) -> Path:
        return Path(self._scratch.name)

    def allocate_scratch_path(self) -> Path:
        return self.scratch_directory / str(next(self._scratch_numbers))

    def report_diagnostics(self, diagnostics: list[str]) -> None:
        self.diagnostics_reported.emit(diagnostics)

    def report_error(self, message: str) -> None:
        self.failed.emit(Failed(message))

    def submit_with_formats(
        self,
        submit: Callable[[dict[str, Any], Callable[[Failed], None]], None],
        formats: dict[str, str] | None = None,
    ) -> None:
        """Call `submit` with the declared `formats`, and again if the user declares another."""

        def on_error(failure: Failed) -> None:
            def retry(choice: str) -> None:
                self.submit_with_formats(submit, {**(formats or {}), key: choice})

            key = f"{failure.ambiguous_role}_format"
            if failure.ambiguous_role:
                self.format_requested.emit(failure.message, retry)
            elif not failure.details:
                self.failed.emit(failure)

        submit(formats or {}, on_error)
