"""Data > Phrase coverage: which phrase pairs each method gets for the input, and why not others."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from workbench.coverage import Coverage, MissingPhrase, parse_system_name
from workbench.reporting.formatting import format_count
from workbench.tasks import corpus_tasks
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.views.data.system_list import SystemList
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_action, create_combo_box, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.prompts import prompt_for_output_file
from workbench.ui.widgets.table import Row, Table

_FORMATS = {
    "TSV (*)": "tsv",
    "Markdown (*)": "markdown",
    "JSON lines (*)": "jsonl",
    "The missing pairs, as TSV (*)": "missing",
}


class CoverageView(View):
    def __init__(self, context: WindowContext) -> None:
        self._session = session = context.session
        self._open_corpus, self._open_input = context.get_actions(
            "file.open_corpus", "file.open_input"
        )
        self.coverage: Coverage | None = None
        self._listed_phrases: list[MissingPhrase] = []
        self._measured_state = self._get_input_state()
        self.systems = SystemList()
        self.summary, self.table, self.missing = create_label(wrap=True), Table(), Table()
        self.cause = create_combo_box()
        self.cause.setToolTip("List only the pairs that are missing for this cause")
        self.missing.set_columns(
            ("Source", 20), ("Target", 20), ("Uses", -5), ("Cause", 20), ("Why", 60)
        )
        self.missing.setToolTip("Double-click a phrase pair to see it in the corpus")
        self.run = create_action(
            self.table, "&Measure", self._measure_coverage, "Ctrl+Return", "chart-donut"
        )
        self.export = create_action(self.table, "E&xport…", self._export_coverage, "", "export")
        missing_layout = create_column(
            create_row("Used by the 1-best, but missing here:", self.cause, None),
            self.missing,
        )
        results = create_splitter(
            Qt.Orientation.Vertical, (self.table, 4), (create_panel(missing_layout, margin=0), 3)
        )
        self.stage = ContentOrHint(
            create_panel(create_column(self.summary, results, stretch=results), margin=0)
        )
        buttons = (create_tool_button(action, with_text=True) for action in self.get_commands()[0])
        controls = create_panel(
            create_column(self.systems, create_row(*buttons), stretch=self.systems), margin=0
        )
        super().__init__(
            create_panel(create_row(controls, self.stage, stretch=self.stage)),
            self._open_corpus,
            self._open_input,
        )

        self.table.row_selected.connect(self._select_system)
        self.cause.activated.connect(self._list_missing)
        self.missing.row_selected.connect(
            lambda row_index: session.selection.select_rule(self._listed_phrases[row_index].rule)
        )
        self.missing.opened.connect(self._open_missing_phrase)
        session.corpus.changed.connect(self._clear_results)
        session.input_state.changed.connect(self._update_availability)
        for signal in session.input_state.changed, session.corpus.pair_edited:
            signal.connect(self._update_summary)
        session.background_queue.busy_changed.connect(self._on_busy_changed)
        self._clear_results()

    def get_commands(self) -> list[list[QAction]]:
        return [[self.run, self.export]]

    def _clear_results(self) -> None:
        self._session.background_queue.discard_jobs("coverage")
        self.coverage = None
        self.export.setEnabled(False)
        self.systems.reset(has_trees=self._session.corpus.has_trees)
        self._on_busy_changed(False)
        self._update_availability()

    def _update_availability(self) -> None:
        self.run.setEnabled(is_ready := bool(len(self._session.corpus) and self._session.inputs))
        if is_ready:
            self.show_content()
        elif len(self._session.corpus):
            hint = "Open an input file, on whose phrases the coverage is measured."
            self.show_hint(hint, with_actions=[self._open_input])
        else:
            hint = "Open a corpus, to measure which phrase pairs each method extracts from it."
            self.show_hint(hint, with_actions=[self._open_corpus])

    def _on_busy_changed(self, is_busy: bool) -> None:
        if not is_busy and self.coverage:
            self.stage.show_content()
        elif not is_busy:
            self.stage.show_hint(
                "Press Measure to extract rules by each checked system and compare them."
            )

    def _measure_coverage(self) -> None:
        def on_success(coverage: Coverage) -> None:
            self.coverage, self._measured_state = coverage, state
            self._update_summary()
            self.table.show_table(coverage.table())
            self.table.selectRow(min(1, len(coverage.systems) - 1))
            self.export.setEnabled(True)
            self.stage.show_content()

        if not self.systems.add_typed_systems():
            return
        session, test_set, state = (
            self._session,
            self._session.project.decode,
            self._get_input_state(),
        )
        names = self.systems.get_checked_names(), self.systems.baseline.currentText()
        job = (
            corpus_tasks.measure_coverage,
            session.corpus.content,
            test_set,
            *names,
            session.project.model,
        )
        session.background_queue.submit(*job, on_success=on_success, job_key="coverage")
        self.stage.show_hint("Measuring… Esc cancels.")

    def _get_input_state(self) -> tuple[Path | None, int]:
        return self._session.project.decode.input, self._session.corpus.edit_count

    def _update_summary(self) -> None:
        if self.coverage and (test_set := self._measured_state[0]):
            self.summary.setText(
                f"Phrase pairs whose source is in {test_set.name}. The phrase-based 1-best used "
                f"{format_count(self.coverage.used, 'distinct pair')}."
                + " The alignments or the input have changed since."
                * (self._measured_state != self._get_input_state())
            )

    def _select_system(self, row_index: int) -> None:
        assert self.coverage
        self._system = system = self.coverage.systems[row_index]
        self.cause.clear()
        self.cause.addItem(f"all causes ({len(system.missing):,})", "")
        for cause, count in system.causes.most_common():
            self.cause.addItem(f"{cause} ({count:,})", str(cause))
        self._list_missing()

    def _list_missing(self) -> None:
        cause = self.cause.currentData()
        self._listed_phrases = listed = [
            m for m in self._system.missing if cause in ("", m.reason.cause)
        ]

        def make_row(row_index: int) -> Row:
            phrase = listed[row_index]
            return (*phrase.texts, str(phrase.uses), str(phrase.reason.cause), phrase.reason.text)

        self.missing.set_rows(len(listed), make_row)

    def _open_missing_phrase(self, row_index: int) -> None:
        phrase, settings = self._listed_phrases[row_index], parse_system_name(self._system.name)
        self._session.selection.request_spans(phrase.pair, phrase.source, phrase.target, settings)

    def _export_coverage(self) -> None:
        def write_file(path: Path, output_format: str) -> None:
            job = (corpus_tasks.export_coverage, self.coverage, path, output_format)
            self._session.background_queue.submit(*job, on_success=self._session.report_diagnostics)

        prompt_for_output_file(
            self,
            "Export the Coverage",
            "coverage.tsv",
            _FORMATS,
            self._session.guard_output(write_file),
        )


VIEW = ViewSpec("coverage", "Phrase coverage", Workspace.DATA, CoverageView)
