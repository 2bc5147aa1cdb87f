"""Data > Align: learns alignments or trees, and keeps each result as a version."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from engine.core.errors import EspalierError
from engine.forest.em import EmIteration
from workbench.tasks import alignment_tasks
from workbench.tasks.alignment_tasks import CorpusVersion
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.graphics.plot import Plot, Series
from workbench.ui.views.data.align_form import AlignForm, format_title
from workbench.ui.views.data.version_pages import PairPage, PriorsPage
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.popover import Popover
from workbench.ui.widgets.prompts import prompt_for_output_file
from workbench.ui.widgets.table import Row, Table
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_as_sentence, strip_cli_flags
from workbench.workers.process import Failed


class AlignView(View):
    def __init__(self, context: WindowContext) -> None:
        self._session = session = context.session
        self._digest: int | None = None
        self.versions: list[CorpusVersion] = []
        self.version: CorpusVersion | None = None
        self._iterations: list[EmIteration] | None = None
        """The iterations of the running training job, or None if no job is running."""
        self.form, self.table, self.message = AlignForm(), Table(), create_label(wrap=True)
        self.table.set_columns(("Version", 16), ("Points", -7), ("AER", -6))
        self.table.setToolTip("AER is against the alignments that the corpus had at the time")
        self.plot, self.preferences = Plot("Iteration", "Log likelihood"), Table()
        self.pair_page, self.priors_page = PairPage(session), PriorsPage(session)
        self.pages = ModeStack(
            {
                "Pair": self.pair_page,
                "Diagnostics": self.plot,
                "Priors": self.priors_page,
                "Preferences": self.preferences,
            }
        )
        self._create_actions()
        buttons = [
            create_tool_button(action, with_text=True)
            for action in self._commands[0] + self._commands[1]
        ]
        method_row = create_row(
            self.form.method,
            create_tool_button(self.edit_settings, with_text=True),
            stretch=self.form.method,
        )
        controls = create_column(
            *(method_row, create_row(*buttons[:2], None), self.table, self.message),
            *(create_row(*buttons[2:4], None), create_row(*buttons[4:], None)),
            stretch=self.table,
        )
        splitter = create_splitter(
            Qt.Orientation.Horizontal, (self.pages, 2), (create_panel(controls, margin=0), 1)
        )
        empty_state_actions = context.get_actions("file.open_corpus", "file.import_corpus")
        super().__init__(create_panel(create_row(splitter)), *empty_state_actions, modes=self.pages)
        self.settings_popover = Popover(self, self.form)
        self.table.row_selected.connect(
            lambda row_index: (
                self._show_version(self.versions[row_index]) if len(session.corpus) else None
            )
        )
        session.background_queue.busy_changed.connect(
            lambda is_busy: None if is_busy else self._on_queue_idle()
        )
        session.corpus.changed.connect(self._on_corpus_changed)
        self._on_corpus_changed()

    def get_commands(self) -> list[list[QAction]]:
        return self._commands

    def _create_actions(self) -> None:
        create_table_action, number = partial(create_action, self.table), self.pair_page.number
        self.run = create_table_action(
            "&Learn", self._start_training, "Ctrl+Return", "school-outline"
        )
        self.edit_settings: QAction = create_table_action(
            "Se&ttings…",
            lambda: self.settings_popover.open_at_action(self.edit_settings),
            "",
            "tune",
        )
        self.stop = create_table_action("&Stop", self._session.background_queue.cancel, "", "stop")
        self.compare = create_table_action(
            "&Compare", self._compare_version, "", "compare-horizontal"
        )
        self.compare.setToolTip("Show this version over the corpus, in the Corpus view")
        self.use = create_table_action(
            "Save and &Use…", self._save_version, "", "content-save-outline"
        )
        self.use.setToolTip("Write this version to a file, and open the corpus with that file")
        self.export_table = create_table_action(
            "Phrase &Table…", partial(self._export_rules, True), "", "export"
        )
        self.export_grammar = create_table_action(
            "&ITG…", partial(self._export_rules, False), "", "export"
        )
        self.export_table.setToolTip("Export the ITG's phrase pairs, as a grammar")
        self.export_grammar.setToolTip("Export the ITG itself, as a grammar")
        self._commands: list[list[QAction]] = [
            [self.run, self.stop],
            [self.compare, self.use, self.export_table, self.export_grammar],
            [self.edit_settings, self.priors_page.compare],
            [
                create_table_action("Previous Pair", number.stepDown, "Alt+Up"),
                create_table_action("Next Pair", number.stepUp, "Alt+Down"),
            ],
        ]

    def _on_corpus_changed(self) -> None:
        """Update the view, and discard the versions if the corpus digest has changed."""
        digest = self._session.corpus.digest
        if (is_open := digest is not None) and digest != self._digest:
            for job_key in "learning", "priors":
                self._session.background_queue.discard_jobs(job_key)
            self._digest, self.versions, self._iterations = digest, [], None
            self.table.set_rows(0, self._make_row)
        self._show_version(self.versions[-1] if is_open and self.versions else None)
        self.table.selectRow(len(self.versions) - 1)
        if is_open:
            self.show_content()
        else:
            self.show_hint("Open a corpus to learn its word alignment. Two text files are enough.")

    def _start_training(self) -> None:
        session, files = self._session, self._session.project.corpus
        assert files
        try:
            settings = self.form.get_settings()
        except EspalierError as error:
            self._show_failure(Failed(str(error)))
            return
        self._iterations, kind = [], "trees" if settings.method == "binarize" else "links"
        self.table.clearSelection()
        self._show_version(None)
        path = (
            session.allocate_scratch_path() / f"{settings.method}-{len(self.versions) + 1}.{kind}"
        )
        job = (
            alignment_tasks.learn_version,
            session.corpus.content,
            settings,
            path,
            files.reverse_links,
        )
        session.background_queue.submit(
            *job, on_success=self._on_result, on_error=self._show_failure, job_key="learning"
        )

    def _show_failure(self, failure: Failed) -> None:
        self.message.setText(f"{format_as_sentence(failure.message)}.")

    def _on_result(self, result: EmIteration | CorpusVersion) -> None:
        if isinstance(result, CorpusVersion):
            self._iterations = None
            self.versions.append(result)
            self.table.set_rows(len(self.versions), self._make_row)
            self._show_version(result)
            self.table.selectRow(len(self.versions) - 1)
        elif self._iterations is not None:
            self._iterations.append(result)
            if self.version is None:
                self.plot.show_series(_build_likelihood_series(self._iterations))

    def _on_queue_idle(self) -> None:
        if self._iterations is not None:
            self._iterations = None
            self.message.setText("Stopped, with no new version.")
            self._update_actions()

    def _make_row(self, row_index: int) -> Row:
        version = self.versions[row_index]
        error = f"{version.agreement.error_rate:.1%}" if version.agreement else ""
        return (
            f"{row_index + 1}. {format_title(version.settings)}",
            f"{version.link_count:,}",
            error,
        )

    def _show_version(self, version: CorpusVersion | None) -> None:
        self.version, method = version, version.settings.method if version else ""
        self.plot.show_series(
            _build_likelihood_series(version.iterations if version else self._iterations or [])
        )
        self.pages.set_mode_enabled(self.priors_page, method == "itg")
        self.pages.set_mode_enabled(self.preferences, method == "binarize")
        self.pair_page.show_version(version)
        self.priors_page.show_version(version)
        if version and version.preferences:
            self.preferences.show_table(version.preferences)
        diagnostics = (
            [f"Against the corpus's alignment: {version.agreement}"]
            if version and version.agreement
            else []
        )
        diagnostics += version.notes if version else []
        self.message.setText(
            " ".join(f"{strip_cli_flags(diagnostic)}." for diagnostic in diagnostics)
        )
        self._update_actions()

    def _update_actions(self) -> None:
        self.run.setEnabled(self._iterations is None and bool(len(self._session.corpus)))
        self.stop.setEnabled(self._iterations is not None)
        for action in self.compare, self.use:
            action.setEnabled(self.version is not None)
        for action in self.export_table, self.export_grammar:
            action.setEnabled(self.version is not None and "itg" in self.version.settings.method)

    def _compare_version(self) -> None:
        assert self.version
        if self.version.trees is None:
            self._session.corpus.load_gold(self.version.path, self.version.reverse_links)
        else:
            self._session.corpus.set_learned_trees(self.version.trees)
        self._session.selection.request_version(self.version.trees is not None)

    def _save_version(self) -> None:
        def load_saved_version(path: Path) -> None:
            if version and (files := session.project.corpus) and version in self.versions:
                side = "target" if session.corpus.content.inverted else "source"
                links = {"links": path, "reverse_links": version.reverse_links}
                changes: dict[str, Any] = {side: path} if version.trees else links
                session.corpus.load(replace(files, **changes))

        session, version = self._session, self.version
        assert version
        self._prompt_and_write(
            "Save the Version",
            version.path.name,
            alignment_tasks.save_version,
            on_success=load_saved_version,
        )

    def _export_rules(self, is_table: bool) -> None:
        name = "phrases.txt" if is_table else "itg.txt"
        self._prompt_and_write(
            "Export Rules", name, partial(alignment_tasks.export_rules, is_table)
        )

    def _prompt_and_write(
        self,
        title: str,
        name: str,
        task: Callable[..., list[str]],
        on_success: Callable[[Path], None] = lambda _: None,
    ) -> None:
        def write_file(path: Path, _output_format: str) -> None:
            def on_written(diagnostics: list[str]) -> None:
                session.report_diagnostics(diagnostics)
                on_success(path)

            if version:
                session.background_queue.submit(task, version.path, path, on_success=on_written)

        session, version = self._session, self.version
        prompt_for_output_file(
            self, title, name, {"Text (*)": "text"}, session.guard_output(write_file)
        )


def _build_likelihood_series(iterations: Sequence[EmIteration]) -> list[Series]:
    stages = (
        (stage, list(stage_iterations))
        for stage, stage_iterations in groupby(iterations, lambda iteration: iteration.stage)
    )
    return [
        Series(
            stage,
            [iteration.number for iteration in stage_iterations],
            [iteration.likelihood for iteration in stage_iterations],
        )
        for stage, stage_iterations in stages
    ]


VIEW = ViewSpec("align", "Align", Workspace.DATA, AlignView)
