"""A small overview of a drawing that does not fit its view. A click or a drag pans the view."""

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSizeF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QGraphicsView, QWidget

from workbench.ui.widgets.theme import get_theme_colors, make_translucent

_MAX_SIZE_IN_LINES = QSizeF(6.5, 3)
_MIN_SIDE, _MARGIN = 18, 4
_RENDER_DELAY_MS = 120
"""Rendering the whole scene would slow down each step, so it waits for a pause."""


class Minimap(QWidget):
    def __init__(self, view: QGraphicsView) -> None:
        super().__init__(view)
        self._view, self._thumbnail = view, QPixmap()
        self.corner = Qt.Corner.TopRightCorner
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Drag to pan. Double-click the drawing to see all of it.")
        self._render_timer = QTimer(self, singleShot=True, interval=_RENDER_DELAY_MS)
        self._render_timer.timeout.connect(self._render_thumbnail)
        for scroll_bar in view.horizontalScrollBar(), view.verticalScrollBar():
            scroll_bar.valueChanged.connect(lambda: self.update())
        self.hide()

    def refresh(self) -> None:
        """Show or hide the minimap for the view's current scene and scale, and render it again."""
        view = self._view
        scroll_bars = view.horizontalScrollBar(), view.verticalScrollBar()
        self.setVisible(any(bar.maximum() - bar.minimum() > 2 * _MARGIN for bar in scroll_bars))
        if self.isHidden():
            return
        max_size = (_MAX_SIZE_IN_LINES * self.fontMetrics().height()).boundedTo(view.size() / 4)
        size = view.sceneRect().size().scaled(max_size, Qt.AspectRatioMode.KeepAspectRatio)
        self.resize(size.expandedTo(QSizeF(_MIN_SIDE, _MIN_SIDE)).toSize())
        self.move(self._get_position(self.corner))
        self._render_timer.start()

    def avoid_rect(self, rect: QRect) -> None:
        """Move to the corner that hides the least of `rect`, and then the fewest items."""

        def compute_cost(corner: Qt.Corner) -> tuple[int, int]:
            area = QRect(self._get_position(corner), self.size())
            overlap = area.intersected(rect)
            return overlap.width() * overlap.height(), len(self._view.items(area))

        if not self.isHidden():
            self.move(self._get_position(min([self.corner, *Qt.Corner], key=compute_cost)))

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colors = QPainter(self), get_theme_colors()
        painter.fillRect(self.rect(), colors.background)
        painter.drawPixmap(self.rect(), self._thumbnail)
        painter.setPen(colors.muted)
        painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
        visible_rect = self._view.mapToScene(self._view.viewport().rect()).boundingRect()
        painter.setPen(QPen(colors.blue, 1.5))
        painter.setBrush(make_translucent(colors.blue, 0.15))
        frame = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        painter.drawRect(self._get_transform().mapRect(visible_rect).intersected(frame))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._view.centerOn(self._get_transform().inverted()[0].map(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Keep the event from the view, which would take it for a click on the drawing."""

    def _get_position(self, corner: Qt.Corner) -> QPoint:
        is_left = corner in (Qt.Corner.TopLeftCorner, Qt.Corner.BottomLeftCorner)
        is_top = corner in (Qt.Corner.TopLeftCorner, Qt.Corner.TopRightCorner)
        free_size = self._view.viewport().size() - self.size()
        return QPoint(
            _MARGIN if is_left else free_size.width() - _MARGIN,
            _MARGIN if is_top else free_size.height() - _MARGIN,
        )

    def _get_transform(self) -> QTransform:
        """Return the transform from the scene's coordinates to the minimap's."""
        rect = self._view.sceneRect()
        scale = QTransform.fromScale(self.width() / rect.width(), self.height() / rect.height())
        return scale.translate(-rect.left(), -rect.top())

    def _render_thumbnail(self) -> None:
        if not self.isVisible():
            return
        self._thumbnail = QPixmap(self.size() * 2)
        self._thumbnail.fill(get_theme_colors().background)
        with QPainter(self._thumbnail) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._view.scene().render(
                painter,
                QRectF(QPointF(), self._thumbnail.size()),
                self._view.sceneRect(),
                Qt.AspectRatioMode.IgnoreAspectRatio,
            )
        self.update()
