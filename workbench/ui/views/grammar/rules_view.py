"""Grammar > Rules: the grammar as a table or as text."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.views.grammar.rule_editor import RuleEditor
from workbench.ui.views.grammar.rule_table import RuleTable
from workbench.ui.widgets.tabs import ModeStack


class RulesView(View):
    def __init__(self, context: WindowContext) -> None:
        self.table, self.editor = RuleTable(context), RuleEditor(context)
        self._modes = ModeStack({"Table": self.table, "Text": self.editor})
        super().__init__(self._modes, modes=self._modes)
        context.session.selection.editor_requested.connect(
            lambda: self._modes.setCurrentWidget(self.editor)
        )

    @property
    def is_waiting(self) -> bool:
        return self.table.is_waiting or self.editor.is_waiting

    @property
    def _current_mode(self) -> View:
        return self.editor if self._modes.currentWidget() is self.editor else self.table

    def get_commands(self) -> list[list[QAction]]:
        return self._current_mode.get_commands()

    def get_filter_field(self) -> QLineEdit:
        self._modes.setCurrentWidget(self.table)
        return self.table.filter

    def get_focus_widget(self) -> QWidget | None:
        return self._current_mode.get_focus_widget()


VIEW = ViewSpec(
    "rules", "Rules", Workspace.GRAMMAR, RulesView, ("rule_drawing", "rule", "rule_costs")
)
