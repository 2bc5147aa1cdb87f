"""The source tree at one step of a search: outlined, half-tone and solid nodes."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPen
from PySide6.QtWidgets import QGraphicsItem

from engine.corpus import Tree
from engine.extract.spans import compute_tree_spans
from workbench.replay.scene import Scene, Shade
from workbench.ui.graphics.tree_canvas import TreeCanvas, TreeSpec
from workbench.ui.graphics.tree_drawing import TreeDrawing
from workbench.ui.widgets.theme import (
    blend_colors,
    create_gap_brush,
    derive_font,
    get_theme_colors,
    make_translucent,
)

_SHADE_OPACITIES = {Shade.WHITE: 0, Shade.GREY: 0.3, Shade.BLACK: 0.9}
_BORDER_WIDTH = 3
_BADGE_SCALE = 0.7


class _ShadeColors:
    """Maps a shade to its text and fill colors in the current theme."""

    def __getitem__(self, shade: Shade) -> tuple[QColor, QColor]:
        colors = get_theme_colors()
        return (
            colors.background if shade is Shade.BLACK else colors.foreground,
            blend_colors(colors.foreground, colors.background, _SHADE_OPACITIES[shade]),
        )


SHADE_COLORS = _ShadeColors()


class SourceTree(TreeCanvas):
    """The rule's fragment is orange with thick branches, and its antecedents blue and square."""

    max_scale = 1.6

    def __init__(self) -> None:
        super().__init__()
        self.step: Scene | None = None
        self._tree: Tree | None = None
        self._antecedents: list[int] = []
        self._focus = [0]
        self._markers: list[QGraphicsItem] = []
        self.setToolTip(
            "<qt>A node is outlined until it is reached, half-tone while in progress, and solid "
            "when finished. The current rule matches the orange nodes, and its antecedents are "
            "blue and square. A dot marks the next node. For a parse forest, the tree is the most "
            "probable one that fits the step, and a green number counts a node's edges.</qt>"
        )

    def show_step(self, tree: Tree, step: Scene) -> None:
        is_new_tree, self._tree, self.step = tree != self._tree, tree, step
        children = (child for node in step.fragment for child in tree.children(node))
        self._antecedents = [child for child in children if child not in step.fragment]
        grouped_nodes = [node for group in step.virtual_node_groups for node in group]
        current_nodes = grouped_nodes or step.fragment[:1]
        next_nodes = [] if step.next_node is None else [step.next_node]
        self._focus = [*current_nodes, *next_nodes, *step.fragment, *self._antecedents] or [0]
        self._focus = [node for node in self._focus if node < len(tree)] or [0]
        self.reset_folds()
        spans = compute_tree_spans(tree)
        self.show_words(
            tree.words, {index for node in current_nodes for index in range(*spans[node])}
        )
        # The folds stay while they hide nothing of the step, so that the tree rarely moves.
        if is_new_tree or not self.tree_drawings[0].visible_nodes.issuperset(self._focus):
            self.redraw()
        else:
            self._update_node_styles(self.tree_drawings[0], step)
            self.follow_focus()

    def draw(self) -> None:
        if self._tree is not None and self.step is not None:
            finished = {node for node, shade in enumerate(self.step.shades) if shade is Shade.BLACK}
            [layout] = self.plan_layouts(TreeSpec(self._tree, self._focus, finished=finished))
            drawing = TreeDrawing(self, self._tree, layout=layout)
            self.tree_drawings, self._markers = [drawing], []
            self._update_node_styles(drawing, self.step)

    def get_focus_rects(self) -> list[QRectF]:
        if not self.tree_drawings:
            return []
        drawing, root = self.tree_drawings[0], self._focus[0]
        subtree = drawing.get_bounding_rect(range(root, drawing.tree.ends[root]))
        return [*(drawing.boxes[node] for node in self._focus), subtree]

    def _update_node_styles(self, drawing: TreeDrawing, step: Scene) -> None:
        palette, matched = get_theme_colors(), set(step.fragment)
        shade_colors = {shade: SHADE_COLORS[shade] for shade in Shade}
        for node in drawing.visible_nodes:
            colors = shade_colors[step.shades[node]]
            if drawing.tree.is_word(node):
                drawing.set_node_style(
                    node, palette.orange if node in matched else palette.foreground, None, None
                )
            elif node in matched:
                drawing.set_node_style(node, *colors, palette.orange, _BORDER_WIDTH)
            elif node == step.next_node or node in self._antecedents:
                drawing.set_node_style(node, *colors, palette.blue, _BORDER_WIDTH, is_square=True)
            else:
                drawing.set_node_style(node, *colors, palette.muted)
        drawing.highlight_fragment(step.fragment, palette.orange)
        while self._markers:
            self.drawing.removeItem(self._markers.pop())
        self._highlight_runs(drawing, step.virtual_node_groups)
        if step.next_node is not None:
            self._add_dot(drawing.boxes[step.next_node])
        for node in drawing.visible_nodes & step.edge_counts.keys():
            self._add_edge_count(drawing.boxes[node], step.edge_counts[node])

    def _add_edge_count(self, box: QRectF, edge_count: int) -> None:
        """Mark an ambiguous node of a parse forest with a badge on the corner of its `box`."""
        palette = get_theme_colors()
        label = self.add_text(
            str(edge_count), palette.background, derive_font(self.font(), bold=True)
        )
        label.setScale(_BADGE_SCALE)
        size = label.boundingRect().size() * _BADGE_SCALE
        badge = QRectF(0, 0, max(size.width() + 4, size.height()), size.height())
        badge.moveCenter(box.topRight())
        label.setPos(badge.center().x() - size.width() / 2, badge.top())
        background = self.drawing.addEllipse(badge, QPen(palette.background), palette.green)
        background.setZValue(3)
        label.setZValue(4)
        self._markers += [background, label]

    def _add_dot(self, box: QRectF) -> None:
        palette, dot = get_theme_colors(), QRectF(0, 0, box.height() / 2, box.height() / 2)
        dot.moveCenter(box.topLeft())
        self._markers.append(self.drawing.addEllipse(dot, QPen(palette.background), palette.orange))
        self._markers[-1].setZValue(3)

    def _highlight_runs(self, drawing: TreeDrawing, runs: Sequence[Sequence[int]]) -> None:
        """Highlight the `runs` of a virtual node's children, and hatch the gaps between them."""
        green, ends = get_theme_colors().green, drawing.tree.ends
        subtree_bounds = drawing.get_bounding_rect(
            [node for run in runs for root in run for node in range(root, ends[root])]
        )
        x_bounds = [
            x for run in runs for x in (drawing.columns[run[0]][0], drawing.columns[run[-1]][1])
        ]
        for index, (left, right) in enumerate(pairwise(x_bounds)):
            rect = QRectF(left, subtree_bounds.top() - 4, right - left, subtree_bounds.height() + 8)
            style = (QPen(green, 2), QBrush(make_translucent(green, 0.12)))
            if index % 2:
                style = (QPen(Qt.PenStyle.NoPen), create_gap_brush())
            self._markers.append(self.drawing.addRect(rect, *style))
            self._markers[-1].setZValue(-1)
