"""A canvas that fits trees to its size: first by tighter spacing, and then by folding."""

from collections.abc import Callable, Collection, Container, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from engine.corpus import Tree
from workbench.ui.graphics.fitting_canvas import FittingCanvas
from workbench.ui.graphics.tree_drawing import (
    DEFAULT_LAYOUT,
    TreeDrawing,
    TreeLayout,
    get_label_metrics,
)
from workbench.ui.graphics.tree_folding import TreeOutline, choose_folds

_MIN_LEVEL_SPACING, _TIGHT_LEVEL_SPACING, _FOLDED_LEVEL_SPACING = 0.87, 1.25, 1.5
"""A triangle needs more height than a branch."""
_MIN_BOX_SCALE = 0.72
MIN_GAP = 2
_MAX_SUMMARY_LENGTH = 16


def summarize_words(tree: Tree, node: int) -> str:
    """Return the words under `node`, or only the outer ones if they are long."""
    words = tree.get_words(node)
    text = " ".join(words)
    if len(words) <= 2 or len(text) <= _MAX_SUMMARY_LENGTH:
        return text
    return f"{words[0]} … {words[-1]}"


def _create_layout(level_spacing: float, gap: float) -> TreeLayout:
    """Return a layout with `level_spacing`, whose boxes shrink to leave room for the branches."""
    box_scale = min(max(level_spacing / _FOLDED_LEVEL_SPACING, _MIN_BOX_SCALE), 1)
    return TreeLayout(level_spacing / box_scale, gap, box_scale=box_scale)


class TreeSpec(NamedTuple):
    tree: Tree
    focus: Sequence[int]
    """The nodes that must be visible. Those near the first are unfolded first."""
    variables: Collection[int] = ()
    finished: Container[int] = ()
    summarize: Callable[[Tree, int], str] = summarize_words


class TreeCanvas(FittingCanvas):
    """`draw` calls `plan_layouts`, and stores what it draws in `tree_drawings`."""

    def __init__(self) -> None:
        super().__init__()
        self.tree_drawings: Sequence[TreeDrawing] = ()
        self._revealed: dict[int, list[int]] = {}
        """By the index of a tree, the nodes that the user has revealed, most recent first."""
        self.clicked.connect(self._on_click)
        self.word_strip.word_clicked.connect(self._reveal_word)

    def get_focus_rects(self) -> list[QRectF]:
        """Return the areas to keep in view, most important first."""
        return []

    def click_drawing(self, point: QPointF) -> None:
        """Handle a click that unfolds nothing."""

    def reset_folds(self) -> None:
        """Let the next drawing fold the nodes that the user has revealed."""
        self._revealed = {}

    def reveal_nodes(self, tree_index: int, nodes: Sequence[int]) -> None:
        """Unfold the tree at `tree_index` down to `nodes`, and scroll to them."""
        previous_nodes = self._revealed.pop(tree_index, [])
        self._revealed[tree_index] = [*nodes, *previous_nodes]
        self.redraw()

    def follow_focus(self) -> None:
        if self._revealed:
            tree_index, (node, *_) = list(self._revealed.items())[-1]
            drawing = self.tree_drawings[tree_index]
            subtree = range(node, drawing.tree.ends[node])
            self.scroll_into_view(drawing.boxes[node], drawing.get_bounding_rect(subtree))
        elif rects := self.get_focus_rects():
            self.scroll_into_view(*rects)

    def get_max_scale(self) -> float:
        # The size of a folded tree varies by step, and its labels should not.
        return 1 if any(drawing.folds for drawing in self.tree_drawings) else self.max_scale

    def plan_layouts(self, *specs: TreeSpec, extra_levels: float = 0) -> list[TreeLayout]:
        """Return the layouts of `specs`, which are stacked with `extra_levels` between them."""
        if (size := self.get_available_size()) is None:
            return [DEFAULT_LAYOUT] * len(specs)
        metrics = get_label_metrics(self.font())
        outlines = [TreeOutline(spec.tree) for spec in specs]
        depths = [outline.compute_depth() for outline in outlines]
        free_height = size.height() / metrics.height - 1

        def compute_spacing(depth: int) -> float:
            return min(free_height / max(depth + extra_levels, 1), DEFAULT_LAYOUT.level_spacing)

        if (spacing := compute_spacing(sum(depths))) >= _MIN_LEVEL_SPACING:
            for gap in DEFAULT_LAYOUT.gap, MIN_GAP:
                if all(
                    metrics.measure_width(spec.tree, spec.variables, gap) <= size.width()
                    for spec in specs
                ):
                    return [_create_layout(spacing, gap)] * len(specs)

        def measure_summary(spec: TreeSpec, node: int) -> float:
            return metrics.measure_label(spec.summarize(spec.tree, node), True) + MIN_GAP

        level_count, all_folds = int(free_height / _FOLDED_LEVEL_SPACING - extra_levels), []
        for index, (spec, outline) in enumerate(zip(specs, outlines, strict=True)):
            folds = choose_folds(
                outline,
                [width + MIN_GAP for width in metrics.measure_tree(spec.tree, spec.variables)],
                partial(measure_summary, spec),
                [*self._revealed.get(index, ()), *spec.focus, *outline.children[0], 0],
                size.width(),
                max(level_count - sum(depths) + depths[index], level_count // len(specs)),
                spec.finished,
            )
            depths[index] = outline.compute_depth(folds)
            all_folds.append({node: spec.summarize(spec.tree, node) for node in folds})
        if (spacing := compute_spacing(sum(depths))) < _TIGHT_LEVEL_SPACING:
            spacing = _FOLDED_LEVEL_SPACING if any(all_folds) else _TIGHT_LEVEL_SPACING
        return [_create_layout(spacing, MIN_GAP)._replace(folds=folds) for folds in all_folds]

    def _on_click(self, point: QPointF) -> None:
        for tree_index, drawing in enumerate(self.tree_drawings):
            if (node := drawing.find_fold_at(point)) is not None:
                self.reveal_nodes(tree_index, [node, *drawing.outline.children[node]])
                return
        self.click_drawing(point)

    def _reveal_word(self, word_index: int) -> None:
        if (node := self.find_word_node(word_index)) is not None:
            self.reveal_nodes(0, [node])

    def find_word_node(self, word_index: int) -> int | None:
        """Return the node of the first tree for the strip's word at `word_index`, if it has one."""
        tree = self.tree_drawings[0].tree
        return list(filter(tree.is_word, range(len(tree))))[word_index]
