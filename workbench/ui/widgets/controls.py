"""Factories for actions, buttons and fields."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QKeySequence,
)
from PySide6.QtWidgets import (
    QComboBox,
    QSpinBox,
    QToolButton,
    QWidget,
)

from workbench.ui.widgets.theme import create_icon

_ICON_SCALE = 1.1
"""The side of an icon, in lines of text."""


class _ToolButton(QToolButton):
    """A button whose icon grows with the text."""

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.resize_to_font()

    def resize_to_font(self) -> None:
        self.setIconSize(QSize(1, 1) * round(self.fontMetrics().height() * _ICON_SCALE))
        if self.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonIconOnly:
            # Without a fixed size, enabling the button triggers a layout of the whole window.
            self.setFixedSize(self.sizeHint())


def create_combo_box(*choices: str) -> QComboBox:
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.addItems(choices)
    return box


def create_spin_box(minimum: int, maximum: int, minimum_text: str = "") -> QSpinBox:
    """Return a spin box for values from `minimum` to `maximum`, which commits input on Return.

    `minimum_text`, if given, is displayed instead of `minimum`.
    """
    box = QSpinBox(minimum=minimum, maximum=maximum)
    box.setSpecialValueText(minimum_text)
    box.setKeyboardTracking(False)
    return box


def set_value_without_signals(box: QSpinBox, value: int) -> None:
    box.blockSignals(True)
    box.setValue(value)
    box.blockSignals(False)


def create_action(
    parent: QWidget,
    text: str,
    callback: Callable[[], object],
    shortcut: str | QKeySequence.StandardKey = "",
    icon_name: str = "",
) -> QAction:
    new_action = QAction(text, parent)
    new_action.setShortcut(QKeySequence(shortcut))
    new_action.triggered.connect(lambda: callback())
    shortcut_text = new_action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    new_action.setToolTip(
        f"{new_action.iconText()} ({shortcut_text})" if shortcut_text else new_action.iconText()
    )
    if icon_name:
        set_action_icon(new_action, icon_name)
    return new_action


def set_action_icon(target_action: QAction, icon_name: str) -> None:
    """Set the icon of `target_action`, and store `icon_name` to recreate it for a new theme."""
    target_action.setData(icon_name)
    target_action.setIcon(create_icon(icon_name))


def create_tool_button(default_action: QAction, *, with_text: bool = False) -> QToolButton:
    tool_button = _ToolButton()
    tool_button.setDefaultAction(default_action)
    tool_button.setAutoRaise(not with_text)
    tool_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if with_text:
        tool_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    tool_button.resize_to_font()
    return tool_button
