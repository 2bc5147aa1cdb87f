"""A pair's tree over its alignment grid, with minimal rules as tiles and phrases as boxes."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil, floor

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPen
from PySide6.QtWidgets import QGraphicsItem

from engine.corpus import Tree
from engine.corpus.links import Link
from engine.extract.one_pair import Tiling
from engine.extract.spans import Span
from workbench.corpora.ghkm_steps import GhkmSteps, Phase
from workbench.corpora.pair_analysis import Focus, PairAnalysis
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.graphics.pinned_labels import PinnedLabels
from workbench.ui.graphics.tree_drawing import TreeDrawing
from workbench.ui.views.data.ghkm_overlay import GhkmOverlay
from workbench.ui.views.data.tile_colors import assign_color_indices
from workbench.ui.widgets.theme import (
    blend_colors,
    get_theme_colors,
    get_tile_colors,
    make_translucent,
)

_NO_PEN = QPen(Qt.PenStyle.NoPen)
_LABEL_GAP, _WORD_MARGINS = 8, 14
_GRID_TOP = 0.7
"""In rows, from the middle of the source words."""
_MAX_SHORT_LENGTH = 8
_SHORT_PAIR_LABEL, _LONG_PAIR_LABEL = "0|0–0,0–0", "00…"
"""Columns are wide enough for these node labels, so that no step or edit moves the grid."""


class PairDrawing(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.tree_drawing: TreeDrawing | None = None
        self._analysis: PairAnalysis | None = None
        self._gold: Sequence[Link] = ()
        self._focus = Focus()
        self._step: tuple[GhkmSteps, int] | None = None
        self._overlay: GhkmOverlay | None = None
        self._color_indices: dict[int, int] = {}
        self._column_boundaries, self._row_height = [0.0], 1.0

    def show_analysis(self, analysis: PairAnalysis, gold: Sequence[Link]) -> None:
        if not self._analysis or analysis.pair.tree != self._analysis.pair.tree:
            self._color_indices = {}
        if analysis.tiling:
            assign_color_indices(analysis.tiling, self._color_indices)
        self._analysis, self._gold, self._focus, self._step = analysis, gold, Focus(), None
        self.redraw()

    def show_step(self, steps: GhkmSteps, step_index: int) -> None:
        """Show only what is known by `step_index`. Call `show_focus` next, to style the nodes."""
        assert self.tree_drawing
        self._step = steps, step_index
        if not self._overlay:
            rows = [self._get_rows((row, row + 1)) for row in range(len(self._target_tiles))]
            self._overlay = GhkmOverlay(self, self.tree_drawing, steps, rows)
        self._overlay.show_step(step_index)

    def get_tile_color(self, tile: int) -> QColor:
        return self._tile_colors[self._color_indices[tile]]

    def scroll_to_start(self) -> None:
        self.centerOn(self.sceneRect().left(), 0)

    def scroll_to_spans(self, source: Span, target: Span) -> None:
        if self.tree_drawing:
            self.labels.scroll_into_view(self.get_area(source, target))

    def scroll_to_node(self, node: int) -> None:
        """Show `node` with its label and, if there is room, with its cells of the grid."""
        assert self.tree_drawing
        box = self.tree_drawing.boxes[node].adjusted(0, -self._row_height, 0, self._row_height)
        with_cells = box.united(self._span_item.rect())
        self.labels.scroll_into_view(with_cells if self.labels.can_show(with_cells) else box)

    def get_area(self, source: Span, target: Span) -> QRectF:
        left, right = (self._column_boundaries[boundary] for boundary in source)
        top, bottom = ((boundary + _GRID_TOP) * self._row_height for boundary in target)
        return QRectF(left, top, right - left, bottom - top)

    def get_cell_rect(self, link: Link) -> QRectF:
        return self.get_area((link[0], link[0] + 1), (link[1], link[1] + 1))

    def show_focus(self, focus: Focus) -> None:
        self._focus = focus
        if not (self._analysis and self.tree_drawing):
            return
        self._span_item.setRect(self.get_area(focus.source, focus.target))
        self._span_item.setVisible(not self._span_item.rect().isEmpty())
        self._blocking_link_item.setVisible(focus.blocking_link is not None)
        self._blocking_link_item.setRect(
            self.get_cell_rect(focus.blocking_link or (0, 0)).adjusted(-4, -4, 4, 4)
        )
        if tiling := self._analysis.tiling:
            self._style_tiles(tiling, set(focus.nodes))

    def draw(self) -> None:
        self.tree_drawing, analysis, colors = None, self._analysis, get_theme_colors()
        self._overlay, self._tile_colors = None, get_tile_colors()
        if analysis is None or not analysis.pair.source:
            return
        words = analysis.pair.source
        flat_tree = Tree(("", *words), (len(words) + 1, *range(2, len(words) + 2)))
        tree = analysis.pair.tree or flat_tree
        self.tree_drawing = drawing = TreeDrawing(self, self._pad_words(tree), baseline=True)
        if tree is flat_tree:
            drawing.hide_root()
        columns = [drawing.columns[node] for node in range(len(tree)) if tree.is_word(node)]
        self._column_boundaries = [*(left for left, _ in columns), columns[-1][1]]
        self._row_height = QFontMetricsF(self.font()).height() + 2
        self._source_tiles, self._target_tiles = analysis.compute_word_tiles()
        self._tile_items: defaultdict[int | None, list[QGraphicsItem]] = defaultdict(list)
        self._node_states: dict[int, tuple[bool, bool, bool]] = {}
        self._draw_grid(analysis)
        self._draw_target_words(analysis)
        self._draw_links(analysis)
        # A translucent fill over a long span would take most of a step's time to paint.
        self._span_item = self.drawing.addRect(QRectF(), QPen(colors.orange, 2.5))
        self._blocking_link_item = self.drawing.addEllipse(QRectF(), QPen(colors.orange, 3))
        if self._step:
            self.show_step(*self._step)
        self.show_focus(self._focus)

    def _pad_words(self, tree: Tree) -> Tree:
        if not (self._analysis and self._analysis.pair.tree):
            return tree
        is_short = len(self._analysis.pair.source) <= _MAX_SHORT_LENGTH
        measure = self.fontMetrics().horizontalAdvance
        width, space = measure(_SHORT_PAIR_LABEL if is_short else _LONG_PAIR_LABEL), "\N{NBSP}"
        labels = list(tree.labels)
        for node in filter(tree.is_word, range(len(tree))):
            padding = space * ceil(
                (width - _WORD_MARGINS - measure(labels[node])) / (2 * measure(space))
            )
            labels[node] = padding + labels[node] + padding
        return Tree(tuple(labels), tree.ends)

    def _get_rows(self, target: Span) -> QRectF:
        rect = self.get_area((0, len(self._column_boundaries) - 1), target)
        return rect.adjusted(-self._label_width, 0, 0, 0)

    def _style_tiles(self, tiling: Tiling, focused_nodes: set[int]) -> None:
        """Color the tiles that have been cut, and outline the frontier nodes that are known."""
        drawing, colors = self.tree_drawing, get_theme_colors()
        assert drawing
        phases = dict.fromkeys(tiling.spans, Phase.DONE)
        if self._step:
            steps, step_index = self._step
            phases = {tile: steps.get_phase(tile, step_index) for tile in phases}
        for node, tile in enumerate(tiling.owners):
            is_cut, is_focused = phases[tile] >= Phase.CUT, node in focused_nodes
            is_frontier = node == tile and phases[tile] >= Phase.FRONTIER
            if self._node_states.get(node) == (state := (is_cut, is_frontier, is_focused)):
                continue
            self._node_states[node] = state
            color = self.get_tile_color(tile) if is_cut else colors.foreground
            fill = blend_colors(color, colors.background, 0.25) if is_cut else None
            border = colors.orange if is_focused else color if is_frontier else None
            drawing.set_node_style(node, colors.foreground, fill, border, 1.5 + is_focused)
            for child in drawing.tree.children(node):
                drawing.restyle_branch(child, QPen(color, 2) if is_cut else QPen(colors.muted, 1))
            for item in self._tile_items[node]:
                item.setVisible(is_cut)
        self._phrase_boxes.setVisible(phases.get(0, Phase.DONE) is Phase.DONE)

    def _draw_grid(self, analysis: PairAnalysis) -> None:
        colors, pair = get_theme_colors(), analysis.pair
        grid_rect = self.get_area((0, len(pair.source)), (0, len(pair.target)))
        pen = QPen(colors.grid_line, 1)
        for left in self._column_boundaries:
            self.drawing.addLine(left, grid_rect.top(), left, grid_rect.bottom(), pen)
        for row in range(len(pair.target) + 1):
            top = grid_rect.top() + row * self._row_height
            self.drawing.addLine(0, top, grid_rect.right(), top, pen)
        pen = QPen(make_translucent(colors.foreground, 0.35), 1)
        self._phrase_boxes = self.drawing.addRect(QRectF(), _NO_PEN)
        for first, end, low, high in analysis.phrase_boxes:
            # Larger boxes have a smaller inset, so that nested boxes do not coincide.
            inset = 1.5 - min(end - first + high - low - 2, 10) * 0.45
            box = self.get_area((first, end), (low, high)).adjusted(inset, inset, -inset, -inset)
            self.drawing.addRect(box, pen).setParentItem(self._phrase_boxes)

    def _draw_target_words(self, analysis: PairAnalysis) -> None:
        colors, pair = get_theme_colors(), analysis.pair
        aligned_positions = {target for _, target in pair.links}
        number_width = self.fontMetrics().horizontalAdvance(f"{len(pair.target)} ") + _LABEL_GAP
        self._label_width = 0.0
        for position, (word, tile) in enumerate(zip(pair.target, self._target_tiles, strict=True)):
            top = (position + _GRID_TOP) * self._row_height + 1
            number = self.add_text(str(position + 1), colors.muted)
            number.setPos(-number.boundingRect().width() - _LABEL_GAP, top)
            color = colors.foreground if position in aligned_positions else colors.muted
            label = self.add_text(word, color)
            label.setPos(-label.boundingRect().width() - number_width - 2, top)
            self._label_width = max(self._label_width, 4 - label.x())
            if tile is not None:
                fill = blend_colors(self.get_tile_color(tile), colors.background, 0.25)
                area = label.sceneBoundingRect().adjusted(-4, 0, 4, 0)
                (background := self.drawing.addRect(area, _NO_PEN, fill)).setZValue(-1)
                self._tile_items[tile].append(background)
        rows, half_height = self._get_rows((0, len(pair.target))), self._row_height / 2 + 2
        self.labels = PinnedLabels.attach(
            self,
            QRectF(rows.left(), -half_height, rows.width(), 2 * half_height),
            QRectF(rows.left(), rows.top(), self._label_width - 4, rows.height()),
        )

    def _draw_links(self, analysis: PairAnalysis) -> None:
        colors = get_theme_colors()
        for link in analysis.pair.links:
            tile, area = (
                self._source_tiles[link[0]],
                self.get_cell_rect(link).adjusted(3, 3, -3, -3),
            )
            # The neutral square shows until a step cuts the tile. Both are opaque.
            for color in (
                (colors.blue,) if tile is None else (colors.muted, self.get_tile_color(tile))
            ):
                opacity = 0.4 if link in analysis.pair.possible else 1
                square = self.drawing.addRect(
                    area, _NO_PEN, blend_colors(color, colors.background, opacity)
                )
            self._tile_items[tile].append(square)
        for link in self._gold:
            ring = QRectF(0, 0, self._row_height / 2, self._row_height / 2)
            ring.moveCenter(self.get_cell_rect(link).center())
            self.drawing.addEllipse(ring, QPen(colors.foreground, 1.5), colors.background)

    def _find_row(self, point: QPointF) -> int:
        return floor(point.y() / self._row_height - _GRID_TOP)
