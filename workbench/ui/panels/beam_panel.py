"""The sidebar's Beam panel: the kept, recombined and pruned hypotheses of the cursor's cell."""

from workbench.replay.beam_listing import build_beam_listing
from workbench.replay.breakpoints import Breakpoint
from workbench.ui.actions.step_actions import create_breakpoint_list
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec
from workbench.ui.debugger.beam_table import BeamTable
from workbench.ui.debugger.timeline import Cursor
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row


class BeamPanel(ContentOrHint):
    def __init__(self, context: WindowContext) -> None:
        self._context, self._timeline = context, (timeline := context.timeline)
        self._displayed_state: object = None
        self.summary, self.table = create_label(), BeamTable()
        self.biography = create_label(wrap=True)
        self.watch = create_action(self.table, "Watch", self._request_watch, "", "eye-outline")
        self.watch.setToolTip("Set a breakpoint where this hypothesis is recombined or pruned")
        self._details = create_panel(
            create_row(FixedHeightLabel(self.biography, 3), create_tool_button(self.watch)),
            margin=0,
        )
        self._details.hide()
        super().__init__(
            create_panel(
                create_column(FixedHeightLabel(self.summary), self.table, self._details), margin=0
            )
        )
        self.table.row_selected.connect(self._describe_hypothesis)
        self.table.opened.connect(self._go_to_creation_event)
        timeline.moved.connect(self._update_from_cursor)
        self._update_from_cursor()

    def showEvent(self, event: object) -> None:
        self._update_from_cursor()

    def _update_from_cursor(self) -> None:
        cursor = self._timeline.position
        self._details.hide()
        if cursor is None:
            self._displayed_state = None
            self.table.set_rows(0, lambda _: ())
            self.show_hint("Decode something to see its beams.")
        elif self.isVisible():
            if (
                state := (cursor.replay, cursor.scene.cell, cursor.horizon)
            ) != self._displayed_state:
                self._displayed_state = state
                self._populate_table(cursor)
            self.table.highlight_hypothesis(cursor.scene.hypothesis)
            self.show_content()

    def _populate_table(self, cursor: Cursor) -> None:
        title, groups = build_beam_listing(cursor.replay, cursor.scene.cell, cursor.horizon)
        self.summary.setText(title)
        self.table.show_groups(cursor.replay, groups)

    def _describe_hypothesis(self, row_index: int) -> None:
        cursor, hypothesis = self._timeline.position, self.table.get_hypothesis(row_index)
        self._details.setVisible(hypothesis >= 0)
        if cursor and hypothesis >= 0:
            self.biography.setText(cursor.replay.biography(hypothesis))
            if (rule_index := cursor.replay.get_creation_step(hypothesis).rule) >= 0:
                self._context.session.selection.select_rule(cursor.replay.get_rule(rule_index))
                self._context.show_panel("rule")

    def _request_watch(self) -> None:
        if (hypothesis := self.table.get_hypothesis(self.table.currentIndex().row())) >= 0:
            point = Breakpoint("pruning", f"#{hypothesis}")
            self._context.get_component(create_breakpoint_list).toggle_breakpoint(point)

    def _go_to_creation_event(self, row_index: int) -> None:
        if (hypothesis := self.table.get_hypothesis(row_index)) >= 0:
            self._timeline.go_to_creation_event(hypothesis)


PANEL = PanelSpec("beam", "Beam", "upper", BeamPanel, lambda context: context.timeline.position)
