"""A grid with a column for each source word and a row for each target word.

Words are horizontal, so a column is as wide as its word.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPen
from PySide6.QtWidgets import QGraphicsItem

from engine.corpus.links import Link
from engine.forest.constituents import Span
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.graphics.pinned_labels import PinnedLabels
from workbench.ui.widgets.theme import get_theme_colors

_EMPTY_SPAN_MARGIN = 3
"""Half the thickness at which a span with no words is drawn."""
_ROW_HEIGHT, _MAX_UNIFORM_WIDTH = 1.3, 2.4
"""In lines of text. Columns have equal widths if no word is wider than the maximum."""
_LABEL_GAP = 6


class AlignmentGrid:
    def __init__(
        self, canvas: Canvas, column_words: Sequence[str], row_words: Sequence[str]
    ) -> None:
        self._scene, colors = canvas.drawing, get_theme_colors()
        line_height = QFontMetricsF(canvas.font()).height()
        self.row_height, self._row_count = _ROW_HEIGHT * line_height, len(row_words)
        column_labels, row_labels = (
            [canvas.add_text(word, colors.foreground) for word in words]
            for words in (column_words, row_words)
        )
        widths = [
            max(label.boundingRect().width() + _LABEL_GAP, self.row_height)
            for label in column_labels
        ]
        if (max_width := max(widths, default=0)) <= _MAX_UNIFORM_WIDTH * line_height:
            widths = [max_width] * len(widths)
        else:
            widths = [width + _LABEL_GAP for width in widths]
        self._column_boundaries = [0.0, *accumulate(widths)]
        width, height = self._column_boundaries[-1], len(row_words) * self.row_height

        pen = QPen(colors.grid_line, 1)
        for left in self._column_boundaries:
            self._scene.addLine(left, 0, left, height, pen)
        for row in range(len(row_words) + 1):
            self._scene.addLine(0, row * self.row_height, width, row * self.row_height, pen)
        for label, (left, right) in zip(
            column_labels, pairwise(self._column_boundaries), strict=True
        ):
            center = QPointF((left + right) / 2, -line_height / 2 - 3)
            label.setPos(center - label.boundingRect().center())
        for row, label in enumerate(row_labels):
            bounds = label.boundingRect()
            top = (row + 0.5) * self.row_height - bounds.height() / 2
            label.setPos(-bounds.width() - _LABEL_GAP, top)
        margin = max((-label.x() for label in row_labels), default=0) + 2
        self.labels = PinnedLabels.attach(
            canvas,
            QRectF(-margin, -line_height - 4, width + margin, line_height + 2),
            QRectF(-margin, 0, margin - 2, height),
        )

    def area(self, column_span: Span, row_span: Span) -> QRectF:
        """Return the scene rectangle of the cells in `column_span` and `row_span`."""
        left, right = (self._column_boundaries[boundary] for boundary in column_span)
        top, bottom = (boundary * self.row_height for boundary in row_span)
        x_margin = _EMPTY_SPAN_MARGIN * (left == right)
        y_margin = _EMPTY_SPAN_MARGIN * (top == bottom)
        rect = QRectF(left, top, right - left, bottom - top)
        return rect.adjusted(-x_margin, -y_margin, x_margin, y_margin)

    def find_cell(self, point: QPointF) -> Link | None:
        """Return the column and row that contain the scene's `point`, if any do."""
        column = bisect_right(self._column_boundaries, point.x()) - 1
        row = int(point.y() // self.row_height)
        is_inside = 0 <= column < len(self._column_boundaries) - 1 and 0 <= row < self._row_count
        return (column, row) if is_inside else None

    def add_link(self, column: int, row: int, color: QColor) -> QGraphicsItem:
        rect = self._get_centered_square(column, row, 0.36)
        return self._scene.addEllipse(rect, QPen(Qt.PenStyle.NoPen), color)

    def add_ring(self, column: int, row: int, color: QColor) -> QGraphicsItem:
        return self._scene.addEllipse(self._get_centered_square(column, row, 0.7), QPen(color, 1.5))

    def _get_centered_square(self, column: int, row: int, size_in_rows: float) -> QRectF:
        rect = QRectF(0, 0, size_in_rows * self.row_height, size_in_rows * self.row_height)
        rect.moveCenter(self.area((column, column + 1), (row, row + 1)).center())
        return rect
