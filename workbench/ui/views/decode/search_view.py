"""Decode > Search: the recorded search of the current input, step by step."""

from PySide6.QtGui import QAction

from engine.search import NoParse
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.debugger.search_page import SearchPage
from workbench.ui.debugger.timeline import Cursor, Timeline
from workbench.ui.views.decode.decode_view import DecodeView
from workbench.ui.widgets.controls import create_action, create_tool_button


class SearchView(DecodeView):
    shows_failed_parse = True

    def __init__(self, context: WindowContext) -> None:
        self.timeline, self.page = context.timeline, SearchPage(context.timeline)
        super().__init__(context, self.page)
        self._breakpoint_button = create_tool_button(context.actions["breakpoints.list"])
        self.timeline.controls.insertWidget(0, self._breakpoint_button)
        self._toggle_overview = create_action(
            self, "Show the Whole &Tree", self.page.tree.toggle_overview, "Ctrl+Shift+T"
        )
        self.timeline.moved.connect(self._on_cursor_moved)
        self.timeline.window_requested.connect(self._controller.select_trace_window)

    def get_commands(self) -> list[list[QAction]]:
        cube = self.page.cube
        return [
            [self._toggle_overview, self.page.step_description.toggle_inference],
            [cube.previous_slice, cube.next_slice, cube.next_axes],
        ]

    def get_stepper(self) -> Timeline | None:
        return self.timeline if self._controller.replay else None

    def set_presenting(self, is_presenting: bool) -> None:
        super().set_presenting(is_presenting)
        self._breakpoint_button.setVisible(not is_presenting)

    def load_result(self) -> None:
        controller = self._controller
        if controller.replay is None:
            self.timeline.load(None)
            if isinstance(controller.failure, NoParse):
                self.page.show_no_parse(controller.failure)
            if self.isVisible():
                self._session.selection.select_rule(None)
            return
        position = controller.position
        self.page.load(controller.replay)
        if position.whole_search or position.event:
            self.timeline.path_box.setCurrentIndex(position.whole_search)
            self.timeline.go_to_time(position.event)

    def showEvent(self, event: object) -> None:
        self._on_cursor_moved(self.timeline.position)

    def _on_cursor_moved(self, cursor: Cursor | None) -> None:
        if cursor:
            self._controller.set_step(cursor.whole_search, cursor.time)
            if self.isVisible():
                self._session.selection.select_rule(cursor.scene.rule)


VIEW = ViewSpec(
    "search",
    "Search",
    Workspace.DECODE,
    SearchView,
    ("beam", "why_not", "complexity", "rule", "rule_costs"),
)
