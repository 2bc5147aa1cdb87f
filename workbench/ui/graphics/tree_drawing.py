"""Lays out a tree, and draws it with graphics items for its labels, boxes and branches."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QAbstractGraphicsShapeItem, QGraphicsPathItem

from engine.core.tree_layout import compute_horizontal_layout, compute_levels
from engine.corpus import Tree
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.graphics.tree_folding import TreeOutline
from workbench.ui.widgets.text_formatting import format_tool_tip
from workbench.ui.widgets.theme import blend_colors, derive_font, get_theme_colors

_PADDING = 5
_CORNER_RADIUS = 5
_INDENT = 0.6
"""In label heights."""


class TreeLayout(NamedTuple):
    level_spacing: float = 1.9
    """The distance between levels, in label heights."""
    gap: float = 6
    """The minimum distance between neighboring labels, in pixels."""
    folds: Mapping[int, str] = {}
    """The text under the triangle of each folded node."""
    is_indented: bool = False
    """Whether each node has its own row, indented under its parent."""
    box_scale: float = 1
    """The height of a label's box, relative to one that includes the font's leading."""


DEFAULT_LAYOUT = TreeLayout()


class LabelMetrics:
    """Measures the labels of trees that are drawn in `font`."""

    def __init__(self, font: QFont) -> None:
        self.fonts = font, derive_font(font, scale=1.05)
        """The fonts of nonterminals and of words."""
        self._metrics = [QFontMetricsF(font) for font in self.fonts]
        self.height = self._metrics[1].height() + 2
        self.measure_label = lru_cache(maxsize=4096)(self._measure_label)

    def measure_tree(self, tree: Tree, variables: Collection[int]) -> list[float]:
        return [
            self.measure_label(label, tree.is_word(node) and node not in variables)
            for node, label in enumerate(tree.labels)
        ]

    def measure_width(self, tree: Tree, variables: Collection[int], gap: float) -> float:
        """Return the width of the unfolded `tree`, with `gap` between its labels."""
        widths = [width + gap for width in self.measure_tree(tree, variables)]
        for node in reversed(range(len(tree))):
            widths[node] = max(widths[node], sum(widths[child] for child in tree.children(node)))
        return widths[0]

    def _measure_label(self, text: str, is_word: bool) -> float:
        return self._metrics[is_word].horizontalAdvance(text) + 2 * _PADDING


get_label_metrics = lru_cache(maxsize=4)(LabelMetrics)


class TreeDrawing:
    """A tree's graphics items and their geometry.

    `boxes[node]` is the rectangle of a label, and `columns[node]` the left and right edges of its
    subtree. With `baseline`, the leaves are aligned at y = 0 and the root is above them, or below
    them if `hanging`. `variables` are leaves that are drawn as nonterminals.

    A node below a fold of `layout` has the box of the fold's text, and ignores styles.
    """

    def __init__(
        self,
        canvas: Canvas,
        tree: Tree,
        *,
        baseline: bool = False,
        hanging: bool = False,
        variables: Collection[int] = (),
        layout: TreeLayout = DEFAULT_LAYOUT,
    ) -> None:
        self.tree, self.outline, self.folds = tree, TreeOutline(tree), layout.folds
        self._scene, self._hanging = canvas.drawing, hanging
        palette, metrics = get_theme_colors(), get_label_metrics(canvas.font())
        # The address of a fold's first child stands for the fold's text.
        texts = {node: tree.labels[node] for node in self.outline.list_visible_nodes(self.folds)}
        children = {node: self.outline.children[node] for node in texts}
        self.visible_nodes = set(texts)
        for node, summary in self.folds.items():
            texts[node + 1], children[node], children[node + 1] = summary, [node + 1], []
        children = dict(sorted(children.items()))
        is_word = {node: not children[node] and node not in variables for node in children}
        widths = {node: metrics.measure_label(texts[node], is_word[node]) for node in children}
        columns, centers = compute_horizontal_layout(children, widths, layout.gap)
        levels, height = compute_levels(children, baseline), metrics.height * layout.box_scale
        if layout.is_indented:
            indents = {node: self.outline.depths[node] * height * _INDENT for node in children}
            centers = {node: indent + widths[node] / 2 for node, indent in indents.items()}
            levels = {node: row for row, node in enumerate(children)}
        level_height = height * layout.level_spacing * (-1 if hanging else 1)
        self.boxes: list[QRectF] = []
        self.columns: list[tuple[float, float]] = []
        self._labels = {}
        for node in range(len(tree)):
            if node in children:
                top = levels[node] * level_height - height / 2
                left = centers[node] - widths[node] / 2
                box = QRectF(left, top, widths[node], height)
                column = columns[node]
                label = canvas.add_text(
                    texts[node], palette.foreground, metrics.fonts[is_word[node]]
                )
                label.setPos(left + _PADDING, top + (height - label.boundingRect().height()) / 2)
                label.setZValue(2)
                self._labels[node] = label
            self.boxes.append(box)
            self.columns.append(column)
        self._branch_pen = QPen(palette.muted, 1)
        self._frames: dict[int, QGraphicsPathItem] = {}
        self._triangles = {node: self._add_triangle(node) for node in self.folds}
        self._branch_points: dict[int, list[tuple[float, float]]] = {}
        half_height = math.copysign(height / 2, level_height)
        for node in sorted(self.visible_nodes - {0}):
            parent, x, y = self.outline.parents[node], centers[node], levels[node] * level_height
            start_y = levels[parent] * level_height + half_height
            if layout.is_indented:
                stem_x = indents[node] - height * _INDENT / 2
                points = [(stem_x, start_y), (stem_x, y), (indents[node], y)]
            else:
                # A long branch becomes vertical at the next level, so that it crosses no label.
                bend_y = start_y + level_height - 2 * half_height
                points = [(centers[parent], start_y), (x, bend_y), (x, y - half_height)]
            self._branch_points[node] = points
        # One item holds all plain branches, because creating items dominates the time of a step.
        self._plain_children = set(self._branch_points)
        self._plain_branches = self._scene.addPath(
            self._build_branch_path(self._plain_children), self._branch_pen
        )
        self._styled_branches: dict[int, QGraphicsPathItem] = {}
        self._node_styles: dict[int, object] = {}
        self._highlighted_branches: set[int] = set()

    def find_node_at(self, point: QPointF) -> int | None:
        return next((node for node in self.visible_nodes if self.boxes[node].contains(point)), None)

    def find_fold_at(self, point: QPointF) -> int | None:
        """Return the folded node whose triangle or text contains `point`."""
        return next(
            (
                node
                for node, triangle in self._triangles.items()
                if triangle.sceneBoundingRect().united(self.boxes[node + 1]).contains(point)
            ),
            None,
        )

    def get_bounding_rect(self, nodes: Sequence[int]) -> QRectF:
        rect = QRectF()
        for node in nodes:
            rect = rect.united(self.boxes[node])
        return rect

    def set_node_style(
        self,
        node: int,
        text_color: QColor,
        fill_color: QColor | None,
        border_color: QColor | None,
        border_width: float = 1,
        *,
        is_square: bool = False,
    ) -> None:
        """Set the colors and `border_width` of `node`. An unchanged style causes no repaint."""
        style = text_color, fill_color, border_color, border_width, is_square
        if node not in self.visible_nodes or self._node_styles.get(node) == style:
            return
        self._node_styles[node] = style
        self._labels[node].setBrush(text_color)
        if node not in self._frames:
            if not (fill_color or border_color):
                return
            self._frames[node] = self._scene.addPath(QPainterPath())
            self._frames[node].setZValue(1)
        frame, outline, radius = (
            self._frames[node],
            QPainterPath(),
            _CORNER_RADIUS * (not is_square),
        )
        outline.addRoundedRect(self.boxes[node].translated(-frame.pos()), radius, radius)
        frame.setPath(outline)
        frame.setBrush(fill_color or QColor(Qt.GlobalColor.transparent))
        frame.setPen(QPen(border_color, border_width) if border_color else QPen(Qt.PenStyle.NoPen))

    def highlight_fragment(self, nodes: Sequence[int], color: QColor) -> None:
        """Highlight the branches below `nodes` in `color`, and reset all others."""
        highlighted = {child for node in nodes for child in self.outline.children[node]}
        for child in highlighted ^ self._highlighted_branches:
            self.restyle_branch(
                child, QPen(color, 2.5) if child in highlighted else self._branch_pen
            )
        self._highlighted_branches = highlighted

    def restyle_branch(self, child: int, pen: QPen) -> None:
        if child not in self._branch_points:
            return
        if child not in self._styled_branches:
            self._styled_branches[child] = self._scene.addPath(self._build_branch_path([child]))
            self._styled_branches[child].setPos(self._plain_branches.pos())
        self._styled_branches[child].setPen(pen)
        self._styled_branches[child].setVisible(
            pen is not self._branch_pen or child not in self._plain_children
        )
        covers_plain_branch = pen.style() == Qt.PenStyle.SolidLine and pen.color().alphaF() == 1
        if not covers_plain_branch:
            self._remove_plain_branches([child])

    def move_by(self, dx: float, dy: float) -> None:
        groups: tuple[Mapping[int, QAbstractGraphicsShapeItem], ...]
        groups = self._labels, self._frames, self._styled_branches, self._triangles
        for items in groups:
            for item in items.values():
                item.moveBy(dx, dy)
        self._plain_branches.moveBy(dx, dy)
        self.boxes = [box.translated(dx, dy) for box in self.boxes]
        self.columns = [(left + dx, right + dx) for left, right in self.columns]

    def hide_root(self) -> None:
        children = self.outline.children[0]
        self._remove_plain_branches(children)
        for child in children:
            self._branch_points.pop(child, None)
        branches = [
            self._styled_branches.pop(child) for child in self._styled_branches.keys() & children
        ]
        frames = [self._frames.pop(0)] if 0 in self._frames else []
        for item in self._labels.pop(0), *branches, *frames:
            self._scene.removeItem(item)
        self.visible_nodes.remove(0)

    def _remove_plain_branches(self, children: Collection[int]) -> None:
        self._plain_children.difference_update(children)
        self._plain_branches.setPath(self._build_branch_path(self._plain_children))

    def _build_branch_path(self, children: Collection[int]) -> QPainterPath:
        path = QPainterPath()
        for child in sorted(children):
            start, bend, end = self._branch_points[child]
            path.moveTo(*start)
            path.lineTo(*bend)
            if math.dist(bend, end) > 0.01:
                path.lineTo(*end)
        return path

    def _add_triangle(self, node: int) -> QGraphicsPathItem:
        palette, text_box, outline = get_theme_colors(), self.boxes[node + 1], QPainterPath()
        box = self.boxes[node]
        apex_y, base_y = (
            (box.top(), text_box.bottom()) if self._hanging else (box.bottom(), text_box.top())
        )
        apex = QPointF(box.center().x(), apex_y)
        base = (QPointF(x, base_y) for x in (text_box.left() + 3, text_box.right() - 3))
        outline.addPolygon(QPolygonF([apex, *base, apex]))
        fill_color = blend_colors(palette.foreground, palette.background, 0.12)
        triangle = self._scene.addPath(outline, self._branch_pen, fill_color)
        tool_tip = format_tool_tip(f"Click to unfold: {' '.join(self.tree.get_words(node))}")
        for item in triangle, self._labels[node + 1]:
            item.setToolTip(tool_tip)
        return triangle
