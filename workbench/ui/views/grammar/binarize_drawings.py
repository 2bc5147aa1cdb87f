"""A bracketing as boxes on its permutation matrix, and as trees."""

from collections.abc import Collection, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from engine.corpus import Tree
from engine.grammar import Rule
from engine.grammar.notations import format_subscript
from engine.transform.permutations import Bracketing, find_bit_spans, format_permutation
from workbench.statistics.virtual_rules import format_node_name
from workbench.ui.graphics.alignment_grid import AlignmentGrid
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.graphics.tree_drawing import TreeDrawing
from workbench.ui.widgets.layouts import create_panel, create_row
from workbench.ui.widgets.theme import (
    blend_colors,
    create_gap_brush,
    get_theme_colors,
    make_translucent,
)

_TREE_SPACING, _CANVAS_SPACING = 14, 2
_MAX_INSET_RATIO = 0.27
"""A fraction of the cell size. Lower groups are inset more, to separate nested boxes."""


class BracketingDiagram(NamedTuple):
    rule: Rule
    tree: Bracketing
    roots: Sequence[int]
    """The roots of the subtrees to draw."""
    marked: Collection[int] = ()
    shows_patterns: bool = False
    """Whether groups are labelled by their permutations instead of their names."""

    def get_child_name(self, child: int) -> str:
        return self.rule.tails[child] + format_subscript(child + 1)

    def count_gaps(self, node: int) -> int:
        return sum(len(find_bit_spans(side[node])) - 1 for side in self.tree.sides)

    def list_nodes(self) -> list[int]:
        """Return the nodes under `roots` in breadth-first order."""
        nodes = list(self.roots)
        for node in nodes:
            nodes += self.tree.get_members(node)
        return nodes

    def create_pen(self, node: int) -> QPen:
        colors, width = get_theme_colors(), 3 if node in self.marked else 1.5
        if self.count_gaps(node):
            return QPen(colors.orange, width, Qt.PenStyle.DashLine)
        return QPen(colors.blue, width)


class _BracketingCanvas(Canvas):
    node_clicked = Signal(int)

    max_scale = 2.5

    def __init__(self) -> None:
        super().__init__()
        self.diagram: BracketingDiagram | None = None
        self.areas: list[tuple[QRectF, int]] = []
        self.clicked.connect(self._on_click)

    def draw(self) -> None:
        self.areas = []
        if self.diagram and self.diagram.rule.rank:
            self.draw_diagram(self.diagram)

    def draw_diagram(self, diagram: BracketingDiagram) -> None:
        raise NotImplementedError

    def follow_marked_nodes(self) -> None:
        marked = self.diagram.marked if self.diagram else ()
        if rects := [area for area, node in self.areas if node in marked]:
            self.scroll_into_view(rects[0])

    def _on_click(self, point: QPointF) -> None:
        """Emit `node_clicked` for the node with the smallest area that contains `point`."""
        hits = [
            (area.width() * area.height(), node)
            for area, node in self.areas
            if area.contains(point)
        ]
        if hits:
            self.node_clicked.emit(min(hits)[1])


class Matrix(_BracketingCanvas):
    """A column for each child in source order, and a row for each in target order."""

    def draw_diagram(self, diagram: BracketingDiagram) -> None:
        tree, colors, nodes = diagram.tree, get_theme_colors(), diagram.list_nodes()
        order = tree.permutation
        grid = AlignmentGrid(
            self,
            [*map(diagram.get_child_name, sorted(order))],
            [*map(diagram.get_child_name, order)],
        )
        heights: dict[int, int] = {}
        for node in reversed(nodes):
            heights[node] = max(
                (heights[member] + 1 for member in tree.get_members(node)), default=0
            )
        max_inset = _MAX_INSET_RATIO * grid.row_height
        for node in nodes:
            inset = max_inset * (1 - heights[node] / max(*heights.values(), 1)) + 1
            self._draw_node(diagram, grid, node, inset, heights[node] > 0)
        for index, child in enumerate(order):
            grid.add_link(child, index, colors.foreground if child in heights else colors.grid_line)

    def _draw_node(
        self,
        diagram: BracketingDiagram,
        grid: AlignmentGrid,
        node: int,
        inset: float,
        is_group: bool,
    ) -> None:
        columns, rows = (find_bit_spans(side[node]) for side in diagram.tree.sides)
        pen, is_marked = diagram.create_pen(node), node in diagram.marked
        for span_pair in product(columns, rows):
            area = grid.area(*span_pair)
            self.areas.append((area, node))
            if is_group or is_marked:
                fill = make_translucent(pen.color(), 0.2 if is_marked else 0.04)
                self.drawing.addRect(area.adjusted(inset, inset, -inset, -inset), pen, fill)
        column_gaps, row_gaps = (
            [(end, start) for (_, end), (start, _) in pairwise(side)] for side in (columns, rows)
        )
        for gap in (*product(column_gaps, rows), *product(columns, row_gaps)):
            area = grid.area(*gap).adjusted(inset, inset, -inset, -inset)
            self.drawing.addRect(area, QPen(Qt.PenStyle.NoPen), create_gap_brush()).setZValue(-1)


class Trees(_BracketingCanvas):
    """The leaves are in target order, unless only the source's order keeps groups together."""

    def draw_diagram(self, diagram: BracketingDiagram) -> None:
        tree, colors, left = diagram.tree, get_theme_colors(), 0.0
        gaps = [
            any(len(find_bit_spans(side[n])) > 1 for n in diagram.list_nodes())
            for side in tree.sides
        ]
        side = tree.sources if gaps == [False, True] else tree.targets

        def sort_nodes(nodes: Sequence[int]) -> list[int]:
            return sorted(nodes, key=lambda node: side[node] & -side[node])

        def list_preorder(node: int) -> list[int]:
            return [
                node,
                *(
                    n
                    for member in sort_nodes(tree.get_members(node))
                    for n in list_preorder(member)
                ),
            ]

        for root in sort_nodes(diagram.roots):
            nodes = list_preorder(root)
            ends = tuple(index + len(list_preorder(node)) for index, node in enumerate(nodes))
            outline = Tree(tuple(_format_node_label(diagram, node) for node in nodes), ends)
            drawing = TreeDrawing(self, outline, baseline=True, variables=range(len(nodes)))
            drawing.move_by(left, 0)
            left = drawing.columns[0][1] + _TREE_SPACING
            for index, node in enumerate(nodes):
                pen, is_marked = diagram.create_pen(node), node in diagram.marked
                border = pen.color() if is_marked or tree.get_members(node) else colors.muted
                fill = blend_colors(border, colors.background, 0.25) if is_marked else None
                drawing.set_node_style(index, colors.foreground, fill, border, pen.widthF())
                self.areas.append((drawing.boxes[index], node))


class Drawings(QWidget):
    """The `Matrix` and the `Trees` of one `BracketingDiagram`."""

    node_clicked = Signal(int)
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._canvases = self.matrix, self.trees = Matrix(), Trees()
        self._layout = create_row(*self._canvases)
        self._layout.setSpacing(_CANVAS_SPACING)
        create_panel(self._layout, self, margin=0)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for canvas in self._canvases:
            canvas.setSizePolicy(self.sizePolicy())
            canvas.node_clicked.connect(self.node_clicked)

    def show_diagram(self, diagram: BracketingDiagram) -> None:
        for canvas in self._canvases:
            canvas.diagram = diagram
            canvas.redraw()
            canvas.follow_marked_nodes()

    def can_fit(self, orientation: Qt.Orientation) -> bool:
        """Return whether both drawings fit at full size when laid out in `orientation`."""
        lengths, breadths = zip(*self._measure_drawings(orientation), strict=True)
        size = self.size() if orientation == Qt.Orientation.Horizontal else self.size().transposed()
        return sum(lengths) + _CANVAS_SPACING <= size.width() and max(breadths) <= size.height()

    def arrange(self, orientation: Qt.Orientation | None, single_index: int) -> None:
        """Show both drawings in `orientation` or, if it is None, only that at `single_index`."""
        directions, is_vertical = QBoxLayout.Direction, orientation == Qt.Orientation.Vertical
        self._layout.setDirection(directions.TopToBottom if is_vertical else directions.LeftToRight)
        for index, (length, _) in enumerate(self._measure_drawings(orientation)):
            self._canvases[index].setVisible(orientation is not None or index == single_index)
            self._layout.setStretch(index, length)

    def resizeEvent(self, event: object) -> None:
        self.resized.emit()

    def _measure_drawings(self, orientation: Qt.Orientation | None) -> list[tuple[int, int]]:
        """Return each drawing's extent along `orientation`, and across it."""
        sizes = [canvas.sceneRect().size().toSize() for canvas in self._canvases]
        if orientation == Qt.Orientation.Vertical:
            sizes = [size.transposed() for size in sizes]
        return [(size.width(), size.height()) for size in sizes]


def _format_node_label(diagram: BracketingDiagram, node: int) -> str:
    if not diagram.tree.get_members(node):
        return diagram.get_child_name(node)
    if not diagram.shows_patterns or (pattern := diagram.tree.get_pattern(node)) is None:
        return format_node_name(diagram.rule, diagram.tree, node)
    return format_permutation(pattern) if pattern[2:] else "< >" if pattern[0] else "[ ]"
