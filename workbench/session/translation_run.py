"""The latest translation of a whole file, and the baseline that it is compared with."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from engine.grammar import Edits
from workbench.analysis.storage import StoredTranslations
from workbench.analysis.translated_file import TranslatedFile
from workbench.experiments.storage import TRANSLATIONS_FILE_NAME, get_runs_directory
from workbench.project import Decoding, Project
from workbench.session.context import SessionContext
from workbench.session.input_state import InputState
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.session.prompts import Continuation
from workbench.session.selection import Selection
from workbench.tasks import translation_tasks
from workbench.tasks.translation_tasks import InputEntry
from workbench.translation.file_translator import OutputRequest
from workbench.workers.process import Failed
from workbench.workers.signals import create_signal

LONG_JOB_SECONDS = 5.0
"""Work that has taken longer is not discarded without a prompt."""
_JOB_KEY, _LOAD_JOB_KEY = "run", "stored translations"


class TranslationRun:
    """Both runs are stored with the project, as soon as it has a file."""

    result: TranslatedFile | None
    needs_export: bool
    """Whether `result` took longer than `LONG_JOB_SECONDS`, and is neither stored nor exported."""

    changed = create_signal()
    """`result` or the pinned baseline was replaced."""
    translated = create_signal()
    """A translation that the user requested has finished."""

    def __init__(
        self,
        context: SessionContext,
        project: ProjectState,
        model: ModelState,
        input_state: InputState,
        selection: Selection,
    ) -> None:
        self._context, self._project, self._model = context, project, model
        self._input, self._selection = input_state, selection
        project.opened.connect(self._load_stored_runs)
        self.reset()

    def reset(self) -> None:
        self._context.background_queue.discard_jobs(_LOAD_JOB_KEY)
        self.result, self.needs_export = None, False
        self._pinned_baseline: TranslatedFile | None = None

    @property
    def stale_reason(self) -> str | None:
        """What has changed since `result`: `input`, `model`, `edits` or `search settings`."""
        if self.result is None:
            return None
        if self._input.entries and not self._has_open_input(self.result):
            return "input"
        return self.result.find_difference(self._get_project(self._project.current.decode))

    @property
    def is_current(self) -> bool:
        return self.result is not None and self.stale_reason is None

    @property
    def is_translating(self) -> bool:
        return self._context.background_queue.has_pending_job(_JOB_KEY)

    @property
    def baseline(self) -> TranslatedFile | None:
        """The pinned run. If there is none, the first change of the model pins `result`."""
        if self._pinned_baseline is None and self.stale_reason not in (None, "input"):
            return self.result
        return self._pinned_baseline

    def get_baseline_output(self, index: int) -> str | None:
        """Return the baseline's translation of the open input at `index`, if it has one."""
        baseline, entries = self.baseline, self._input.entries
        if baseline is None or not 0 <= index < min(len(entries), len(baseline.sources)):
            return None
        is_same_input = baseline.sources[index] == entries[index].sentence
        return baseline.outcomes.texts[index] if is_same_input else None

    def pin_baseline(self) -> None:
        """Make `result` the baseline of later translations."""
        self._pinned_baseline = self.result
        self.changed.emit()
        self.store_runs()

    def get_run_project(self, run: TranslatedFile) -> Project | None:
        """Return the project that reproduces `run`, or None if the model's files have changed."""
        project = run.restore_project(self._get_project(run.settings))
        if project and self._has_open_input(run):  # Saving may have moved the files.
            return replace(project, decode=run.settings.with_files_of(self._project.current.decode))
        return project

    def translate_file(
        self,
        settings: Decoding,
        nbest: int,
        unique: bool = False,
        on_success: Continuation = lambda: None,
    ) -> None:
        self._translate(settings, OutputRequest(nbest, unique), None, on_success)

    def rescore(self) -> None:
        """Translate the open input with the current model, for comparison with the baseline.

        If there are edits but no baseline, first translate it without them.
        """

        def translate_edited(previous: TranslatedFile | None) -> None:
            self._translate(self._project.current.decode, request, previous, lambda: None)

        def on_unedited(run: TranslatedFile) -> None:
            self._back_up_runs(run)
            self._pinned_baseline = run
            translate_edited(run)

        if self.result and not self._input.entries:  # The project was saved without its input.
            self._use_input(self.result)
        request = self.result.request if self.result else OutputRequest()
        baseline, project = self.baseline, self._get_project(self._project.current.decode)
        if not project.model.edits or (baseline and self._has_open_input(baseline)):
            translate_edited(self.result)
            return
        self._context.background_queue.submit(
            translation_tasks.translate_file,
            *(replace(project, model=replace(project.model, edits=Edits())), request, self.result),
            on_success=on_unedited,
            on_error=lambda _: translate_edited(self.result),  # The model may need its edits.
            job_key=_JOB_KEY,
        )

    def decode_sentence(self, run: TranslatedFile, index: int) -> None:
        """Request the decoding of the input of `run` at `index`, with the current model."""
        if not self._has_open_input(run):
            self._use_input(run)
        self._selection.request_input(index)

    def store_runs(self, on_finished: Continuation = lambda: None) -> None:
        """Write both runs beside the project's file, if it has one, and call `on_finished`."""

        def on_stored(failure: Failed | None) -> None:
            if failure:
                self._report_storage_error(failure)
            elif self.result is runs.latest:
                self.needs_export = False
            on_finished()

        if not (self.result and (file := self._project.file)):
            on_finished()
            return
        runs = StoredTranslations(self.result, self._pinned_baseline)
        job = translation_tasks.store_translations, runs, get_runs_directory(file)
        self._context.background_queue.submit(*job, on_success=on_stored, on_error=on_stored)

    def export_translations(
        self, path: Path, output_format: str, on_success: Continuation = lambda: None
    ) -> None:
        """Export `result` to `path`. If there is none, translate the open input first."""

        def on_exported(diagnostics: list[str]) -> None:
            self.needs_export = False
            self._context.report_diagnostics(diagnostics)
            on_success()

        if self.result is None:
            retry = partial(self.export_translations, path, output_format, on_success)
            self.translate_file(self._project.current.decode, 1, on_success=retry)
        else:
            self._context.background_queue.submit(
                translation_tasks.export_translations,
                *(self.result, self.get_run_project(self.result), path, output_format),
                on_success=on_exported,
            )

    def _get_project(self, settings: Decoding) -> Project:
        """Return the project with the loaded files, and `settings` with an explicit decoder."""
        decode = replace(settings, decoder=settings.decoder or self._model.decoder.name)
        return replace(self._project.current, model=self._model.files, decode=decode)

    def _has_open_input(self, run: TranslatedFile) -> bool:
        input_texts, count = [entry.text for entry in self._input.entries], len(run.sources)
        return (input_texts, self._input.references[:count]) == (
            run.input_texts,
            run.references[:count],
        )

    def _use_input(self, run: TranslatedFile, settings: Decoding | None = None) -> None:
        entries = list(map(InputEntry, run.sources, run.input_texts, strict=True))
        settings = settings or self._project.current.decode.with_files_of(run.settings)
        self._input.set_entries(entries, run.references, settings)

    def _translate(
        self,
        settings: Decoding,
        request: OutputRequest,
        previous: TranslatedFile | None,
        on_success: Continuation,
    ) -> None:
        def on_translated(run: TranslatedFile, project: Project) -> None:
            old = self.result
            self._back_up_runs(run)
            is_new_model = old is not None and old.find_difference(project) is not None
            baseline = self._pinned_baseline or (old if is_new_model else None)
            self._pinned_baseline = (
                baseline if baseline and baseline.sources == run.sources else None
            )
            self.result, self.needs_export = run, run.seconds > LONG_JOB_SECONDS
            # A setting that the user changed while `rescore` was running stays in effect.
            if settings != initial_settings or self._project.current.decode == initial_settings:
                self._use_input(run, run.settings)
            self.store_runs()
            self.changed.emit()
            self.translated.emit()
            self._context.report_diagnostics(list(run.warnings))
            on_success()

        def submit(formats: dict[str, Any], on_error: Callable[[Failed], None]) -> None:
            project = self._get_project(replace(settings, **formats))
            self._context.background_queue.submit(
                *(translation_tasks.translate_file, project, request, previous),
                on_success=partial(on_translated, project=project),
                on_error=on_error,
                job_key=_JOB_KEY,
            )

        initial_settings = self._project.current.decode
        self._context.submit_with_formats(submit)

    def _back_up_runs(self, new_run: TranslatedFile) -> None:
        """Keep the stored runs if `new_run` displaces a baseline, whose model may be gone."""
        baseline, file = self._pinned_baseline, self._project.file
        if baseline and file and baseline.sources != new_run.sources:
            self._context.background_queue.submit(
                translation_tasks.back_up_translations,
                get_runs_directory(file),
                on_success=self._context.report_diagnostics,
                on_error=self._report_storage_error,
            )

    def _load_stored_runs(self) -> None:
        def on_loaded(runs: StoredTranslations) -> None:
            self.result, self._pinned_baseline = runs
            self.changed.emit()

        file = self._project.file
        if file and ((directory := get_runs_directory(file)) / TRANSLATIONS_FILE_NAME).is_file():
            self._context.background_queue.submit(
                translation_tasks.load_translations,
                directory,
                on_success=on_loaded,
                on_error=self._report_storage_error,
                job_key=_LOAD_JOB_KEY,
            )

    def _report_storage_error(self, failure: Failed) -> None:
        self._context.report_diagnostics([failure.message])
