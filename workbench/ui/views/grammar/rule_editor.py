"""The Text mode of Grammar > Rules. Text without errors becomes the grammar of all views."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QTextCursor

from engine.generate import Limits
from engine.generate.checks import Diagnostic, check_grammar_text
from engine.grammar.dialects import textbook
from engine.grammar.dialects.native import NATIVE
from engine.grammar.tolerant_parsing import (
    ParsedGrammarText,
    rewrite_grammar_text,
)
from workbench.queries import generation_queries
from workbench.reporting.formatting import format_count
from workbench.tasks.grammar_tasks import MAX_EDITABLE_RULES
from workbench.ui.core.context import WindowContext
from workbench.ui.core.view import View
from workbench.ui.views.grammar.pair_table import PairTable
from workbench.ui.widgets.code_editor import CodeEdit, get_diagnostic_symbol
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import Table

_DEBOUNCE_MS = 300
_PREVIEW_PAIR_COUNT, _PREVIEW_LIMITS = 20, Limits(depth=12, length=25)
_PLACEHOLDER_TEXT = """\
One rule per line, as in a textbook:

S -> NP1 VP2, NP1 wa VP2
VP -> V1 NP2, NP2 o V1
NP -> I, watashi [0.5] | tea, ocha [0.5]
V -> drink, nomu

The first rule's head is the start symbol. Help > Notation also shows trees and features."""
_NOTATION_TITLES = {NATIVE.name: "&Native", textbook.NAME: "&Textbook"}


class RuleEditor(View):
    _check_finished = Signal(Future)

    def __init__(self, context: WindowContext) -> None:
        self._session = session = context.session
        self.diagnostics: list[Diagnostic] = []
        self._parsed: ParsedGrammarText | None = None
        self._applied_text = self._current_text = ""
        self._is_stale = True
        # Checking a long text takes about 0.1 s, which would block typing in the GUI thread.
        self._executor = ThreadPoolExecutor(1)
        self._pending_future: Future[tuple[ParsedGrammarText, list[Diagnostic]]] | None = None
        self.code = CodeEdit()
        self.code.setPlaceholderText(_PLACEHOLDER_TEXT)
        self.summary, self.diagnostics_table, self.preview = (
            create_label(),
            Table(),
            PairTable("Best pairs: source"),
        )
        self.diagnostics_table.set_columns(("Line", -6), ("Problem", 40))
        table_splitter = create_splitter(
            Qt.Orientation.Vertical, (self.diagnostics_table, 1), (self.preview, 1)
        )
        splitter = create_splitter(Qt.Orientation.Vertical, (self.code, 2), (table_splitter, 1))
        self.rewrite_actions = {
            dialect: create_action(
                self.code, f"Rewrite in {title} Notation", partial(self._rewrite_text, dialect)
            )
            for dialect, title in _NOTATION_TITLES.items()
        }
        self._rewrite_button = create_tool_button(
            self.rewrite_actions[textbook.NAME], with_text=True
        )
        for dialect, action in self.rewrite_actions.items():
            action.setIconText(f"To {_NOTATION_TITLES[dialect][1:].lower()}")
        actions = context.get_actions("model.invert", "file.save")
        buttons = (create_tool_button(action, with_text=True) for action in actions)
        content = create_column(
            splitter,
            create_row(self.summary, self._rewrite_button, *buttons, stretch=self.summary),
            stretch=splitter,
        )
        super().__init__(create_panel(content), context.actions["file.new_grammar"])

        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._start_check)
        self._check_finished.connect(self._show_check_result, Qt.ConnectionType.QueuedConnection)
        self.code.textChanged.connect(self._on_text_changed)
        self.code.cursorPositionChanged.connect(self._select_rule_at_cursor)
        self.diagnostics_table.row_selected.connect(
            lambda row_index: self.code.go_to_line(self.diagnostics[row_index].line)
        )
        session.text.replaced.connect(self._load_text)
        for signal in session.model_state.changed, session.model_state.edits_changed:
            signal.connect(self._request_preview)
        self._load_text()

    @property
    def is_waiting(self) -> bool:
        return self._debounce_timer.isActive() or self._pending_future is not None

    def get_commands(self) -> list[list[QAction]]:
        return [list(self.rewrite_actions.values())]

    def get_focus_widget(self) -> CodeEdit:
        return self.code

    def showEvent(self, event: object) -> None:
        if self._is_stale:
            self._load_text()
        self._request_preview()
        self._select_rule_at_cursor()

    def _load_text(self) -> None:
        """Load the session's text. Layout and checking are slow, so a hidden view defers them."""
        text = self._session.text
        self._debounce_timer.stop()
        self._pending_future = None
        self._enable_rewriting(False)
        self._is_stale = not self.isVisible() and not text.is_unsaved
        if text.content is None:
            self.show_hint(
                f"The editor takes grammars of up to {MAX_EDITABLE_RULES:,} rules. To change "
                "a rule of a larger one, select it in the table and use the Rule panel."
            )
        elif not self._is_stale:
            self.code.blockSignals(True)
            self.code.setPlainText(text.content)
            self.code.blockSignals(False)
            self._current_text = self.code.content
            self._applied_text = "" if text.is_unsaved else text.content
            self.show_content()
            self._start_check()

    def _on_text_changed(self) -> None:
        if (
            not self._is_stale
            and self._session.text.content is not None
            and self.code.content != self._current_text
        ):
            self._current_text = self.code.content
            self._session.text.edit(self._current_text)
            self._pending_future = None
            self._debounce_timer.start()
            self._enable_rewriting(False)

    def _enable_rewriting(self, is_enabled: bool) -> None:
        """Rewriting would drop the lines with errors, so it waits for a successful check."""
        for action in self.rewrite_actions.values():
            action.setEnabled(is_enabled)

    def _start_check(self) -> None:
        self._pending_future = self._executor.submit(
            check_grammar_text, self._session.text.content or ""
        )
        self._pending_future.add_done_callback(self._check_finished.emit)

    def _show_check_result(
        self, future: Future[tuple[ParsedGrammarText, list[Diagnostic]]]
    ) -> None:
        if future is not self._pending_future:
            return
        self._pending_future, content = None, self._session.text.content or ""
        self._parsed, diagnostics = future.result()
        self.diagnostics = diagnostics
        self.code.show_diagnostics(diagnostics)
        grammar = self._parsed.grammar
        self.code.set_variable_labels(set(filter(grammar.has_label, grammar.name_texts)))
        self.diagnostics_table.set_rows(
            len(diagnostics),
            lambda row_index: (
                f"{get_diagnostic_symbol(diagnostics[row_index])} {diagnostics[row_index].line}",
                diagnostics[row_index].text,
            ),
        )
        self.diagnostics_table.setVisible(bool(diagnostics))
        error_count = sum(diagnostic.is_error for diagnostic in diagnostics)
        self._session.text.set_has_errors(error_count > 0)
        other_dialect = textbook.NAME if self._parsed.dialect == NATIVE.name else NATIVE.name
        self._rewrite_button.removeAction(self._rewrite_button.defaultAction())
        self._rewrite_button.setDefaultAction(self.rewrite_actions[other_dialect])
        self._enable_rewriting(not error_count and len(grammar) > 0)
        status_fields = [format_count(len(grammar), "rule")]
        if error_count:
            status_fields.append(format_count(error_count, "error"))
        else:
            status_fields.append(
                format_count(len(diagnostics), "warning") if diagnostics else "no problems"
            )
        if (error_count or not len(grammar)) and self._session.grammar is not None:
            status_fields.append("the last valid text is still in use")
        self.summary.setText(" · ".join(status_fields))
        self._select_rule_at_cursor()
        if not error_count and len(grammar) and content != self._applied_text:
            self._applied_text = content
            self._session.grammar_document.use_text(content)

    def _select_rule_at_cursor(self) -> None:
        if self.isVisible() and self._parsed and not self._debounce_timer.isActive():
            line_number = self.code.textCursor().blockNumber() + 1
            grammar, rule_lines = self._parsed.grammar, self._parsed.lines
            rule = grammar[rule_lines.index(line_number)] if line_number in rule_lines else None
            self._session.selection.select_rule(rule)

    def _rewrite_text(self, dialect: str) -> None:
        """Rewrite the text in `dialect`, as one step of the editor's own undo."""
        cursor, line_number = self.code.textCursor(), self.code.textCursor().blockNumber() + 1
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(rewrite_grammar_text(self.code.content, dialect))
        self.code.go_to_line(min(line_number, self.code.blockCount()))

    def _request_preview(self) -> None:
        self._session.decoder_queue.discard_jobs("preview")
        self._show_preview(None)
        if self.isVisible() and self._session.grammar is not None and self._session.text.content:
            self._select_rule_at_cursor()
            self._session.submit_query(
                generation_queries.generate,
                *(_PREVIEW_PAIR_COUNT, None, _PREVIEW_LIMITS, None),
                on_success=self._show_preview,
                on_error=lambda _: self._show_preview(None),
                job_key="preview",
            )

    def _show_preview(self, generated: generation_queries.GenerationResult | None) -> None:
        self.preview.show_pairs(generated.pairs if generated else [])
