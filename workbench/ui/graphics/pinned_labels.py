"""Keeps a grid's labels at the edges of its view while the grid scrolls.

The labels are copied from the scene onto a widget above the view, so saved figures are unaffected.
"""

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGraphicsItem, QWidget
from shiboken6 import isValid

from workbench.ui.graphics.canvas import Canvas
from workbench.ui.widgets.theme import get_theme_colors

_SCROLL_MARGIN = 12


class PinnedLabels(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas, self._column_band, self._row_band = canvas, QRectF(), QRectF()
        self._sentinel: QGraphicsItem | None = None
        """An item that is deleted when the canvas clears its scene."""
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setGeometry(canvas.viewport().geometry())
        canvas.viewport().installEventFilter(self)
        canvas.minimap.corner = Qt.Corner.BottomRightCorner
        self.stackUnder(canvas.minimap)

    @classmethod
    def attach(cls, canvas: Canvas, column_band: QRectF, row_band: QRectF) -> PinnedLabels:
        """Pin the scene rectangles `column_band` and `row_band` until `canvas` is redrawn."""
        labels = canvas.findChild(cls) or cls(canvas)
        labels._column_band, labels._row_band = column_band, row_band
        labels._sentinel = canvas.drawing.addRect(column_band, QPen(Qt.PenStyle.NoPen))
        labels.show()
        return labels

    def covers(self, position: QPointF) -> bool:
        """Return whether pinned labels hide the viewport's `position`."""
        return any(target.contains(position) for _, target in self.compute_pinned_bands())

    def can_show(self, rect: QRectF) -> bool:
        """Return whether the scene rectangle `rect` fits into the view beside the labels."""
        size = self._canvas.transform().mapRect(self._add_bands(rect)).size()
        return size.width() <= self.width() and size.height() <= self.height()

    def scroll_into_view(self, rect: QRectF) -> None:
        """Show `rect` beside the labels or, if it is too large, its top left part."""
        rect, scale = self._add_bands(rect), self._canvas.transform().m11()
        rect.setSize(rect.size().boundedTo(self.size().toSizeF() / scale))
        self._canvas.scroll_into_view(rect)

    def compute_pinned_bands(self) -> list[tuple[QRectF, QRectF]]:
        """Return the scene and viewport rectangles of each band that has scrolled out of view."""
        if not self._sentinel or not isValid(self._sentinel):
            return []
        bands, transform = [], self._canvas.viewportTransform()
        if (rows := transform.mapRect(self._row_band)).left() < -1:
            rows.moveLeft(0)
            bands.append((self._row_band, rows))
        columns = transform.mapRect(self._column_band)
        if (top := min(max(columns.top(), 0), self.height() - columns.height())) != columns.top():
            columns.moveTop(top)
            bands.append((self._column_band, columns))
        return bands

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._canvas.viewport().geometry())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colors = QPainter(self), get_theme_colors()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for source, target in (bands := self.compute_pinned_bands()):
            if (visible := target.intersected(event.rect())).isEmpty():
                continue
            scale = source.width() / target.width()
            origin = source.topLeft() + (visible.topLeft() - target.topLeft()) * scale
            painter.fillRect(visible, colors.background)
            self._canvas.drawing.render(painter, visible, QRectF(origin, visible.size() * scale))
            painter.setPen(colors.grid_line)
            painter.drawRect(target)
        if len(bands) == 2:
            painter.fillRect(bands[0][1].intersected(bands[1][1]), colors.background)

    def _add_bands(self, rect: QRectF) -> QRectF:
        margin, left, top = _SCROLL_MARGIN, self._row_band.width(), self._column_band.height()
        return rect.adjusted(-left - margin, -top - margin, margin, margin)
