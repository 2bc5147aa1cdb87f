"""The two outputs that are compared, their analysis, and the search for each sentence's cause."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from workbench.analysis import Analysis, Diagnosis, SystemOutput
from workbench.analysis.outputs import get_training_target
from workbench.analysis.translated_file import TranslatedFile
from workbench.experiments import Experiment
from workbench.project import Decoding
from workbench.reporting.formatting import format_count
from workbench.session.context import SessionContext
from workbench.session.experiment_store import ExperimentStore
from workbench.session.project_state import ProjectState
from workbench.session.translation_run import TranslationRun
from workbench.tasks import analysis_tasks
from workbench.tasks.analysis_tasks import DiagnosisRequest
from workbench.workers.process import Failed
from workbench.workers.signals import create_signal

LATEST, BASELINE = "latest", "baseline"
_ANALYSIS_JOB_KEY, _DIAGNOSIS_JOB_KEY, _FILES_JOB_KEY = "analysis", "diagnosis", "output files"
_MAX_BATCH_SIZE = 300


class ExperimentRun(NamedTuple):
    experiment: Experiment
    run_index: int


class OutputChoice(NamedTuple):
    label: str
    origin: TranslatedFile | ExperimentRun | SystemOutput

    def build_output(self) -> SystemOutput:
        if isinstance(self.origin, TranslatedFile):
            return self.origin.to_system_output(self.label)
        if isinstance(self.origin, ExperimentRun):
            return SystemOutput.from_run(*self.origin, self.label)
        return self.origin

    def list_entries(self) -> list[tuple[str, str]]:
        """Return the kind and the text of all that is recorded about how the output was made."""
        if isinstance(self.origin, TranslatedFile):
            return self.origin.list_entries()
        if isinstance(self.origin, SystemOutput):
            return [("file", self.origin.name)]
        experiment, run_index = self.origin
        trial = experiment.runs[run_index].trial
        model = experiment.models.get(trial.system)
        return [
            ("started", experiment.started),
            ("run", experiment.format_trial_name(trial)),
            *(model.list_entries() if model else ()),
        ]


class AnalysisState:
    """Nothing is computed until `set_active`, since only one view shows the analysis."""

    result: Analysis | None
    error: str | None
    """Why the selected outputs have no analysis."""
    output: OutputChoice | None
    baseline: OutputChoice | None
    """With `output`, the choices that `result` is of."""

    changed = create_signal()
    diagnosed = create_signal()
    """More sentences of `result` have their causes."""

    def __init__(
        self,
        context: SessionContext,
        project: ProjectState,
        translation: TranslationRun,
        experiments: ExperimentStore,
    ) -> None:
        self._context, self._queue, self._project = context, context.background_queue, project
        self._translation, self._experiments = translation, experiments
        self._is_active = False
        self._files: dict[str, OutputChoice] = {}
        self.opened_paths: list[Path] = []
        """The files that `open_files` has read, which no export may replace."""
        self.output_key = LATEST
        self.baseline_key: str | None = BASELINE
        self._clear_result()
        project.opened.connect(self._reset_for_project)
        translation.changed.connect(self._update_selection)
        translation.translated.connect(self._select_latest)
        experiments.changed.connect(self._update_selection)

    @property
    def undiagnosed_count(self) -> int:
        """The number of sentences of `output` that the model has yet to diagnose."""
        run = self.output.origin if self.output else None
        return len(run.sources) - len(run.diagnoses) if isinstance(run, TranslatedFile) else 0

    @property
    def is_working(self) -> bool:
        return any(map(self._queue.has_pending_job, (_ANALYSIS_JOB_KEY, _DIAGNOSIS_JOB_KEY)))

    @property
    def has_output(self) -> bool:
        """Whether an output is selected, whether or not it has been analyzed."""
        return self._selected[0] is not None

    @property
    def can_resume(self) -> bool:
        """Whether work is left that was cancelled, or that failed."""
        return not self.is_working and bool(self._needs_analysis or self.undiagnosed_count)

    def list_choices(self) -> dict[str, OutputChoice]:
        """Return each output that can be analyzed, by key."""
        choices, latest, baseline = {}, self._translation.result, self._translation.baseline
        if latest:
            choices[LATEST] = OutputChoice(f"Latest, {_format_edit_count(latest)}", latest)
        if latest and baseline and baseline is not latest:
            is_before_edits = latest.model.edits and not baseline.model.edits
            label = (
                "Before my edits" if is_before_edits else f"Pinned, {_format_edit_count(baseline)}"
            )
            choices[BASELINE] = OutputChoice(label, baseline)
        choices |= self._files
        for number, experiment in reversed(self._experiments.experiments.items()):
            for index, run in enumerate(experiment.runs):
                key = get_run_key(number, index)
                label = f"{key} {experiment.format_trial_name(run.trial)}"
                choices[key] = OutputChoice(label, ExperimentRun(experiment, index))
        return choices

    def set_active(self, is_active: bool) -> None:
        """Start or resume the work on the analysis, or pause it after the running job."""
        self._is_active = is_active
        if is_active:
            self._experiments.load_experiments()
            self._continue_work()

    def select_outputs(self, output_key: str, baseline_key: str | None) -> None:
        self.output_key, self.baseline_key = output_key, baseline_key
        self._update_selection()

    def open_files(self, paths: Sequence[Path], files: Decoding) -> None:
        """Select the output in `paths`, and the baseline if a second path follows it.

        `files` names the references and, optionally, the input.
        """

        def on_read(outputs: list[SystemOutput]) -> None:
            self.opened_paths += filter(None, (*paths, files.references, files.input))
            has_equal_names = len({path.name for path in paths}) < len(paths)
            for path, output in zip(paths, outputs, strict=True):
                label = f"{path.parent.name}/{path.name}" if has_equal_names else path.name
                self._files[str(path)] = OutputChoice(label, output)
            self.select_outputs(str(paths[0]), str(paths[1]) if paths[1:] else None)

        def submit(formats: dict[str, Any], on_error: Callable[[Failed], None]) -> None:
            job = analysis_tasks.read_output_files, paths, replace(files, **formats)
            self._queue.submit(*job, on_success=on_read, on_error=on_error, job_key=_FILES_JOB_KEY)

        self._context.submit_with_formats(submit)

    def export(self, sentence_indices: Sequence[int], path: Path, output_format: str) -> None:
        job = analysis_tasks.export_analysis, self.result, sentence_indices, path, output_format
        self._queue.submit(*job, on_success=self._context.report_diagnostics)

    def _clear_result(self) -> None:
        self.result = self.error = self.output = self.baseline = None
        self._selected: tuple[OutputChoice | None, OutputChoice | None] = None, None
        self._needs_analysis = False

    def _reset_for_project(self) -> None:
        self._queue.discard_jobs(_FILES_JOB_KEY)
        if not self._experiments.experiments:  # They remain while another system's run is open.
            self._files, self.output_key, self.baseline_key = {}, LATEST, BASELINE
        self._update_selection()

    def _select_latest(self) -> None:
        if self.output_key != LATEST or self.baseline_key is None:
            self.output_key, self.baseline_key = LATEST, BASELINE
        self._update_selection()

    def _update_selection(self) -> None:
        choices = self.list_choices()
        if self.output_key not in choices:
            self.output_key, self.baseline_key = LATEST, BASELINE
        selected = choices.get(self.output_key), choices.get(self.baseline_key or "")
        if list(map(_get_identity, selected)) != list(map(_get_identity, self._selected)):
            for job_key in _ANALYSIS_JOB_KEY, _DIAGNOSIS_JOB_KEY:
                self._queue.discard_jobs(job_key)
            if selected[0] is None:
                self._clear_result()
            else:  # The previous result stays visible until its replacement arrives.
                self._selected, self._needs_analysis = selected, True
        if self._is_active:
            self.set_active(True)
        self.changed.emit()

    def _continue_work(self) -> None:
        if not self._is_active or self.is_working:
            return
        if self._needs_analysis:
            self._request_analysis()
        elif self.result and self.output and isinstance(self.output.origin, TranslatedFile):
            self._request_diagnoses(self.output.origin)

    def _request_analysis(self) -> None:
        def on_finished(result: Analysis | Failed) -> None:
            self.result, self.error = (
                (None, result.message) if isinstance(result, Failed) else (result, None)
            )
            self.output, self.baseline, self._needs_analysis = output, baseline, False
            self._continue_work()
            self.changed.emit()

        output, baseline = self._selected
        assert output
        # An output file may be of any language, so the project's corpus says nothing about it.
        is_file = isinstance(output.origin, SystemOutput)
        self._queue.submit(
            analysis_tasks.analyze_outputs,
            output.build_output(),
            baseline and replace(baseline.build_output(), diagnoses={}),
            None if is_file else get_training_target(self._project.current),
            on_success=on_finished,
            on_error=on_finished,
            job_key=_ANALYSIS_JOB_KEY,
        )

    def _request_diagnoses(self, run: TranslatedFile) -> None:
        def on_diagnosed(diagnoses: dict[int, Diagnosis | None]) -> None:
            assert self.result
            run.diagnoses.update(diagnoses)
            sentences = [
                sentence.with_diagnosis(diagnoses.get(sentence.sentence_index))
                for sentence in self.result.sentences
            ]
            self.result = replace(self.result, sentences=sentences)
            if not self.undiagnosed_count:
                self._needs_analysis = True  # The summary of rules needs all the diagnoses.
                self._translation.store_runs()
            self._continue_work()
            self.diagnosed.emit()

        if not (self.undiagnosed_count and (project := self._translation.get_run_project(run))):
            return
        indices = (index for index in range(len(run.sources)) if index not in run.diagnoses)
        requests = [
            DiagnosisRequest(
                *(index, run.sources[index], run.input_texts[index], run.outcomes.texts[index]),
                run.references[index] if run.references else None,
            )
            for index in islice(indices, _MAX_BATCH_SIZE)
        ]
        job = analysis_tasks.diagnose_sentences, project, requests
        counts = len(run.diagnoses), len(run.sources)
        self._queue.submit(*job, *counts, on_success=on_diagnosed, job_key=_DIAGNOSIS_JOB_KEY)


def get_run_key(experiment_number: int, run_index: int) -> str:
    """Return the key of an experiment's run, as `espalier runs --compare` writes it."""
    return f"{experiment_number}.{run_index + 1}"


def _format_edit_count(run: TranslatedFile) -> str:
    return format_count(len(run.model.edits), "edit") if run.model.edits else "no edits"


def _get_identity(choice: OutputChoice | None) -> object:
    """Return a key that is cheap to compare, and equal only for the same output."""
    if choice and isinstance(choice.origin, ExperimentRun):
        return id(choice.origin.experiment.runs[choice.origin.run_index])
    return choice and id(choice.origin)
