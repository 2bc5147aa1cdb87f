"""The views of all workspaces, under the tabs of the current workspace."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QStackedWidget,
    QWidget,
)

from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.tabs import TabBar

_DEFAULT_FILTER_VIEW_ID = "rules"


class ViewStack(QWidget):
    def __init__(self, context: WindowContext, specs: Sequence[ViewSpec]) -> None:
        super().__init__()
        self._context, self.specs = context, {spec.id: spec for spec in specs}
        self.current_spec = specs[0]
        self._views = {spec.id: spec.create_view(context) for spec in specs}
        self._stack, self.tab_bars = QStackedWidget(), dict[Workspace, TabBar]()
        # No view may widen the window, least of all a hidden one.
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        header = create_row()
        for workspace in Workspace:
            self.tab_bars[workspace] = tab_bar = TabBar(
                *(spec.title for spec in self._list_specs(workspace))
            )
            tab_bar.currentChanged.connect(partial(self._on_tab_selected, workspace))
            header.addWidget(tab_bar)
        header.addStretch(1)
        for view in self._views.values():
            self._stack.addWidget(view)
            view.state_changed.connect(partial(self._on_view_state_changed, view))
            if view.modes:
                header.addWidget(view.modes.switch)
        self.header = create_panel(header, margin=0)
        header.setContentsMargins(4, 0, 6, 0)
        layout = create_column(self.header, self._stack, stretch=self._stack)
        layout.setSpacing(0)
        create_panel(layout, self, margin=0)
        context.view_requested.connect(self._show_view)
        self._add_actions()

    def __getitem__(self, view_id: str) -> View:
        return self._views[view_id]

    @property
    def current_view(self) -> View:
        return self._views[self.current_spec.id]

    @property
    def is_waiting(self) -> bool:
        return any(view.is_waiting for view in self._views.values())

    def show_workspace(self, workspace: Workspace) -> None:
        """Show the view of `workspace` that was shown last."""
        self._on_tab_selected(workspace, self.tab_bars[workspace].currentIndex())

    def _list_specs(self, workspace: Workspace) -> list[ViewSpec]:
        return [spec for spec in self.specs.values() if spec.workspace is workspace]

    def _add_actions(self) -> None:
        add_action = self._context.add_action
        for view_id, spec in self.specs.items():
            if len(self._list_specs(spec.workspace)) > 1:
                title = f"{spec.workspace.title} › {spec.title}"
                show_view = partial(WindowContext.show_view, view_id=view_id)
                add_action(ActionSpec(f"view.{view_id}", title, MenuGroup.VIEWS, show_view))
        for action_spec in (
            ActionSpec(
                "navigate.next_page",
                "Next Pa&ge",
                MenuGroup.NAVIGATION,
                lambda _: self.tab_bars[self.current_spec.workspace].select_next_tab(),
                "Ctrl+D",
            ),
            ActionSpec(
                "navigate.next_mode",
                "Next &Mode of the Page",
                MenuGroup.NAVIGATION,
                lambda _: self._select_next_mode(),
                "Ctrl+M",
                is_enabled=lambda _: self.current_view.modes,
            ),
            ActionSpec(
                "navigate.find",
                "&Find or Filter",
                MenuGroup.FIND,
                lambda _: self._focus_filter_field(),
                QKeySequence.StandardKey.Find,
            ),
        ):
            add_action(action_spec)

    def _on_tab_selected(self, workspace: Workspace, tab_index: int) -> None:
        self._context.show_view(self._list_specs(workspace)[tab_index].id)

    def _show_view(self, view_id: str) -> None:
        self.current_spec = spec = self.specs[view_id]
        tab_bar = self.tab_bars[spec.workspace]
        tab_bar.blockSignals(True)
        tab_bar.setCurrentIndex(self._list_specs(spec.workspace).index(spec))
        tab_bar.blockSignals(False)
        for other_bar in self.tab_bars.values():
            other_bar.setVisible(other_bar is tab_bar and tab_bar.count() > 1)
        self._stack.setCurrentWidget(self.current_view)
        self._on_view_state_changed(self.current_view)
        self._focus_current_view()

    def _on_view_state_changed(self, changed_view: View) -> None:
        if changed_view is not self.current_view:
            return
        for view in self._views.values():
            if view.modes:
                view.modes.switch.setVisible(view is changed_view and view.has_content)
        self._context.set_current_view(changed_view)
        if not self._is_user_editing():
            self._focus_current_view()

    def _is_user_editing(self) -> bool:
        """Return whether a field or slider outside the views has the focus, as in the sidebar."""
        focused = self.window().focusWidget()
        is_editor = isinstance(focused, QAbstractSpinBox | QLineEdit | QSlider)
        return is_editor and focused.isVisible() and not self.isAncestorOf(focused)

    def _focus_current_view(self) -> None:
        if (widget := self.current_view.get_focus_widget()) and widget.isVisible():
            widget.setFocus()

    def _select_next_mode(self) -> None:
        if modes := self.current_view.modes:
            modes.switch.select_next_tab()

    def _focus_filter_field(self) -> None:
        if not (self.current_view.has_content and self.current_view.get_filter_field()):
            self._context.show_view(_DEFAULT_FILTER_VIEW_ID)
        if field := self.current_view.get_filter_field():
            field.setFocus()
            field.selectAll()
