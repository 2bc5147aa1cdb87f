"""The geometry of the CKY triangle at one size."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QFont, QFontMetrics

from workbench.ui.graphics.painted_view import MAX_FONT_SCALE
from workbench.ui.widgets.theme import derive_font

_MAX_CELL_SIZE_IN_LINES = QSizeF(6, 2.4)
_WORD_PADDING = 2
_CALLOUT_OFFSETS = sorted(
    ((column / 4, row / 2) for column in range(-12, 13) for row in range(-8, 9)),
    key=lambda offset: 4 * offset[0] ** 2 + offset[1] ** 2,
)
"""The displacements to try, in callout sizes, nearest first."""


def compute_min_cell_size(texts: Sequence[str], metrics: QFontMetrics) -> QSizeF:
    """Return the size of a cell that holds any one of `texts`."""
    width = max(map(metrics.horizontalAdvance, [*texts, "000"]))
    return QSizeF(width + _WORD_PADDING, metrics.height())


class ChartLayout:
    """The whole triangle always fits in `rect`. Its text may grow with it, but never shrinks.

    `min_span_length` is 0 if there is a row for empty spans, and otherwise 1.
    """

    def __init__(
        self, words: Sequence[str], min_span_length: int, rect: QRectF, font: QFont
    ) -> None:
        self.rect, self._min_span_length = rect, min_span_length
        self.row_count = row_count = len(words) + 1 - min_span_length or 1
        min_cell = compute_min_cell_size(words, QFontMetrics(font))
        # The first and the last index extend beyond the words.
        index_width = QFontMetrics(font).horizontalAdvance(str(len(words)))
        scale = rect.width() / (min_cell.width() * row_count + index_width)
        is_wide_enough = scale >= 1
        self.has_words = is_wide_enough and (any(words) or not words)
        """Whether each word fits under its cell. The words of a lattice's chart are blank."""
        scale = min(scale, rect.height() / (min_cell.height() * (row_count + 2))) / 1.25
        scale = min(max(scale, 1), MAX_FONT_SCALE)
        self.font = derive_font(font, scale=scale)
        self.line_height = line_height = QFontMetrics(self.font).height()
        axis_height = line_height * (1 + self.has_words) + 2
        max_cell = _MAX_CELL_SIZE_IN_LINES * line_height
        self.cell_width = min(
            (rect.width() - index_width * scale) / row_count,
            max(max_cell.width(), min_cell.width() * scale * 1.1),
        )
        self.cell_height = min((rect.height() - axis_height) / row_count, max_cell.height())
        self.has_labels = is_wide_enough and self.cell_height >= 0.9 * line_height
        """Whether every cell is large enough for a label."""
        self._left = rect.center().x() - self.cell_width * len(words) / 2
        self.bottom = rect.center().y() + (row_count * self.cell_height - axis_height) / 2
        index_spacing = (index_width * scale + line_height / 2) / max(self.cell_width, 0.01)
        self.index_stride = next((n for n in (1, 2, 5, 10, 20, 50) if n >= index_spacing), 100)

    def get_x(self, position: float) -> float:
        return self._left + self.cell_width * position

    def get_cell_rect(self, start: int, end: int) -> QRectF:
        top = self.bottom - self.cell_height * (end - start + 1 - self._min_span_length)
        left = self.get_x((start + end) / 2) - self.cell_width / 2
        return QRectF(left, top, self.cell_width, self.cell_height)

    def lay_out_callouts(
        self, centers: Sequence[QPointF], sizes: Sequence[QSizeF], has_head: bool
    ) -> list[QRectF]:
        """Return disjoint rectangles of `sizes` near their `centers`.

        If `has_head`, the first is kept above the others.
        """
        bounds, placed = (
            self.rect.adjusted(0, 0, 0, self.bottom - self.rect.bottom()),
            list[QRectF](),
        )

        def move_inside(center: QPointF, size: QSizeF, offset: tuple[float, float]) -> QRectF:
            left = center.x() + size.width() * (offset[0] - 0.5)
            top = center.y() + size.height() * (offset[1] - 0.5)
            left = max(min(left, bounds.right() - size.width()), bounds.left())
            top = max(min(top, bounds.bottom() - size.height()), bounds.top())
            return QRectF(QPointF(left, top), size)

        def is_free(rect: QRectF) -> bool:
            return not any(rect.intersects(other.adjusted(-3, -6, 3, 6)) for other in placed)

        def add_callout(center: QPointF, size: QSizeF) -> None:
            candidates = (move_inside(center, size, offset) for offset in _CALLOUT_OFFSETS)
            placed.append(next(filter(is_free, candidates), move_inside(center, size, (0, 0))))

        for center, size in zip(centers[has_head:], sizes[has_head:], strict=True):
            add_callout(center, size)
        if has_head:
            y = min([centers[0].y(), *(rect.top() - sizes[0].height() for rect in placed)])
            add_callout(QPointF(centers[0].x(), y), sizes[0])
            placed.insert(0, placed.pop())
        return placed
