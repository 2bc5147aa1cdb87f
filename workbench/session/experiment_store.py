"""The experiments of the open project, and opening one of their runs in the Decode view."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from workbench.experiments import Experiment, Plan, storage
from workbench.experiments.files import Setup
from workbench.project import Project, read_project
from workbench.session.context import SessionContext
from workbench.session.input_state import InputState
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.session.prompts import Continuation
from workbench.session.selection import Selection
from workbench.tasks import experiment_tasks
from workbench.workers.signals import create_signal

_LOAD_JOB_KEY, _RUN_JOB_KEY = "runs", "new runs"


class ExperimentStore:
    """A project with no file keeps its experiments in a scratch directory until it is saved.

    Opening a run of another system opens that system's project, and the experiments stay those of
    the original project.
    """

    changed = create_signal(int)
    """The number of the experiment to show, or 0 if there is none."""

    def __init__(
        self,
        context: SessionContext,
        project: ProjectState,
        model: ModelState,
        input_state: InputState,
        selection: Selection,
    ) -> None:
        self._context, self._queue = context, context.background_queue
        self._project, self._model = project, model
        self._input, self._selection = input_state, selection
        self.experiments: dict[int, Experiment] = {}
        self._original_project: tuple[Project, Path | None] | None = None
        self._is_switching_project = self._is_loaded = False
        self._pending_run: tuple[Experiment, int, int] | None = None
        self._file_states: dict[int, object] = {}
        """The state of the model's files and the input, for each experiment of this session."""
        project.opened.connect(self._reset_for_project)
        project.saved.connect(self._copy_to_saved_project)
        self._queue.busy_changed.connect(self._decode_pending_run)
        self._reset_for_project()

    @property
    def is_running(self) -> bool:
        return self._queue.has_pending_job(_RUN_JOB_KEY)

    def is_stale(self, number: int) -> bool:
        """Return whether the model or the input is known to differ from experiment `number`'s."""
        if self._original_project:
            return False
        first_model = next(iter(self.experiments[number].models.values()), None)
        if first_model and first_model.edits != self._model.files.edits:
            return True
        return self._file_states.get(number, state := self._get_file_state()) != state

    def load_experiments(self) -> None:
        """Load the stored experiments, unless that has been done for this project."""

        def on_loaded(result: tuple[dict[Path, Experiment], list[str]]) -> None:
            experiments, errors = result
            self.experiments = {int(path.stem): item for path, item in experiments.items()}
            self._is_loaded = True
            self._context.report_diagnostics(errors)
            self.changed.emit(max(self.experiments, default=0))

        if self._is_loaded or self._queue.has_pending_job(_LOAD_JOB_KEY):
            return
        if storage.list_experiment_files(self._directory):
            job = experiment_tasks.read_experiments, self._directory
            self._queue.submit(*job, on_success=on_loaded, job_key=_LOAD_JOB_KEY)
        else:
            self._is_loaded = True

    def run_experiment(
        self,
        other_projects: list[Path],
        plan: Plan,
        sentence_count: int,
        unbinarized_grammar: Path | None,
    ) -> None:
        """Run `plan` on the open input. Its schemes, if any, apply to `unbinarized_grammar`."""

        def on_progress(result: storage.SavedExperiment | None) -> None:
            if result:
                path, experiment = result
                number = int(path.stem) if path else unsaved_number
                self.experiments[number], self._file_states[number] = experiment, file_state
                self.changed.emit(number)

        if self._original_project:  # The new runs are of the project that is open now.
            self._reset_for_project()
        self.load_experiments()
        stored_numbers = storage.list_experiment_files(self._directory)
        unsaved_number = max([0, *self.experiments, *stored_numbers]) + 1
        files, file_state = self._model.files, self._get_file_state()
        if set(plan.schemes) - {"none"}:
            files = replace(files, grammar=unbinarized_grammar)
        project = replace(self._project.current, model=files)
        setup = Setup(project, self._project.file, other_projects, plan, sentence_count)
        job = experiment_tasks.run_and_store_experiment, setup, self._directory
        self._queue.submit(*job, on_success=on_progress, job_key=_RUN_JOB_KEY)

    def open_run(
        self,
        experiment: Experiment,
        run_index: int,
        sentence_index: int,
        confirm_discard: Callable[[Continuation], None],
        open_project: Callable[[Project, Path | None], None],
    ) -> None:
        """Decode a sentence with a run's settings, after opening its system if that is another."""

        def switch_project(
            project: Project, file: Path | None, original: tuple[Project, Path | None] | None
        ) -> None:
            if not project.decode.input:
                decode = project.decode.with_files_of(self._project.current.decode)
                project = replace(project, decode=decode)
            self._is_switching_project, self._original_project = True, original
            open_project(project, file)
            self._is_switching_project = False
            self._pending_run = experiment, run_index, sentence_index

        system_file = experiment.systems[experiment.runs[run_index].trial.system]
        open_file = self._project.file
        if system_file is None and self._original_project:
            confirm_discard(partial(switch_project, *self._original_project, None))
        elif system_file and not (open_file and open_file.resolve() == system_file):
            original = self._original_project or (self._project.current, open_file)
            confirm_discard(
                partial(switch_project, read_project(system_file), system_file, original)
            )
        else:
            self._decode_run(experiment, run_index, sentence_index)

    def decode_source(self, index: int, words: str, text: str) -> None:
        """Request the open input at `index` if it has `words`, and otherwise the source `text`."""
        entries = self._input.entries
        if index < len(entries) and entries[index].sentence == words:
            self._selection.request_input(index)
        else:
            self._selection.request_source(text)

    def _decode_run(self, experiment: Experiment, run_index: int, sentence_index: int) -> None:
        _, decoder, scheme, beam, limit = experiment.runs[run_index].trial
        settings = replace(
            self._project.current.decode, decoder=decoder, binarize=scheme, beam=beam
        )
        if limit is not None:
            settings = replace(settings, distortion_limit=limit)
        self._project.update(decode=settings)
        sentence = experiment.sentences[sentence_index]
        self.decode_source(sentence_index, sentence.words, sentence.text)

    def _decode_pending_run(self, is_busy: bool) -> None:
        if not is_busy and (pending_run := self._pending_run):
            self._pending_run = None
            self._decode_run(*pending_run)

    def _get_file_state(self) -> object:
        return self._model.version, self._project.current.decode.input

    def _reset_for_project(self) -> None:
        if self._is_switching_project:
            return
        for job_key in _LOAD_JOB_KEY, _RUN_JOB_KEY:
            self._queue.discard_jobs(job_key)
        file = self._project.file
        self._directory = (
            storage.get_runs_directory(file) if file else self._context.allocate_scratch_path()
        )
        self.experiments, self._file_states, self._is_loaded = {}, {}, False
        self._original_project = self._pending_run = None
        self.changed.emit(0)

    def _copy_to_saved_project(self, file: Path) -> None:
        directory = storage.get_runs_directory(file)
        if not self._original_project and directory != self._directory:
            job = experiment_tasks.copy_experiments, self._directory, directory
            self._queue.submit(*job, on_success=lambda _: self._reset_for_project())
