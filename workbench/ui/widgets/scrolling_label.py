"""Rich text that is as high as its content, and scrolls beyond a maximum number of lines."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QTextBrowser

from workbench.ui.widgets.text_formatting import force_left_to_right


class ScrollingLabel(QTextBrowser):
    def __init__(self, max_line_count: int) -> None:
        super().__init__(openLinks=False)
        self._min_line_count, self._max_line_count = 1, max_line_count
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.viewport().setAutoFillBackground(False)
        self.document().setDocumentMargin(1)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def set_markup(self, markup: str) -> None:
        self.setHtml(force_left_to_right(markup))

    def set_line_range(self, min_line_count: int, max_line_count: int) -> None:
        self._min_line_count, self._max_line_count = min_line_count, max_line_count
        self.updateGeometry()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.verticalScrollBar().setValue(0)  # The new layout would keep part of a line's offset.

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def sizeHint(self) -> QSize:
        height, lines = self.document().size().height(), self.document().firstBlock().layout()
        if lines.lineCount() > self._max_line_count:
            height = lines.lineAt(self._max_line_count).y() + self.document().documentMargin()
        min_height = self._min_line_count * self.fontMetrics().lineSpacing() + 2
        return QSize(0, round(max(height, min_height)))
