"""The open input and its references."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from workbench.project import Decoding
from workbench.session.context import SessionContext
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.tasks import translation_tasks
from workbench.tasks.translation_tasks import InputEntry
from workbench.workers.process import Failed
from workbench.workers.signals import create_signal


class InputState:
    entries: list[InputEntry]
    references: list[str]

    changed = create_signal()

    def __init__(self, context: SessionContext, project: ProjectState, model: ModelState) -> None:
        self._context, self._project, self._model = context, project, model
        self.reset()

    def reset(self) -> None:
        self.entries, self.references = [], []

    def set_entries(
        self, entries: list[InputEntry], references: list[str], settings: Decoding | None
    ) -> None:
        """Replace the input and, unless `settings` is None, the project's decoding settings."""
        self.entries, self.references = entries, references
        if settings is not None:
            self._project.update(decode=settings)
        self.changed.emit()

    def load(self, files: Decoding) -> None:
        """Load the input and the references that `files` names."""

        def submit(formats: dict[str, Any], on_error: Callable[[Failed], None]) -> None:
            declared = replace(files, **formats)
            self._context.background_queue.submit(
                *(translation_tasks.load_input, declared, self._model.files),
                on_success=partial(on_loaded, declared),
                on_error=on_error,
                job_key="input",
            )

        def on_loaded(declared: Decoding, result: tuple[list[InputEntry], list[str]]) -> None:
            project = self._project.current
            # The project keeps its entry for references that are missing.
            is_update = files.references or files.input != project.decode.input
            settings = project.decode.with_files_of(declared)
            self.set_entries(
                *result, settings if is_update or not project.find_missing_paths() else None
            )

        if files.input:
            self._context.submit_with_formats(submit)
