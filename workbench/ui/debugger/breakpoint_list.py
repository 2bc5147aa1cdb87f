"""The list of breakpoints, their marks on the timeline, and running to the next one."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.core.errors import EspalierError
from workbench.replay import Replay
from workbench.replay.breakpoints import BREAKPOINT_HINTS, Breakpoint, find_next_stop
from workbench.replay.history import Indices
from workbench.session.session import Session
from workbench.ui.debugger.timeline import Timeline
from workbench.ui.widgets.controls import create_action, create_combo_box, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.table import Table
from workbench.ui.widgets.text_formatting import format_as_sentence


class BreakpointList(QWidget):
    """Lists the breakpoints.

    The project stores all but those on pruning, since a hypothesis ID is valid in only one
    search.
    """

    def __init__(self, session: Session, timeline: Timeline) -> None:
        super().__init__()
        self._session, self._timeline, self.breakpoints = session, timeline, list[Breakpoint]()
        self._replay: Replay | None = None
        self._stop_times: dict[Breakpoint, Indices] = {}
        self.kind, self.text, self.table = create_combo_box(*BREAKPOINT_HINTS), QLineEdit(), Table()
        self.kind.setToolTip("What to stop at")
        self.error_label = create_label(wrap=True)
        self.error_label.hide()
        self.table.set_columns(("Hits", -6), ("Kind", 9), ("Condition", 10))
        self.remove = create_action(
            self, "Remove the Breakpoint", self._remove_selected, "", "close"
        )
        controls = create_row(
            self.kind, self.text, create_tool_button(self.remove), stretch=self.text
        )
        self.text.setMinimumWidth(30 * self.fontMetrics().averageCharWidth())
        create_panel(
            create_column(controls, self.error_label, self.table, stretch=self.table),
            self,
            margin=0,
        )
        self.kind.currentTextChanged.connect(
            lambda kind: self.text.setPlaceholderText(BREAKPOINT_HINTS[kind])
        )
        self.kind.setCurrentText("word")
        self.text.returnPressed.connect(self._add_typed_breakpoint)
        timeline.moved.connect(self._update_from_cursor)
        timeline.path_box.currentIndexChanged.connect(self._mark_timeline)
        session.project_state.opened.connect(self._load_from_project)

    def toggle_breakpoint(self, point: Breakpoint) -> None:
        others = [other for other in self.breakpoints if other != point]
        is_new = len(others) == len(self.breakpoints)
        self.breakpoints = [*others, *[point] * is_new]
        persistent = tuple(other for other in self.breakpoints if other.kind != "pruning")
        self._session.project_state.update(
            debugger=replace(self._session.project.debugger, breakpoints=persistent)
        )
        self._session.report_diagnostics(
            [f"{'Set' if is_new else 'Removed'} the breakpoint on {point.kind} {point.text}"]
        )
        self._populate_table()

    def _get_stop_times(self, point: Breakpoint) -> Indices | None:
        if self._replay and point not in self._stop_times:
            self._stop_times[point] = point.times(self._replay)
        return self._stop_times.get(point)

    def _update_from_cursor(self) -> None:
        cursor = self._timeline.position
        if (replay := cursor.replay if cursor else None) is not self._replay:
            self._replay, self._stop_times = replay, {}
            self._load_from_project()

    def _load_from_project(self) -> None:
        self.breakpoints = list(self._session.project.debugger.breakpoints)
        self._populate_table()

    def _populate_table(self) -> None:
        def make_row(row_index: int) -> tuple[str, ...]:
            stops = self._get_stop_times(point := points[row_index])
            return "" if stops is None else f"{len(stops):,}", point.kind, point.text

        points = self.breakpoints
        self.table.set_rows(len(points), make_row)
        self._mark_timeline()

    def _mark_timeline(self) -> None:
        stops = (self._get_stop_times(point) for point in self.breakpoints)
        all_times = [np.zeros(0, np.intp), *(times for times in stops if times is not None)]
        self._timeline.mark_times(np.unique(np.concatenate(all_times)))

    def _add_typed_breakpoint(self) -> None:
        try:
            point = Breakpoint(self.kind.currentText(), self.text.text().strip())
        except EspalierError as error:
            self.error_label.setText(f"✗ {format_as_sentence(str(error))}.")
            self.error_label.show()
            return
        self.error_label.hide()
        self.text.clear()
        if point not in self.breakpoints:
            self.toggle_breakpoint(point)

    def toggle_rule_breakpoint(self) -> None:
        if (cursor := self._timeline.position) and cursor.scene.rule:
            self.toggle_breakpoint(Breakpoint("rule", str(cursor.scene.rule)))

    def _remove_selected(self) -> None:
        if self.breakpoints:
            self.toggle_breakpoint(
                self.breakpoints[min(self.table.currentIndex().row(), len(self.breakpoints) - 1)]
            )

    def run_to_breakpoint(self, direction: int) -> None:
        """Move to the next breakpoint in `direction` (1 or -1).

        When the timeline follows the best derivation, only a pruning breakpoint can stop outside
        it.
        """
        if (cursor := self._timeline.position) is None:
            return
        stops = (
            times if point.kind == "pruning" else self._timeline.filter_times_on_path(times)
            for point in self.breakpoints
            if (times := self._get_stop_times(point)) is not None
        )
        if (time := find_next_stop(stops, cursor.time, direction)) is not None:
            self._timeline.go_to_time(time)
        else:
            path = "the search" if cursor.whole_search else "the best derivation"
            self._session.report_diagnostics(
                [f"No {'later' if direction > 0 else 'earlier'} step of {path} has a breakpoint"]
            )
