"""The Table mode of Grammar > Rules: any number of rules, filtered and sorted."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit

from engine.core.errors import EspalierError
from engine.core.views import Ints
from engine.grammar.kinds import get_kind_names
from engine.grammar.query import KIND_TERM, RuleFinder, list_numeric_columns
from workbench.tasks import statistics_tasks
from workbench.ui.actions.export_actions import export_rules
from workbench.ui.components.kind_box import KindBox
from workbench.ui.core.context import WindowContext
from workbench.ui.core.model_view import ModelView
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.table import Row, Table

_DEBOUNCE_MS = 200
_MAX_NUMERIC_COLUMNS = 16


class RuleTable(ModelView):
    purpose = "browse its rules"
    _search_finished = Signal(Future)

    def __init__(self, context: WindowContext) -> None:
        session = context.session
        self._columns: list[str] = []
        # NumPy and Arrow release the GIL, so a thread keeps the GUI responsive.
        self._executor = ThreadPoolExecutor(1)
        self._finder: RuleFinder | None = None
        self._pending_future: Future[NDArray[np.intp]] | None = None
        self.filter = QLineEdit(clearButtonEnabled=True)
        self.filter.setPlaceholderText(
            "Filter, such as:  NP  source:with  target:mit*  count>=2  rank=0"
        )
        self.filter.setToolTip("A rule must meet every term. * stands for any characters.")
        self.summary, self.kind = create_label(), KindBox()
        self._kinds: Ints | None = None
        self.table = Table()
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.export_selected = create_action(
            self.table,
            "Export &Selected…",
            lambda: export_rules(context, self._get_selected_rule_indices(), "Selected"),
            "",
            "export",
        )
        self.export_selected.setToolTip("Shift-click or Ctrl-click to select several rules")
        exports = self.export_selected, context.actions["export.rules"]
        buttons = (create_tool_button(action, with_text=True) for action in exports)
        content = create_column(
            create_row(self.filter, self.kind, stretch=self.filter),
            self.table,
            create_row(self.summary, *buttons, stretch=self.summary),
            stretch=self.table,
        )
        super().__init__(context, create_panel(content))

        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSectionsClickable(True)
        header.sortIndicatorChanged.connect(self._start_search)
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._start_search)
        self.filter.textChanged.connect(lambda: self._debounce_timer.start())
        self.table.row_selected.connect(self._select_rule)
        self.kind.activated.connect(self._start_search)
        self._search_finished.connect(self._show_search_result, Qt.ConnectionType.QueuedConnection)
        session.model_state.grammar_changed.connect(self._on_grammar_changed)
        session.model_state.edits_changed.connect(self._mark_edits)
        self._on_grammar_changed()

    @property
    def is_waiting(self) -> bool:
        return self._pending_future is not None or self._debounce_timer.isActive()

    @property
    def _rule_indices(self) -> NDArray[np.intp] | None:
        """The rule index of each table row, or None for all rules in grammar order."""
        return self._session.selection.filtered_rows

    def get_commands(self) -> list[list[QAction]]:
        return [[self.export_selected]]

    def get_filter_field(self) -> QLineEdit:
        return self.filter

    def _get_selected_rule_indices(self) -> NDArray[np.intp]:
        runs = (np.arange(run.start, run.stop) for run in self.table.get_selected_ranges())
        row_indices = np.concatenate([np.zeros(0, np.intp), *runs])
        return row_indices if self._rule_indices is None else self._rule_indices[row_indices]

    def showEvent(self, event: object) -> None:
        self._select_first_row()
        self._request_kinds()

    def _request_kinds(self) -> None:
        """Request the rule kinds, but only if the view is visible: the job reads every rule."""
        session = self._session
        if self.isVisible() and self._kinds is None and self._finder:
            self._executor.submit(self._finder.prefetch_sides)
            job = (statistics_tasks.label_rules, session.model)
            session.background_queue.submit(*job, on_success=self._show_kinds, job_key="kinds")

    def _show_kinds(self, result: tuple[Ints, dict[str, int]]) -> None:
        kinds, counts = result
        assert self._finder
        was_waiting = self._awaits_kinds
        self._kinds = self._finder.kinds = kinds
        self.kind.show_counts(counts)
        self.kind.setEnabled(True)
        self.table.viewport().update()
        if was_waiting:
            self._start_search()

    @property
    def _awaits_kinds(self) -> bool:
        return self._kinds is None and KIND_TERM in self.filter.text()

    def _format_kinds(self, rule_index: int) -> str:
        return (
            "" if self._kinds is None else ", ".join(get_kind_names(int(self._kinds[rule_index])))
        )

    def _mark_edits(self) -> None:
        edits = self._session.edits.current
        self._edit_markers = {rule.sides: "± " for rule in edits.added}
        self._edit_markers |= {rule.sides: "✗ " for rule in edits.disabled}
        self.table.viewport().update()

    def _select_first_row(self) -> None:
        """Select the first row if no rule is selected, so that the sidebar has one to show."""
        if self.isVisible() and self._session.rule is None:
            self.table.selectRow(0)

    def _on_grammar_changed(self) -> None:
        grammar = self._session.grammar
        self._finder = self._kinds = None
        self._session.background_queue.discard_jobs("kinds")
        self.kind.setEnabled(False)
        self.kind.setCurrentIndex(0)
        self.kind.show_counts({})
        self.filter.clear()
        self.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self._debounce_timer.stop()
        self._pending_future = None
        self._session.selection.set_filtered_rows(None)
        self.export_selected.setEnabled(grammar is not None)
        if grammar is None:
            self.table.set_columns()
            return
        self._finder = RuleFinder(grammar)
        self._mark_edits()
        numeric_columns = list_numeric_columns(grammar)[:_MAX_NUMERIC_COLUMNS]
        self._columns = ["row", "source", "target", *numeric_columns]
        self.table.set_columns(
            ("#", -len(f"✗ {len(grammar):,}")),
            ("Source", 26),
            ("Target", 18),
            *((name, -6) for name in numeric_columns),
            ("Kinds", 30),
        )
        self._show_rows()
        self.show_content()
        self._select_first_row()
        QTimer.singleShot(
            0, self, self._request_kinds
        )  # By then the session has the new files too.

    def _start_search(self) -> None:
        if self._finder is None:
            return
        header = self.table.horizontalHeader()
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        if self._pending_future:
            self._pending_future.cancel()
        self.summary.setText("Searching…")
        if self._awaits_kinds:  # Finding them here too would hold the GIL for seconds.
            self._pending_future = Future()
            return
        sort_column = [*self._columns, "row"][header.sortIndicatorSection()]
        query = f"{self.filter.text()} {self.kind.kind and KIND_TERM + self.kind.kind}"
        self._pending_future = self._executor.submit(
            self._finder.find, query, sort_column, descending
        )
        self._pending_future.add_done_callback(self._search_finished.emit)

    def _show_search_result(self, future: Future[NDArray[np.intp]]) -> None:
        if future is not self._pending_future:
            return
        self._pending_future = None
        try:
            self._session.selection.set_filtered_rows(future.result())
        except EspalierError as error:
            self.summary.setText(str(error))
        else:
            self._show_rows()

    def _show_rows(self) -> None:
        grammar, shown, numeric_columns = (
            self._session.grammar,
            self._rule_indices,
            self._columns[3:],
        )
        assert grammar is not None

        def make_row(row_index: int) -> Row:
            rule_index = row_index if shown is None else int(shown[row_index])
            rule = grammar[rule_index]
            values = {
                "rank": rule.rank,
                **dict(zip(["count"], rule.counts, strict=False)),
                **rule.features,
            }
            cells = (
                _format_number(values[name]) if name in values else "" for name in numeric_columns
            )
            return (
                lambda: f"{self._edit_markers.get(rule.sides, '')}{rule_index + 1:,}",
                rule.source_text,
                rule.target_text,
                *cells,
                partial(self._format_kinds, rule_index),
            )

        count = len(grammar) if shown is None else len(shown)
        self.table.set_rows(count, make_row)
        self.table.scrollToTop()
        self.summary.setText(
            f"{count:,} rules" if count == len(grammar) else f"{count:,} of {len(grammar):,} rules"
        )

    def _select_rule(self, row_index: int) -> None:
        assert self._session.grammar is not None
        self._session.selection.select_rule(
            self._session.grammar[
                row_index if self._rule_indices is None else int(self._rule_indices[row_index])
            ]
        )


def _format_number(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) else f"{value:.3f}"
