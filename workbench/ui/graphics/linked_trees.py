"""Two trees whose leaves face each other, with curves between linked nodes."""

import math
from collections.abc import Collection

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen

from engine.corpus import Tree
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.graphics.tree_drawing import DEFAULT_LAYOUT, TreeDrawing, TreeLayout

LINK_LEVELS = 1.6
"""The distance between the two rows of leaves, in levels of the trees."""


class LinkedTrees:
    """The source tree is above the inverted target tree. Variables are drawn as nonterminals."""

    def __init__(
        self,
        canvas: Canvas,
        trees: tuple[Tree, Tree],
        variables: tuple[Collection[int], Collection[int]],
        layouts: tuple[TreeLayout, TreeLayout] = (DEFAULT_LAYOUT, DEFAULT_LAYOUT),
    ) -> None:
        self._canvas = canvas
        self._linked_points: set[tuple[float, ...]] = set()
        self.sides = self.source, self.target = [
            TreeDrawing(
                canvas,
                trees[side],
                baseline=True,
                hanging=bool(side),
                variables=variables[side],
                layout=layouts[side],
            )
            for side in range(2)
        ]
        source_width, target_width = (drawing.columns[0][1] for drawing in self.sides)
        self.width = max(source_width, target_width)
        level_height = layouts[0].level_spacing * self.source.boxes[0].height()
        self.target.move_by((source_width - target_width) / 2, LINK_LEVELS * level_height)

    def align_nodes(self, source_node: int, target_node: int, max_distance: float) -> None:
        """Move the target tree to bring `target_node` under `source_node`, before adding links.

        The drawing widens only as far as it must for the nodes to be within `max_distance`.
        """
        offset = self.source.boxes[source_node].center() - self.target.boxes[target_node].center()
        slack = abs(self.source.columns[0][0] - self.target.columns[0][0])
        distance = abs(offset.x())
        shift = max(min(distance, slack), distance - max_distance)
        self.target.move_by(math.copysign(shift, offset.x()), 0)

    def add_link(
        self, source_node: int, target_node: int, color: QColor, *, dashed: bool = False
    ) -> None:
        """Draw a curve in `color` from `source_node` to `target_node`."""
        source_box, target_box = self.source.boxes[source_node], self.target.boxes[target_node]
        start, end = (
            QPointF(source_box.center().x(), source_box.bottom()),
            QPointF(target_box.center().x(), target_box.top()),
        )
        # The words of two folds share one curve.
        if (points := (start.x(), start.y(), end.x(), end.y())) in self._linked_points:
            return
        self._linked_points.add(points)
        control_offset = QPointF(0, (end.y() - start.y()) / 2)
        curve = QPainterPath(start)
        curve.cubicTo(start + control_offset, end - control_offset, end)
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        self._canvas.drawing.addPath(curve, QPen(color, 1.5, style))
