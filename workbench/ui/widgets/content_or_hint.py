"""A widget that shows a hint while it has no content."""

from collections.abc import Collection

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QAction,
)
from PySide6.QtWidgets import (
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from workbench.ui.widgets.controls import create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row


class ContentOrHint(QStackedWidget):
    """Shows its content or, while there is none, a hint and buttons for what to do next."""

    def __init__(self, content: QWidget, *actions: QAction) -> None:
        super().__init__()
        self.hint = create_label(wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint_buttons = {
            hint_action: create_tool_button(hint_action, with_text=True) for hint_action in actions
        }
        buttons = create_row(None, *self.hint_buttons.values(), None)
        hint_page = create_panel(create_column(None, self.hint, buttons, None), margin=12)
        hint_page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.addWidget(hint_page)
        self.addWidget(content)

    def show_hint(self, text: str, *, with_actions: bool | Collection[QAction] = True) -> None:
        """Show `text`, with all of the actions, none, or those that `with_actions` lists."""
        self.hint.setText(text)
        for hint_action, button in self.hint_buttons.items():
            button.setVisible(
                with_actions if isinstance(with_actions, bool) else hint_action in with_actions
            )
        self.setCurrentIndex(0)

    def show_content(self) -> None:
        self.setCurrentIndex(1)
