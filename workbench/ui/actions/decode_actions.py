"""The actions that choose the input to decode, and correct its tree."""

from workbench.ui.core.context import ActionSpec, WindowContext, has_grammar
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.dialogs.tree_dialog import TreeDialog
from workbench.ui.widgets.prompts import open_dialog


def _correct_tree(context: WindowContext) -> None:
    session, controller = context.session, context.session.decode_controller
    if controller.result and controller.result.tree and session.grammar is not None:
        dialog = TreeDialog(context.window, controller.result.tree, session.grammar.names)
        dialog.revert_button.setVisible(controller.corrected_tree is not None)
        dialog.revert_button.clicked.connect(lambda: controller.correct_tree(None))
        open_dialog(dialog, lambda: controller.correct_tree(dialog.tree))


def _ask_why_not(context: WindowContext) -> None:
    context.show_view("search")
    context.show_panel("why_not")


def _create_move_spec(action_id: str, title: str, shortcut: str, offset: int) -> ActionSpec:
    """Return the spec of an action that selects the input `offset` entries from the current one."""

    def get_index(context: WindowContext) -> int:
        index = context.session.decode_controller.input_index
        return (-1 if index is None else index) + offset

    return ActionSpec(
        action_id,
        title,
        MenuGroup.INPUT,
        lambda context: context.session.selection.request_input(get_index(context)),
        shortcut,
        is_enabled=lambda context: 0 <= get_index(context) < len(context.session.inputs),
    )


ACTIONS = (
    ActionSpec(
        "decode.why_not",
        "Ask Wh&y Not",
        MenuGroup.DECODE,
        _ask_why_not,
        "Ctrl+Y",
        is_enabled=has_grammar,
    ),
    _create_move_spec("decode.next_input", "&Next Input", "Ctrl+Down", 1),
    _create_move_spec("decode.previous_input", "&Previous Input", "Ctrl+Up", -1),
    ActionSpec(
        "decode.correct_tree",
        "&Correct the Tree…",
        MenuGroup.INPUT,
        _correct_tree,
        "Shift+F2",
        icon="file-tree",
        is_enabled=lambda context: (
            (result := context.session.decode_controller.result) and result.tree
        ),
    ),
)
