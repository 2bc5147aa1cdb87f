"""Adds a view, a panel and an action by following docs/architecture.md."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMenu

from support.window_user import CONTROL
from workbench.ui.core.context import ActionSpec, has_grammar
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.core.specs import PanelSpec, ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.shell import registries
from workbench.ui.widgets.controls import create_action
from workbench.ui.widgets.stepper import Stepper


class CounterView(View):
    def __init__(self, context):
        self.stepper = Stepper()
        super().__init__(self.stepper)
        self.stepper.set_step_range(3, 0)
        self.skip = create_action(self, "Skip Ahead", lambda: self.stepper.go_to(3), "Ctrl+Return")

    def get_stepper(self):
        return self.stepper

    def get_commands(self):
        return [[self.skip]]


def report_rule_count(context):
    context.session.report_diagnostics([f"counted {len(context.session.grammar)} rules"])


@pytest.fixture
def extensions(monkeypatch):
    additions = {
        "VIEWS": ViewSpec("counter", "Counter", Workspace.DATA, CounterView, ("hello",)),
        "PANELS": PanelSpec("hello", "Hello", "lower", lambda context: QLabel("hello")),
        "ACTIONS": ActionSpec(
            "model.count",
            "Count the Rules",
            MenuGroup.MODEL,
            report_rule_count,
            "Ctrl+Shift+9",
            is_enabled=has_grammar,
        ),
    }
    for name, spec in additions.items():
        monkeypatch.setattr(registries, name, [*getattr(registries, name), spec])


def list_menu_actions(window):
    return {action for menu in window.menuBar().findChildren(QMenu) for action in menu.actions()}


def test_a_registered_view_has_a_tab_a_panel_commands_and_step_buttons(extensions, user):
    view = user.show_view("counter")
    assert view.isVisible() and user.panels["hello"].isVisible()
    user.click(user.window.toolbar.buttons["step.forward"])
    assert (view.stepper.step, user.timeline.step) == (1, 0)
    user.press(Qt.Key.Key_Return, CONTROL)
    assert view.stepper.step == 3 and view.skip in list_menu_actions(user.window)
    user.show_view("search")
    assert not user.panels["hello"].isVisible() and view.skip not in list_menu_actions(user.window)


def test_a_registered_action_has_a_menu_entry_a_shortcut_and_a_palette_entry(extensions, user):
    action, messages = user.actions["model.count"], []
    user.session.diagnostics_reported.connect(messages.extend)
    assert action in list_menu_actions(user.window)
    user.press(Qt.Key.Key_9, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    user.trigger("palette.open")
    user.qtbot.keyClicks(user.window.command_palette.query, "count rules\r")
    assert messages == ["counted 5 rules"] * 2
    user.trigger("file.new_grammar")
    assert not action.isEnabled()


def test_every_action_is_in_a_menu_and_no_shortcut_is_ambiguous(user):
    assert set(user.actions.values()) <= list_menu_actions(user.window)
    # These two share Escape, and are never enabled together.
    shared_key_action = user.actions["presentation.leave"]
    for view_id, spec in user.views.specs.items():
        assert set(spec.panel_ids) <= user.panels.keys()
        user.context.show_view(view_id)
        modes = user.views[view_id].modes
        for mode_index in range(modes.count() if modes else 1):
            if modes:
                modes.setCurrentIndex(mode_index)
            actions = list_menu_actions(user.window) - {shared_key_action}
            keys = [key.toString() for action in actions for key in action.shortcuts()]
            assert len(keys) == len(set(keys)) > 40, view_id
    with pytest.raises(ValueError, match=r"'file\.save' is already registered"):
        user.context.add_action(user.context.action_specs["file.save"])
