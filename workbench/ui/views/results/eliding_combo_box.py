"""A combo box that does not widen with its items, and elides the current one."""

from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QComboBox, QStyle, QStyleOptionComboBox, QStylePainter

from workbench.ui.widgets.text_formatting import elide_words, format_tool_tip

_TEXT_MARGIN = 4


class ElidingComboBox(QComboBox):
    def __init__(self, min_character_count: int, tool_tip: str) -> None:
        super().__init__(minimumContentsLength=min_character_count)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setToolTip(tool_tip)
        self.currentTextChanged.connect(
            lambda text: self.setToolTip(format_tool_tip(f"{tool_tip}: {text}"))
        )

    def showPopup(self) -> None:
        content_width = self.view().sizeHintForColumn(0) + 2 * self.fontMetrics().height()
        self.view().setMinimumWidth(min(content_width, self.window().width()))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, option = QStylePainter(self), QStyleOptionComboBox()
        self.initStyleOption(option)
        control, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        width = self.style().subControlRect(control, option, field, self).width() - _TEXT_MARGIN
        option.currentText = elide_words(self.fontMetrics(), self.currentText(), width)
        painter.drawComplexControl(control, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
