"""Decode > Forest: the hyperedges at each node of the current input's forest."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.session.undo import UndoStack
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.views.decode.decode_view import DecodeView
from workbench.ui.views.decode.forest_editor import ForestEditor


class ForestView(DecodeView):
    def __init__(self, context: WindowContext) -> None:
        self.editor = ForestEditor(context.session, *context.get_actions("edit.undo", "edit.redo"))
        super().__init__(context, self.editor, self.editor.modes)

    def get_commands(self) -> list[list[QAction]]:
        return [[self.editor.up_action], [self.editor.apply_action, self.editor.restart_action]]

    def get_focus_widget(self) -> QWidget:
        return self.editor.graph

    def get_undo_stack(self) -> UndoStack:
        return self.editor.undo_stack

    def load_result(self) -> None:
        if self._controller.result:
            self.editor.load_source(self._controller.source)


VIEW = ViewSpec("forest", "Forest", Workspace.DECODE, ForestView, ("rule_drawing", "rule"))
