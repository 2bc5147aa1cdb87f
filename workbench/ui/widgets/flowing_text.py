"""Rich text for a scrolling column: it wraps to any width, and is as tall as its content."""

import math

from PySide6.QtCore import QSize, QSizeF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QTextBrowser


class FlowingText(QTextBrowser):
    """Unlike a label, it breaks a word that is wider than the column instead of clipping it."""

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(1)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)

    def show_html(self, text: str) -> None:
        """Show `text`, or hide this widget if it is empty."""
        self.setHtml(text)
        self.setVisible(bool(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # The enclosing column scrolls.

    def _fit_height(self, document_size: QSizeF) -> None:
        self.setFixedHeight(math.ceil(document_size.height()))
