"""Labels that never widen the window."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import (
    QHelpEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QLabel,
    QSizePolicy,
    QToolTip,
    QWidget,
)

from workbench.ui.widgets.text_formatting import (
    _ELLIPSIS,
    elide_words,
    force_left_to_right,
    format_tool_tip,
)


class _Label(QLabel):
    """A plain line that does not fit is elided between words, and shown whole in a tool tip."""

    def setText(self, text: str) -> None:
        super().setText(force_left_to_right(text))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip() and self._is_elided():
            QToolTip.showText(event.globalPos(), format_tool_tip(self.text()), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._is_elided():
            text = elide_words(self.fontMetrics(), self.text(), self.width())
            QPainter(self).drawText(self.rect(), self.alignment(), text)
        else:
            super().paintEvent(event)

    def _is_elided(self) -> bool:
        return (
            not self.wordWrap()
            and self.textFormat() == Qt.TextFormat.PlainText
            and self.fontMetrics().horizontalAdvance(self.text()) > self.width()
        )


def create_label(text: str = "", *, wrap: bool = False, markup: bool = False) -> QLabel:
    """Return a selectable label that shows `text` and never widens the window."""
    label = _Label(text)
    label.setTextFormat(Qt.TextFormat.RichText if markup else Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    label.setWordWrap(wrap)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


class FixedHeightLabel(QWidget):
    """Holds a label at a fixed height of `line_count` lines.

    Otherwise each change of the label's text triggers a layout and repaint of the whole window.
    If the text needs more lines, an ellipsis follows it and a tool tip shows all of it.
    """

    def __init__(self, label: QLabel, line_count: int = 1) -> None:
        super().__init__()
        self._label, self._line_count = label, line_count
        self._widest_text = ""
        label.setParent(self)
        # Selectable text is laid out as a document, which is several times slower.
        selectable = Qt.TextInteractionFlag.TextSelectableByMouse
        label.setTextInteractionFlags(label.textInteractionFlags() & ~selectable)
        self._marks_overflow = label.wordWrap() or label.textFormat() == Qt.TextFormat.RichText
        if self._marks_overflow:
            label.setWordWrap(True)
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    @property
    def is_overflowing(self) -> bool:
        if not self._marks_overflow:
            return False
        excess_height = self._label.heightForWidth(self._label.width()) - self.height()
        return excess_height > self.fontMetrics().height() // 2

    def reserve_width(self, text: str) -> None:
        self._widest_text = text
        self.updateGeometry()

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(
            metrics.horizontalAdvance(self._widest_text),
            (metrics.lineSpacing() + 1) * self._line_count + 2,
        )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.is_overflowing:
            text, is_markup = self._label.text(), self._label.textFormat() == Qt.TextFormat.RichText
            tool_tip = f"<qt>{text}</qt>" if is_markup else format_tool_tip(text)
            QToolTip.showText(event.globalPos(), tool_tip, self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.is_overflowing:
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            QPainter(self).drawText(self.rect(), corner, _ELLIPSIS)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # The margin lies inside the label, so that a new text also repaints the ellipsis.
        margin = self.fontMetrics().horizontalAdvance(_ELLIPSIS) * self._marks_overflow
        self._label.setContentsMargins(0, 0, margin, 0)
        self._label.resize(event.size())
