"""The Undo and Redo actions, which apply to one undo stack at a time."""

from functools import partial

from workbench.session.undo import UndoStack
from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup


class UndoRouter:
    """Selects the current view's undo stack, or else the stack that was used most recently."""

    def __init__(self, context: WindowContext) -> None:
        self._context, session = context, context.session
        self.stack = self._model_stack = session.edits.undo_stack
        self._connected_stacks: set[UndoStack] = set()
        for stack in session.edits.undo_stack, session.transforms.undo_stack:
            stack.pushed.connect(partial(self._use_model_stack, stack))
        for stack in (
            session.edits.undo_stack,
            session.transforms.undo_stack,
            session.corpus.undo_stack,
        ):
            self._connect_stack(stack)
        context.view_changed.connect(self._use_view_stack)

    def _use_model_stack(self, stack: UndoStack) -> None:
        self._model_stack = stack

    def _use_view_stack(self) -> None:
        view_stack = self._context.view and self._context.view.get_undo_stack()
        self._connect_stack(stack := view_stack or self._model_stack)
        self._activate_stack(stack)

    def _connect_stack(self, stack: UndoStack) -> None:
        if stack not in self._connected_stacks:
            self._connected_stacks.add(stack)
            stack.pushed.connect(partial(self._activate_stack, stack))
            stack.changed.connect(self._update_actions)

    def _activate_stack(self, stack: UndoStack) -> None:
        self.stack = stack
        self._update_actions()

    def _update_actions(self) -> None:
        for action_id, command in (
            ("edit.undo", self.stack.undo_command),
            ("edit.redo", self.stack.redo_command),
        ):
            action = self._context.actions[action_id]
            action.setEnabled(command is not None)
            # A single ampersand would mark a mnemonic.
            command_text = command.text.replace("&", "&&") if command else ""
            action.setText(f"{action.iconText()} {command_text}".strip())


ACTIONS = (
    ActionSpec(
        "edit.undo",
        "Undo",
        MenuGroup.UNDO,
        lambda context: context.get_component(UndoRouter).stack.undo(),
        "Ctrl+Z",
        icon="undo",
        short_title="Undo",
    ),
    ActionSpec(
        "edit.redo",
        "Redo",
        MenuGroup.UNDO,
        lambda context: context.get_component(UndoRouter).stack.redo(),
        "Ctrl+Shift+Z",
        icon="redo",
        short_title="Redo",
    ),
)
