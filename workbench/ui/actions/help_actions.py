"""The actions that open the manual, the notation's reference card and the About box."""

from importlib.metadata import version

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMessageBox

from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.dialogs.manual_window import ManualWindow
from workbench.ui.dialogs.notation_help import show_notation


def create_manual_window(context: WindowContext) -> ManualWindow:
    return ManualWindow(context.window)


def _show_about_box(context: WindowContext) -> None:
    name = f"<b>Espalier {version('espalier-workbench')}</b>"
    text = "A workbench for synchronous grammars and syntax-based translation."
    QMessageBox.about(context.window, "About Espalier", f"{name}<p>{text}")


ACTIONS = (
    ActionSpec(
        "help.manual",
        "&Manual",
        MenuGroup.HELP,
        lambda context: context.get_component(create_manual_window).bring_to_front(),
        QKeySequence.StandardKey.HelpContents,
        icon="book-open-variant",
    ),
    ActionSpec(
        "help.notation",
        "&Notation",
        MenuGroup.HELP,
        lambda context: show_notation(context.window),
        "Shift+F1",
    ),
    ActionSpec("help.about", "&About Espalier", MenuGroup.ABOUT, _show_about_box),
)
