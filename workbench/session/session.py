"""Composes the parts of a session, and runs the commands that involve several of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import EspalierError
from engine.core.files import check_output_path, find_unused_path
from engine.corpus.columns import Columns
from engine.corpus.tables import ANY_COLUMNS
from engine.extract import GhkmSettings, Settings
from engine.grammar import Grammar, Rule
from engine.text import TextOptions
from workbench.experiments import Experiment
from workbench.experiments.storage import list_project_files
from workbench.project import (
    CorpusFiles,
    DataSettings,
    ModelFiles,
    Project,
    examples,
    find_system_file,
    get_project_file,
    read_project,
)
from workbench.project.file_detection import build_project, detect_file_kind, is_recognised_input
from workbench.project.plugins import UntrustedPlugin, trust_plugins
from workbench.project.system_files import find_unsupported, omit_features
from workbench.session.analysis_state import AnalysisState
from workbench.session.change_list import ChangeList
from workbench.session.context import SessionContext
from workbench.session.corpus_document import CorpusDocument
from workbench.session.decode_controller import DecodeController
from workbench.session.experiment_store import ExperimentStore
from workbench.session.grammar_document import GrammarDocument
from workbench.session.input_state import InputState
from workbench.session.model_edits import ModelEdits
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.session.prompts import Continuation, UserPrompts
from workbench.session.selection import Selection
from workbench.session.translation_run import TranslationRun
from workbench.systems import UnsupportedError
from workbench.tasks import grammar_tasks, model_tasks, project_tasks
from workbench.tasks.translation_tasks import InputEntry
from workbench.training.pipeline import Trained
from workbench.workers.process import Failed
from workbench.workers.signals import create_signal

_PROJECT_JOB_KEYS = "grammar", "lm", "input", "corpus", "links", "gold", "run", "example", "parser"
"""The jobs whose results are discarded when another project is opened."""


class Session(SessionContext):
    """Each part receives only the parts that it uses, and this session as its context."""

    input_unrecognised = create_signal(Path, object)
    """A file that may not be meant as the input, and a function that opens it as the input."""

    def __init__(self) -> None:
        super().__init__()
        self.project_state = project = ProjectState()
        self.model_state = model = ModelState(self, project)
        self.selection = Selection()
        self.input_state = InputState(self, project, model)
        self.edits = ModelEdits(self, project, model)
        self.grammar_document = GrammarDocument(
            self, project, model, self.edits, self.input_state, self.selection
        )
        self.text, self.transforms = self.grammar_document.text, self.grammar_document.transforms
        self.corpus = CorpusDocument(self, project, model)
        self.change_list = ChangeList(project, model, self.edits, self.corpus)
        self.decode_controller = DecodeController(
            self, project, model, self.input_state, self.selection
        )
        self.translation = TranslationRun(self, project, model, self.input_state, self.selection)
        self.experiments = ExperimentStore(self, project, model, self.input_state, self.selection)
        self.analysis = AnalysisState(self, project, self.translation, self.experiments)

    @property
    def project(self) -> Project:
        return self.project_state.current

    @property
    def file(self) -> Path | None:
        return self.project_state.file

    @property
    def model(self) -> ModelFiles:
        return self.model_state.files

    @property
    def grammar(self) -> Grammar | None:
        return self.model_state.grammar

    @property
    def inputs(self) -> list[InputEntry]:
        return self.input_state.entries

    @property
    def rule(self) -> Rule | None:
        return self.selection.rule

    @property
    def title(self) -> str:
        """The project's title or the name of its directory, or an empty string."""
        file = self.file or self.project.model.system
        return self.project.about.title or (file.absolute().parent.name if file else "")

    @property
    def is_unsaved(self) -> bool:
        return self.text.is_unsaved or self.corpus.is_unsaved or self.project_state.is_unsaved

    def set_prompts(self, prompts: UserPrompts) -> None:
        self.prompts = prompts

    def snapshot_project(self) -> Project:
        """Return the project with the user's current sentence and step."""
        return replace(self.project, debugger=self.decode_controller.get_debugger_state())

    def confirm_discard_all(self, proceed: Continuation) -> None:
        """Call `proceed` once the user has saved or discarded all unsaved work."""
        for confirm in (
            self.prompts.confirm_discard_run,
            self.prompts.confirm_discard_project,
            self.prompts.confirm_discard_links,
            self.prompts.confirm_discard_text,
        ):
            proceed = partial(confirm, proceed)
        proceed()

    def open_run(self, experiment: Experiment, run_index: int, sentence_index: int) -> None:
        """Decode a sentence as a run of `experiment` did, in the project of the run's system."""
        self.experiments.open_run(
            experiment, run_index, sentence_index, self.confirm_discard_all, self.open_project
        )

    def update_decoding(self, **fields: Any) -> None:
        self.project_state.update(decode=replace(self.project.decode, **fields))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Detect the kind of each file in `paths`, and open it as that."""

        def trust_and_open(plugin: Path) -> None:
            try:
                trust_plugins([plugin])
            except (EspalierError, OSError) as error:
                self.report_error(str(error))
            else:
                self.open_paths(paths)

        try:
            project_paths = [path for path in paths if detect_file_kind(path) == "project"]
            requested = build_project(paths)
            needs_confirmation = self._replaces_input_with_unknown_file(requested, project_paths)
        except UntrustedPlugin as error:
            self.prompts.confirm_plugin(error, partial(trust_and_open, error.plugin))
            return
        except EspalierError as error:
            self.report_error(str(error))
            return
        open_files = partial(self._open_detected_files, requested, project_paths)
        if needs_confirmation:
            self.input_unrecognised.emit(requested.decode.input, open_files)
        else:
            open_files()

    def open_project(
        self, project: Project, file: Path | None, stored: Project | None = None
    ) -> None:
        """Open `project`. `stored` is what `file` holds, if that differs from `project`."""
        is_example = file is not None and examples.is_bundled_example(file)
        system_file = file and find_system_file(file)
        for job_key in _PROJECT_JOB_KEYS:
            self.background_queue.discard_jobs(job_key)
        self._reset(project, None if is_example or system_file else file)
        self.project_state.stored = stored or project
        if used_file := self.file or system_file:
            self.project_state.file_used.emit(used_file)
        for signal in (
            self.project_state.opened,
            self.model_state.grammar_changed,
            self.corpus.changed,
            self.input_state.changed,
            self.translation.changed,
        ):
            signal.emit()
        self.model_state.commit_change()
        if is_example and project.corpus and not project.model.grammar:
            self.background_queue.submit(
                model_tasks.train,
                *(project.corpus, self.allocate_scratch_path(), GhkmSettings(), 3, project),
                on_success=lambda trained: self.open_project(trained.project, None),
                job_key="example",
            )
        else:
            present = project.replace_paths(
                dict.fromkeys(missing_paths := project.find_missing_paths())
            )
            model = project.model
            if model.system and {model.system, *model.grammars}.intersection(missing_paths):
                present = replace(present, model=ModelFiles())  # A part would be misread.
            self._load_files(
                present if present.corpus == project.corpus else replace(present, corpus=None)
            )
            self.report_diagnostics([f"{path} is missing" for path in missing_paths])

    def save_project(
        self, file: Path, on_success: Continuation = lambda: None, *, force: bool = False
    ) -> None:
        """Save the project to `file`, and edited text to its own file or else beside `file`.

        With `force`, the save replaces whatever another program has written to `file`.
        """

        def on_saved(saved: project_tasks.SaveResult) -> None:
            self.edits.undo_stack.mark_clean()  # No later edit merges with the last one.
            self.project_state.record_save(project, file, saved)
            self.report_diagnostics(saved.notes)
            self.translation.store_runs(on_success)

        default_path = find_unused_path(file.with_name(f"{file.stem}.grammar.txt"))
        if self.text.is_unsaved and not self.grammar_document.save(self.text.file or default_path):
            return
        expected = None if force else self.project_state.file_content
        project = self.snapshot_project()
        arguments = project, file, self.scratch_directory, self.file, expected
        self.background_queue.submit(project_tasks.save_project, *arguments, on_success=on_saved)

    def guard_output(
        self, write: Callable[[Path, str], None], replaceable: Path | None = None
    ) -> Callable[[Path, str], None]:
        """Return `write`, wrapped to reject the open project's files other than `replaceable`."""

        def write_unless_input(path: Path, output_format: str) -> None:
            files = list_project_files(self.project, self.file) + self.analysis.opened_paths
            try:
                check_output_path(path, (file for file in files if file != replaceable))
            except EspalierError as error:
                self.report_error(str(error))
            else:
                write(path, output_format)

        return write_unless_input

    def submit_query(
        self,
        query: Callable[..., Any],
        *arguments: Any,
        on_success: Callable[[Any], None],
        on_error: Callable[[Failed], None] | None,
        job_key: str | None,
    ) -> None:
        """Run `query`, a function of `workbench.queries`, in the worker that caches the model."""
        model = self.model_state.get_query_model()
        self.decoder_queue.submit(
            query, model, *arguments, on_success=on_success, on_error=on_error, job_key=job_key
        )

    def train_model(
        self,
        corpus: CorpusFiles,
        output_directory: Path,
        settings: Settings,
        lm_order: int | None,
        template: Project,
        development_set: tuple[Path, ...] = (),
        on_success: Callable[[ModelFiles], None] = lambda _: None,
        reordering: bool | None = None,
        text_options: tuple[TextOptions | None, TextOptions | None] = (None, None),
        data: DataSettings | None = None,
        development_columns: Columns = ANY_COLUMNS,
    ) -> None:
        def on_trained(result: Trained) -> None:
            self.open_project(result.project, get_project_file(output_directory))
            self.report_diagnostics(
                [f"Trained {result.rules:,} rules on {result.pairs:,} pairs", *result.notes]
            )
            on_success(result.project.model)

        def submit(formats: dict[str, Any], on_error: Callable[[Failed], None]) -> None:
            self.background_queue.submit(
                model_tasks.train,
                replace(corpus, **formats),
                *(output_directory, settings, lm_order, template, development_set, reordering),
                *(*text_options, data, development_columns),
                on_success=on_trained,
                on_error=on_error,
            )

        self.submit_with_formats(submit)

    def export_rules(
        self, rows: NDArray[np.intp] | None, path: Path, dialect: str, flatten: bool = False
    ) -> None:
        job = grammar_tasks.export_rules, self.model, rows, path, dialect, flatten
        self.background_queue.submit(*job, on_success=self.report_diagnostics)

    def _replaces_input_with_unknown_file(
        self, requested: Project, project_paths: list[Path]
    ) -> bool:
        base_project = read_project(project_paths[0]) if project_paths else self.project
        new, old = requested.decode.input, base_project.decode.input
        has_new_grammar = requested.model.grammar and not project_paths
        if not (new and old) or has_new_grammar or new.resolve() == old.resolve():
            return False
        return not is_recognised_input(new, () if self.grammar is None else self.grammar.names)

    def _open_detected_files(self, requested: Project, project_paths: list[Path]) -> None:
        if project_paths:
            file = find_system_file(project_paths[0]) or get_project_file(project_paths[0])
            open_project = partial(self.open_project, file=file, stored=requested)
            proceed = partial(self._confirm_unsupported, open_project)
            self.confirm_discard_all(partial(self.prompts.locate_missing_files, requested, proceed))
        elif requested.model.grammar:
            self.project_state.file_used.emit(requested.model.grammar)
            self.prompts.confirm_discard_text(partial(self._load_files, requested))
        else:
            self._load_files(requested)

    def _confirm_unsupported(self, proceed: Callable[[Project], None], project: Project) -> None:
        """Call `proceed` once the user has chosen to go without what the system lacks here."""
        try:
            unsupported = find_unsupported(project.model)
        except EspalierError:  # Loading the model reports it.
            unsupported = []
        if not unsupported:
            proceed(project)
        elif all(item.fallback for item in unsupported):
            reduced_project = omit_features(project, [item.name for item in unsupported])
            self.prompts.confirm_omitting(unsupported, partial(proceed, reduced_project))
        else:
            self.report_error(str(UnsupportedError(project.model.system or Path(), unsupported)))

    def _load_files(self, requested: Project) -> None:
        """Load the files that `requested` names, and keep the other open files."""
        if requested.model.has_own_weights:
            self.edits.load_weights(requested.model.weights)
        if requested.model.parser:
            self.model_state.load_parser(requested.model.parser)
        if requested.model.lm:
            extra_lms = requested.model.extra_lms or self.model.extra_lms
            self.model_state.files = replace(self.model, extra_lms=extra_lms)
            self.model_state.load_language_model(requested.model.lm)
        load_input = partial(self.input_state.load, requested.decode)
        if requested.model.has_rules:
            self.grammar_document.load(requested.model, on_finished=load_input)
        else:
            load_input()
        if requested.corpus:
            self.corpus.load(requested.corpus)

    def _reset(self, project: Project, file: Path | None) -> None:
        self.project_state.reset(project, file)
        self.model_state.reset()
        self.edits.undo_stack.clear()
        self.input_state.reset()
        self.translation.reset()
        self.corpus.clear()
        self.transforms.clear()
        self.text.replace(None if project.model.has_rules or project.corpus else "", None)
        self.selection.select_rule(None)
