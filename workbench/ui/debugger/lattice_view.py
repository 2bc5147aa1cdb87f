"""A word lattice, with the arcs of the current hypothesis or derivation highlighted."""

import weakref
from collections.abc import Collection
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from engine.corpus.word_lattice import EPSILON, Arc
from engine.forest.scored_lattice import ScoredLattice
from workbench.ui.debugger.lattice_layout import assign_lanes, compute_node_positions
from workbench.ui.graphics.figure_export import Figure, add_save_actions
from workbench.ui.graphics.painted_view import MARGIN, HitArea, PaintedView
from workbench.ui.graphics.text_painting import ALIGN_CENTER, ALIGN_RIGHT, get_text_painter
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_MAX_PAGE_FRACTION = 0.3
_PADDING = 4


class LatticeDrawing(PaintedView):
    def __init__(self) -> None:
        super().__init__()
        self.lattice: ScoredLattice | None = None
        self.current_arcs: Collection[int] = ()
        self.earlier_arcs: Collection[int] = ()
        self._lanes: list[int] = []
        self._positions: list[float] = []
        self._top_lane = 0
        add_save_actions(self, self.create_figure)

    def set_lattice(self, lattice: ScoredLattice) -> None:
        self.lattice, self._lanes = lattice, assign_lanes(lattice.graph.arcs, lattice.arc_scores)
        self._top_lane = min(0, *self._lanes)
        self._lay_out()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._lay_out()

    def get_node_center(self, node: int) -> QPointF:
        unused_size = self.size() - self.minimumSize()
        return QPointF(
            unused_size.width() / 2 + MARGIN + self._node_size.width() / 2 + self._positions[node],
            unused_size.height() / 2 + MARGIN + (0.5 - self._top_lane) * self._node_size.height(),
        )

    def get_label_rect(self, index: int) -> QRectF:
        """Return the rectangle of the word and the value of the arc at `index`."""
        assert self.lattice
        arc, height = self.lattice.graph.arcs[index], self._node_size.height()
        rect = QRectF(0, 0, self._measure_label(arc), height - 2)
        center = (self.get_node_center(arc.start) + self.get_node_center(arc.end)) / 2
        rect.moveCenter(center + QPointF(0, self._lanes[index] * height))
        return rect

    def paint_content(self, painter: QPainter, rect: QRectF) -> None:
        if (lattice := self.lattice) is None:
            return
        colors, text_painter = get_theme_colors(), get_text_painter(painter.font())
        visible = rect if self.is_painting_figure else self.visibleRegion().boundingRect()
        xs = [self.get_node_center(node).x() for node in range(len(self._positions))]
        highlights = dict.fromkeys(self.earlier_arcs, colors.blue)
        highlights |= dict.fromkeys(self.current_arcs, colors.orange)
        shown = [
            (index, arc)
            for index, arc in enumerate(lattice.graph.arcs)
            if xs[arc.end] >= visible.left() and xs[arc.start] <= visible.right()
        ]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        line_color = blend_colors(colors.foreground, colors.background, 0.5)
        for index, arc in sorted(shown, key=lambda item: item[0] in highlights):
            width = 3 if index in self.current_arcs else 2 if index in highlights else 1
            painter.setPen(QPen(highlights.get(index, line_color), width))
            painter.drawPath(self._build_curve(index, arc))
        for index, arc in shown:
            self._paint_label(painter, index, arc, highlights.get(index))
        for node in range(len(xs)):
            circle = QRectF(QPointF(), self._node_size)
            circle.moveCenter(self.get_node_center(node))
            if circle.right() >= visible.left() and circle.left() <= visible.right():
                painter.setPen(colors.muted)
                painter.setBrush(colors.background)
                painter.drawEllipse(circle)
                text_painter.draw(painter, circle, str(node), colors.muted, ALIGN_CENTER)

    def _lay_out(self) -> None:
        if (lattice := self.lattice) is None:
            return
        text_painter, arcs = get_text_painter(self.font()), lattice.graph.arcs
        height = text_painter.line_height + 2
        width = max(height, int(text_painter.measure(str(lattice.graph.final_node))) + 2 * _PADDING)
        self._node_size = QSize(width, height)
        self._positions = compute_node_positions(
            arcs, lambda index: self._measure_label(arcs[index]) + width + 4 * _PADDING, width + 2
        )
        lane_count = max(0, *self._lanes) - self._top_lane + 1
        self.setMinimumSize(
            int(self._positions[-1]) + width + 2 * MARGIN, lane_count * height + 2 * MARGIN
        )

    def _measure_label(self, arc: Arc) -> float:
        text = f"{_format_word(arc)} {_format_value(arc)}".rstrip()
        return get_text_painter(self.font()).measure(text) + 2 * _PADDING

    def _build_curve(self, index: int, arc: Arc) -> QPainterPath:
        start, end = self.get_node_center(arc.start), self.get_node_center(arc.end)
        y, bend = self.get_label_rect(index).center().y(), self._node_size.width() / 2 + _PADDING
        curve = QPainterPath(start)
        curve.quadTo(start.x() + _PADDING, y, start.x() + bend, y)
        curve.lineTo(end.x() - bend, y)
        curve.quadTo(end.x() - _PADDING, y, end.x(), end.y())
        return curve

    def _paint_label(self, painter: QPainter, index: int, arc: Arc, color: QColor | None) -> None:
        colors, text_painter = get_theme_colors(), get_text_painter(painter.font())
        rect = self.get_label_rect(index)
        painter.fillRect(
            rect, blend_colors(color, colors.background, 0.16) if color else colors.background
        )
        self.hit_areas.append(HitArea(rect, partial(self._describe_arc, index)))
        text_rect = rect.adjusted(_PADDING, 0, -_PADDING, 0)
        text_painter.draw(painter, text_rect, _format_word(arc), colors.foreground)
        text_painter.draw(painter, text_rect, _format_value(arc), colors.muted, ALIGN_RIGHT)

    def _describe_arc(self, index: int) -> str:
        assert self.lattice
        arc, features = self.lattice.graph.arcs[index], self.lattice.arc_features[index]
        values = "".join(f", {name}={value:.4g}" for name, value in features.items())
        score = self.lattice.arc_scores[index]
        return f"“{arc.word}” from node {arc.start} to {arc.end}{values}. It scores {score:z.2f}."


class LatticeView(QScrollArea):
    """Takes part of the height of `page`, scrolls to the current arcs, and hides if it is empty."""

    def __init__(self, page: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.drawing, self._page = LatticeDrawing(), weakref.proxy(page)  # `page` owns this view.
        self.setWidget(self.drawing)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()
        page.installEventFilter(self)

    def set_lattice(self, lattice: ScoredLattice | None) -> None:
        self.setVisible(lattice is not None)
        if lattice is not None and lattice is not self.drawing.lattice:
            self.drawing.set_lattice(lattice)
            self.show_arcs((), ())
            self.updateGeometry()

    def show_arcs(self, current: Collection[int], earlier: Collection[int]) -> None:
        """Highlight the arcs of the current rule, and those that its antecedents read."""
        self.drawing.current_arcs, self.drawing.earlier_arcs = (
            frozenset(current),
            frozenset(earlier),
        )
        self._scroll_to_arcs()
        self.drawing.update()

    def append_to(self, figure: Figure) -> Figure:
        """Return `figure` with the whole lattice under it."""
        lattice_figure = self.drawing.create_figure()

        def paint(painter: QPainter) -> None:
            for part, top in (figure, 0), (lattice_figure, figure.size.height()):
                painter.save()
                painter.translate(0, top)
                part.paint(painter)
                painter.restore()

        width = max(figure.size.width(), lattice_figure.size.width())
        return Figure(QSize(width, figure.size.height() + lattice_figure.size.height()), paint)

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.updateGeometry()
            if watched is self.widget():
                self._scroll_to_arcs()
        return super().eventFilter(watched, event)  # type: ignore[arg-type]

    def sizeHint(self) -> QSize:
        size = self.drawing.minimumSize()
        bar_height = self.horizontalScrollBar().sizeHint().height()
        height = size.height() + bar_height * (size.width() > self._page.width())
        return QSize(0, min(height, int(self._page.height() * _MAX_PAGE_FRACTION)))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def _scroll_to_arcs(self) -> None:
        drawing = self.drawing
        if drawing.lattice is None:
            return
        if not (arcs := drawing.current_arcs or drawing.earlier_arcs):
            self.ensureVisible(0, int(drawing.get_node_center(0).y()), 0, self.height() // 2)
        for index in sorted(arcs, reverse=True):
            rect = drawing.get_label_rect(index).toRect()
            self.ensureVisible(rect.center().x(), rect.center().y(), rect.width(), rect.height())


def _format_word(arc: Arc) -> str:
    return "ε" if arc.word == EPSILON else arc.word


def _format_value(arc: Arc) -> str:
    """Return the first number of `arc` as it was written. Its tool tip has all its features."""
    values = [*arc.values, *(value for _, value in arc.features)]
    return f"{values[0]:z.3g}" if values else ""
