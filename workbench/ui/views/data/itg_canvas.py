"""What an ITG makes of a pair: its best tree over the grid, posteriors, and pruned cells."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QPen

from engine.corpus import SentencePair
from engine.learn.itg import ItgAnalysis, Node
from workbench.ui.graphics.alignment_grid import AlignmentGrid
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.widgets.text_formatting import format_tool_tip
from workbench.ui.widgets.theme import (
    create_gap_brush,
    get_theme_colors,
    make_translucent,
)

LAYERS = ("Best tree", "Alignment posteriors", "Pruned cells")

_NO_PEN = QPen(Qt.PenStyle.NoPen)
_LEVEL_HEIGHT = 16
_MIN_SHOWN_POSTERIOR = 0.005


class ItgCanvas(Canvas):
    """A cell has four indices, so pruned cells are shown for one top left corner at a time."""

    described = Signal(str)

    max_scale = 1.25

    def __init__(self) -> None:
        super().__init__()
        self._pair: SentencePair | None = None
        self.analysis: ItgAnalysis | None = None
        self.layer, self.corner = LAYERS[0], (0, 0)
        self.clicked.connect(self._select_corner)

    def show_analysis(self, pair: SentencePair, analysis: ItgAnalysis) -> None:
        self._pair, self.analysis, self.corner = pair, analysis, (0, 0)
        self.redraw()
        self.grid.labels.scroll_into_view(
            self.grid.area((0, len(pair.source)), (0, len(pair.target)))
        )

    def draw(self) -> None:
        if self._pair and self.analysis:
            self.grid = AlignmentGrid(self, self._pair.source, self._pair.target)
            draw_methods = self._draw_tree, self._draw_posteriors, self._draw_pruning
            self.described.emit(draw_methods[LAYERS.index(self.layer)](self._pair, self.analysis))

    def _draw_tree(self, pair: SentencePair, analysis: ItgAnalysis) -> str:
        colors, top = get_theme_colors(), self.drawing.itemsBoundingRect().top() - 4
        kind_colors = {"straight": colors.blue, "inverted": colors.orange, "leaf": colors.green}
        # Backwards through the preorder, a node's children are the last two points.
        points: list[QPointF] = []
        for node in reversed(analysis.tree):
            area, color = self.grid.area(node.cell[:2], node.cell[2:]), kind_colors[node.kind]
            if node.kind == "leaf":
                self.drawing.addRect(
                    area.adjusted(2, 2, -2, -2), QPen(color), make_translucent(color, 0.45)
                )
                points.append(QPointF(area.center().x(), top))
            else:
                self.drawing.addRect(area, QPen(color, 1.5)).setZValue(node.kind == "inverted")
                points.append(self._draw_branch(node, points.pop(), points.pop()))
        return (
            "Green cells are leaves; a thin one is an unaligned word. A blue node is straight, and "
            "an orange node with a bar is inverted."
        )

    def _draw_branch(self, node: Node, left: QPointF, right: QPointF) -> QPointF:
        is_inverted = node.kind == "inverted"
        pen = QPen(get_theme_colors().orange if is_inverted else get_theme_colors().blue, 1.5)
        apex = QPointF((left.x() + right.x()) / 2, min(left.y(), right.y()) - _LEVEL_HEIGHT)
        bend_points = [QPointF(end.x(), apex.y() + _LEVEL_HEIGHT) for end in (left, right)]
        for bend_point, end in zip(bend_points, (left, right), strict=True):
            self.drawing.addLine(QLineF(apex, bend_point), pen)
            self.drawing.addLine(QLineF(bend_point, end), pen)
        if is_inverted:
            self.drawing.addLine(
                QLineF(*(QLineF(apex, bend_point).center() for bend_point in bend_points)), pen
            )
        return apex

    def _draw_posteriors(self, pair: SentencePair, analysis: ItgAnalysis) -> str:
        colors = get_theme_colors()
        for i, j in np.argwhere(analysis.posteriors >= _MIN_SHOWN_POSTERIOR).tolist():
            posterior, area = (
                min(analysis.posteriors[i, j], 1),
                self.grid.area((i, i + 1), (j, j + 1)),
            )
            square = self.drawing.addRect(
                area, _NO_PEN, make_translucent(colors.blue, 0.6 * posterior)
            )
            square.setToolTip(
                format_tool_tip(f"{pair.source[i]} – {pair.target[j]}: {posterior:.3f}")
            )
            label = self.add_text(f"{min(100 * posterior, 99):.0f}", colors.foreground)
            label.setPos(area.center() - label.boundingRect().center())
        return "The probability that one leaf has both words, in percent and capped at 99."

    def _draw_pruning(self, pair: SentencePair, analysis: ItgAnalysis) -> str:
        (s, u), colors = self.corner, get_theme_colors()
        for (i, j), is_kept in np.ndenumerate(analysis.is_kept[s, s + 1 :, u, u + 1 :]):
            area = self.grid.area((s + i, s + i + 1), (u + j, u + j + 1))
            brush = make_translucent(colors.green, 0.45) if is_kept else create_gap_brush()
            self.drawing.addRect(area, _NO_PEN, brush)
        self.grid.add_link(s, u, colors.foreground)
        width, height = len(pair.source), len(pair.target)
        cell_count, kept_count = (
            width * (width + 1) * height * (height + 1) // 4,
            analysis.is_kept.sum(),
        )
        return (
            f"Tic-tac-toe pruning keeps {kept_count:,} of {cell_count:,} cells. "
            "Kept cells that start at the dot end in a green square. Click to move the dot."
        )

    def _select_corner(self, point: QPointF) -> None:
        if self._pair and self.layer == LAYERS[2] and (cell := self.grid.find_cell(point)):
            self.corner = cell
            self.redraw()
