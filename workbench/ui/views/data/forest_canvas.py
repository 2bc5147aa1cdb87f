"""The packed forest of a tree's binarizations, with the one that EM chose."""

from itertools import accumulate

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPen

from engine.corpus import Tree
from engine.extract.bar_forest import Part
from engine.extract.em_trees import PackedPart
from engine.transform.trees import make_bar_label
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

LEGEND = (
    "A bar node shows its probability, and solid lines are the best tree. A dot is one way to "
    "split a node. Frontier nodes have a border."
)

_GAP = 16


class ForestCanvas(Canvas):
    max_scale = 1.25

    def __init__(self) -> None:
        super().__init__()
        self._tree: Tree | None = None
        self.parts: dict[Part, PackedPart] = {}

    def show_forest(self, tree: Tree, parts: dict[Part, PackedPart]) -> None:
        self._tree, self.parts = tree, parts
        self.redraw()
        self.centerOn(self.sceneRect().bottomLeft())

    def draw(self) -> None:
        if not (tree := self._tree):
            return
        words = [(node, node + 1, node + 1) for node in range(len(tree)) if tree.is_word(node)]
        texts = {part: self._format_label(tree, part) for part in (*words, *self.parts)}
        boxes, colors = self._compute_layout(tree, texts), get_theme_colors()
        for part, box in boxes.items():
            if packed_part := self.parts.get(part):
                intensity = packed_part.posterior * _is_bar(tree, part)
                border = colors.foreground if packed_part.is_chosen else colors.muted
                pen = QPen(border, 1) if packed_part.is_frontier else QPen(Qt.PenStyle.NoPen)
                self.drawing.addRect(
                    box, pen, blend_colors(colors.blue, colors.background, 0.4 * intensity)
                )
                self._draw_divisions(box, packed_part, boxes)
            label = self.add_text(texts[part], colors.foreground)
            label.setPos(box.center() - label.boundingRect().center())

    def _format_label(self, tree: Tree, part: Part) -> str:
        label = tree.labels[part[0]]
        return (
            f"{make_bar_label(label)} {self.parts[part].posterior:.0%}"
            if _is_bar(tree, part)
            else label
        )

    def _compute_layout(self, tree: Tree, texts: dict[Part, str]) -> dict[Part, QRectF]:
        """Return a box for each part in `texts`, centered over its words, above its subparts."""
        metrics = QFontMetricsF(self.font())
        widths = {part: metrics.horizontalAdvance(text) + 8 for part, text in texts.items()}
        min_width = max(widths[part] for part in self.parts)
        columns = (
            max(widths[node, node + 1, node + 1], min_width) + _GAP if tree.is_word(node) else 0
            for node in range(len(tree))
        )
        lefts, height = [0, *accumulate(columns)], metrics.height() + 2
        starts = {part: part[1] if _is_bar(tree, part) else part[0] for part in texts}
        levels: dict[Part, int] = {}
        for part in sorted(texts, key=lambda part: part[2] - starts[part]):
            nested_levels = (
                levels[subpart]
                for subpart in levels
                if starts[part] <= starts[subpart] and subpart[2] <= part[2]
            )
            levels[part] = 1 + max(nested_levels, default=0)
        boxes = {part: QRectF(0, 0, width, height) for part, width in widths.items()}
        for part, box in boxes.items():
            center = (lefts[starts[part]] + lefts[part[2]]) / 2
            box.moveCenter(QPointF(center, -2.4 * height * levels[part]))
        return boxes

    def _draw_divisions(
        self, box: QRectF, packed_part: PackedPart, boxes: dict[Part, QRectF]
    ) -> None:
        colors, has_choice = get_theme_colors(), len(packed_part.divisions) > 1
        for division_index, pieces in enumerate(packed_part.divisions):
            is_best = packed_part.is_chosen and all(
                self.parts[subpart].is_chosen for subpart in pieces if subpart[1] < subpart[2]
            )
            color = colors.foreground if is_best else colors.muted
            pen = QPen(color, 1.5) if is_best else QPen(color, 1, Qt.PenStyle.DashLine)
            start = QPointF(box.center().x(), box.bottom())
            fork = start + QPointF(12 - 24 * division_index, 8) * has_choice
            ends = [QPointF(boxes[piece].center().x(), boxes[piece].top()) for piece in pieces]
            for end in start, *ends:
                self.drawing.addLine(QLineF(fork, end), pen).setZValue(-1)
            if has_choice:
                self.drawing.addEllipse(fork.x() - 3, fork.y() - 3, 6, 6, QPen(color), color)


def _is_bar(tree: Tree, part: Part) -> bool:
    return part[1:] != (part[0] + 1, tree.ends[part[0]])
