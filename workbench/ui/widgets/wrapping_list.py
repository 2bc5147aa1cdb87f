"""A list whose items wrap, for rules and sentences that a narrow table would cut."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QListWidget,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from workbench.ui.widgets.text_formatting import force_left_to_right
from workbench.ui.widgets.theme import get_theme_colors

_LAYOUT_BATCH_SIZE = 25
_PADDING = 4
_WRAP_FLAGS = Qt.TextFlag.TextWordWrap.value

type _Index = QModelIndex | QPersistentModelIndex


class _WrappingDelegate(QStyledItemDelegate):
    """Qt's delegate elides wrapped text when a scroll bar narrows the view."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, self._measure_text(index.data()).height() + 2 * _PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        palette, colors = self._view.palette(), get_theme_colors()
        text_colors = colors.foreground, colors.muted
        if index.row() == self._view.currentRow():
            painter.fillRect(option.rect, palette.highlight())
            text_colors = (palette.highlightedText().color(),) * 2
        top = option.rect.top() + _PADDING
        for text, color in zip(index.data().rsplit("\n", 1), text_colors, strict=False):
            rect = self._measure_text(text).translated(_PADDING, top)
            painter.setPen(color)
            painter.drawText(rect, _WRAP_FLAGS, text)
            top += rect.height()

    def _measure_text(self, text: str) -> QRect:
        width = self._view.viewport().width() - 2 * _PADDING
        height = self._view.fontMetrics().boundingRect(0, 0, width, 0, _WRAP_FLAGS, text).height()
        return QRect(0, 0, width, height)


class WrappingList(QListWidget):
    row_selected = Signal(int)
    opened = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.setItemDelegate(_WrappingDelegate(self))
        self.setAlternatingRowColors(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(_LAYOUT_BATCH_SIZE)
        self.currentRowChanged.connect(self._on_current_row_changed)
        self.activated.connect(lambda index: self.opened.emit(index.row()))

    def show_items(self, items: Iterable[Sequence[str]]) -> None:
        """Show `items`, each of which is a sequence of paragraphs. The last one is muted."""
        self.setCurrentRow(-1)
        self.clear()
        self.addItems(["\n".join(map(force_left_to_right, paragraphs)) for paragraphs in items])

    def _on_current_row_changed(self, row_index: int) -> None:
        if row_index >= 0:
            self.row_selected.emit(row_index)
