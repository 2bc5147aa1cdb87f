"""The mouse's actions on the drawing of a pair: editing its alignment, and selecting."""

from bisect import bisect_right

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QGraphicsView

from engine.corpus.links import Link
from engine.extract.spans import Span
from workbench.corpora.pair_analysis import Focus
from workbench.ui.views.data.pair_drawing import PairDrawing
from workbench.ui.widgets.text_formatting import format_tool_tip


class PairCanvas(PairDrawing):
    """A click in the grid emits `link_clicked`, and a drag emits `spans_chosen`."""

    node_clicked = Signal(int)
    link_clicked = Signal(tuple)
    spans_chosen = Signal(tuple, tuple)

    def __init__(self) -> None:
        super().__init__()
        self._anchor: Link | None = None
        self.clicked.connect(self._on_click)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        link, is_inside = self._find_nearest_cell(event)
        self._anchor = link if is_inside and event.button() == Qt.MouseButton.LeftButton else None
        if self._anchor is None:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._find_nearest_cell(event)[1]:
            self.mousePressEvent(event)
        else:
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        link, is_inside = self._find_nearest_cell(event)
        if self._anchor and link != self._anchor:
            self.show_focus(Focus("", None, *_compute_bounding_spans(self._anchor, link)))
        elif not event.buttons():
            modes = QGraphicsView.DragMode
            self.setDragMode(modes.NoDrag if is_inside else modes.ScrollHandDrag)
            pair = self._analysis.pair if self._analysis and is_inside else None
            self.setToolTip(
                format_tool_tip(f"{pair.source[link[0]]} – {pair.target[link[1]]}") if pair else ""
            )
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        anchor, self._anchor = self._anchor, None
        if anchor is None:
            super().mouseReleaseEvent(event)
        elif (link := self._find_nearest_cell(event)[0]) == anchor and not event.modifiers():
            self.link_clicked.emit(link)
        else:
            self.spans_chosen.emit(*_compute_bounding_spans(anchor, link))

    def _find_nearest_cell(self, event: QMouseEvent) -> tuple[Link, bool]:
        """Return the cell nearest to the position of `event`, and whether it contains it."""
        if not (self._analysis and self.tree_drawing and self._analysis.pair.target):
            return (0, 0), False
        point, pair = self.mapToScene(event.position().toPoint()), self._analysis.pair
        column, row = (
            bisect_right(self._column_boundaries, point.x()) - 1,
            self._find_row(point),
        )
        link = min(max(column, 0), len(pair.source) - 1), min(max(row, 0), len(pair.target) - 1)
        return link, link == (column, row) and not self.labels.covers(event.position())

    def _on_click(self, point: QPointF) -> None:
        if not (self._analysis and self._analysis.pair.tree and self.tree_drawing):
            return
        node, row = self.tree_drawing.find_node_at(point), self._find_row(point)
        if node is None and 0 <= row < len(self._target_tiles):
            node = self._target_tiles[row]
        if node is not None:
            self.node_clicked.emit(node)


def _compute_bounding_spans(first_link: Link, second_link: Link) -> tuple[Span, Span]:
    source, target = (
        (min(ends), max(ends) + 1) for ends in zip(first_link, second_link, strict=True)
    )
    return source, target
