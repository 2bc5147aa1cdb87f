"""A graphics view that scales its scene to fit, and supports panning and zooming."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QMouseEvent,
    QPainter,
    QResizeEvent,
    QShowEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsScene, QGraphicsSimpleTextItem, QGraphicsView

from workbench.ui.graphics.figure_export import Figure, add_save_actions
from workbench.ui.graphics.minimap import Minimap
from workbench.ui.widgets.theme import get_theme_colors

MARGIN = 10
_CLICK_TOLERANCE = 4


def get_padded_bounds(scene: QGraphicsScene) -> QRectF:
    return scene.itemsBoundingRect().adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN)


def create_scene_figure(scene: QGraphicsScene, bounds: QRectF) -> Figure:
    """Return a figure of the part of `scene` within `bounds`."""
    scene_rect = bounds.toAlignedRect()
    page_rect = QRectF(QPointF(), scene_rect.size())
    scene.setSceneRect(bounds)

    def paint(painter: QPainter) -> None:
        painter.fillRect(page_rect, get_theme_colors().background)
        scene.render(painter, page_rect, scene_rect)

    return Figure(scene_rect.size(), paint, scene)


class Canvas(QGraphicsView):
    """Ctrl+wheel zooms. A double click toggles an overview of the whole drawing."""

    clicked = Signal(QPointF)

    min_scale = 1.0
    """The view scrolls, and shows a minimap, instead of shrinking the drawing below this scale."""
    max_scale = 2.0

    def __init__(self) -> None:
        super().__init__()
        self.drawing = QGraphicsScene(self)
        self.drawing.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self._zoom: float | None = None
        self._press_position = QPointF()
        self.setScene(self.drawing)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setMinimumHeight(70)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.minimap = Minimap(self)
        self._is_stale = False
        add_save_actions(self, self.create_figure, as_tikz=True)

    @property
    def is_zoomed(self) -> bool:
        return self._zoom is not None

    def draw(self) -> None:
        """Add the items of the drawing to an empty scene."""
        raise NotImplementedError

    def redraw(self) -> None:
        self._is_stale = False
        self.drawing.clear()
        self.setBackgroundBrush(get_theme_colors().background)
        self.draw()
        self.setSceneRect(get_padded_bounds(self.drawing))
        self._rescale()

    def create_figure(self) -> Figure:
        """Return a figure of the whole scene, independent of the zoom."""
        return create_scene_figure(self.drawing, self.sceneRect())

    def invalidate(self) -> None:
        """Redraw now or, if the canvas is hidden, when it is next shown."""
        self._is_stale = True
        self._redraw_if_stale()

    def get_max_scale(self) -> float:
        return self.max_scale

    def add_text(
        self, text: str, color: QColor, font: QFont | None = None
    ) -> QGraphicsSimpleTextItem:
        item = self.drawing.addSimpleText(text, font or self.font())
        item.setBrush(color)
        return item

    def scroll_into_view(self, rect: QRectF, *context_rects: QRectF) -> None:
        """Center the view on `rect` and the `context_rects` that also fit, unless all are shown."""
        visible_rect = self.mapToScene(self.viewport().rect()).boundingRect()
        max_width, max_height = visible_rect.width() - MARGIN, visible_rect.height() - MARGIN
        for context_rect in context_rects:
            union = rect.united(context_rect)
            if union.width() <= max_width and union.height() <= max_height:
                rect = union
        if not visible_rect.contains(rect):
            self.centerOn(rect.center())
        self.minimap.avoid_rect(self.mapFromScene(rect).boundingRect())

    def toggle_overview(self) -> None:
        self._zoom = min(self._compute_fit_scale(), self.max_scale) if self._zoom is None else None
        self._rescale()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoom = min(
                max(self.transform().m11() * 1.0015 ** event.angleDelta().y(), 0.05), 6
            )
            self._rescale()
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_position = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        is_click = (event.position() - self._press_position).manhattanLength() < _CLICK_TOLERANCE
        if is_click and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.mapToScene(event.position().toPoint()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.ignore_next_click()
        self.toggle_overview()

    def ignore_next_click(self) -> None:
        """Keep the release that ends a double click from emitting `clicked`."""
        self._press_position = QPointF(-MARGIN, -MARGIN)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._rescale()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.PaletteChange):
            self.invalidate()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Deferred, because the parent page may be about to redraw the canvas.
        QTimer.singleShot(0, self, self._redraw_if_stale)

    def _redraw_if_stale(self) -> None:
        if self._is_stale and self.isVisible():
            self.redraw()

    def _compute_fit_scale(self) -> float:
        viewport_size, scene_rect = self.maximumViewportSize(), self.sceneRect()
        return min(
            (viewport_size.width() - 4) / max(scene_rect.width(), 1),
            (viewport_size.height() - 4) / max(scene_rect.height(), 1),
        )

    def _rescale(self) -> None:
        fit_scale = max(self._compute_fit_scale(), self.min_scale)
        scale = self._zoom or min(fit_scale, self.get_max_scale())
        self.setTransform(QTransform.fromScale(scale, scale))
        self.minimap.refresh()
