"""What the actions, views and panels of one window share."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from workbench.session.session import Session
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.core.view import View
from workbench.ui.debugger.timeline import Timeline
from workbench.ui.widgets.controls import create_action
from workbench.ui.widgets.stepper import Stepper

type Predicate = Callable[[WindowContext], object]


@dataclass(frozen=True)
class ActionSpec:
    """A command of the menus and the command palette. The toolbar and the views use it by `id`."""

    id: str
    title: str
    menu: MenuGroup
    callback: Callable[[WindowContext], object]
    shortcut: str | QKeySequence.StandardKey = ""
    _: KW_ONLY
    icon: str = ""
    """The name of a Material Design icon."""
    short_title: str = ""
    """The text of a button, if it differs from `title`."""
    tool_tip: str = ""
    is_enabled: Predicate | None = None
    is_checked: Predicate | None = None
    """None for an action that is not checkable."""


class WindowContext(QObject):
    view_requested = Signal(str)
    panel_requested = Signal(str)
    view_changed = Signal()
    """Another view is current, or the current view has another mode."""
    state_changed = Signal()
    """The result of some `Predicate` may have changed."""

    def __init__(self, window: QWidget, session: Session, settings: QSettings) -> None:
        super().__init__(window)
        self.window, self.session, self.settings = window, session, settings
        self.timeline = Timeline()
        """The cursor over the current search."""
        self.actions: dict[str, QAction] = {}
        self.action_specs: dict[str, ActionSpec] = {}
        self.view: View | None = None
        self.stepper: Stepper | None = None
        """The stepper of the current view, which the toolbar drives."""
        self._components: dict[object, Any] = {}
        for signal in (
            *(session.project_state.changed, session.text.state_changed),
            *(session.model_state.changed, session.model_state.edits_changed),
            *(session.corpus.changed, session.corpus.undo_stack.clean_changed),
            *(session.input_state.changed, session.selection.rule_changed),
            *(session.decode_controller.result_changed, session.translation.changed),
            *(session.background_queue.busy_changed, session.decoder_queue.busy_changed),
        ):
            signal.connect(self.update_actions)

    def add_action(self, spec: ActionSpec) -> QAction:
        """Register `spec`, and return its action. The menus are built from the registered specs."""

        def run_callback() -> None:
            spec.callback(self)
            self.update_actions()

        if spec.id in self.actions:
            raise ValueError(f"the action id {spec.id!r} is already registered")
        action = create_action(self.window, spec.title, run_callback, spec.shortcut, spec.icon)
        if spec.tool_tip:
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{spec.tool_tip} ({keys})" if keys else spec.tool_tip)
        action.setIconText(spec.short_title)
        action.setCheckable(spec.is_checked is not None)
        self.actions[spec.id], self.action_specs[spec.id] = action, spec
        return action

    def get_actions(self, *action_ids: str) -> list[QAction]:
        return [self.actions[action_id] for action_id in action_ids]

    def update_actions(self) -> None:
        """Evaluate the `is_enabled` and `is_checked` predicates of every action."""
        for action_id, spec in self.action_specs.items():
            if spec.is_enabled:
                self.actions[action_id].setEnabled(bool(spec.is_enabled(self)))
            if spec.is_checked:
                self.actions[action_id].setChecked(bool(spec.is_checked(self)))
        self.state_changed.emit()

    def get_component[T](self, create_component: Callable[[WindowContext], T]) -> T:
        """Return the window's one result of `create_component`, which is called on first use."""
        if create_component not in self._components:
            self._components[create_component] = create_component(self)
        return self._components[create_component]

    def show_view(self, view_id: str) -> None:
        self.view_requested.emit(view_id)

    def show_panel(self, panel_id: str) -> None:
        self.panel_requested.emit(panel_id)

    def set_current_view(self, view: View) -> None:
        """Make `view` and its stepper current. Only the shell calls this."""
        if self.stepper:
            self.stepper.state_changed.disconnect(self.update_actions)
        self.view, self.stepper = view, view.get_stepper() if view.has_content else None
        if self.stepper:
            self.stepper.state_changed.connect(self.update_actions)
        self.view_changed.emit()
        self.update_actions()


def has_grammar(context: WindowContext) -> bool:
    return context.session.grammar is not None


def has_corpus(context: WindowContext) -> bool:
    return len(context.session.corpus) > 0
