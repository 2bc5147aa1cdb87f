"""The drawings of a derivation: its two derived trees, and its tree of rules."""

from collections import defaultdict
from itertools import accumulate, product

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPen

from engine.corpus import Tree
from engine.grammar.derived import ROOT, SOURCE, TARGET, DerivationTree, DerivedTree, Origin, Slot
from workbench.replay.rewriting import format_rule_name
from workbench.reporting.formatting import format_count
from workbench.ui.graphics.linked_trees import LINK_LEVELS, LinkedTrees
from workbench.ui.graphics.tree_canvas import MIN_GAP, TreeCanvas, TreeSpec
from workbench.ui.graphics.tree_drawing import TreeDrawing, TreeLayout, get_label_metrics
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_SLOT_CLICK_MARGIN = 8
_INDENTED_LAYOUT = TreeLayout(1.2, is_indented=True)
_MIN_FOLDING_WIDTH = 22
"""In label heights. A narrower view has no room for the siblings of a rule, even when folded."""


class DerivedTrees(TreeCanvas):
    """Draws the marked step in orange, and boxes and connects each open pair of nonterminals."""

    slot_clicked = Signal(object)
    step_clicked = Signal(int)

    max_scale = 1.4

    def __init__(self) -> None:
        super().__init__()
        self.steps, self.start = DerivationTree(), ""
        self.selected: Slot | None = None
        self.slot_boxes: list[tuple[QRectF, Slot]] = []
        self.marked: int | None = None
        """The index of the highlighted step, or None for the last step."""
        self._sides: list[DerivedTree] = []
        self._focus_rects: list[QRectF] = []

    def show_steps(self, steps: DerivationTree) -> None:
        self.steps = steps
        self.reset_folds()
        self.redraw()

    def get_focus_rects(self) -> list[QRectF]:
        return self._focus_rects

    def find_word_node(self, word_index: int) -> int | None:
        word_nodes = self._sides[SOURCE].word_nodes
        return (
            word_nodes[word_index] if len(word_nodes) == len(self.word_strip.marked.words) else None
        )

    def draw(self) -> None:
        steps, pending = self.steps, set(self.steps.open_slots)
        self._sides = sides = (
            [steps.derived(SOURCE), steps.derived(TARGET)]
            if steps
            else [DerivedTree(Tree((self.start,), (1,)), (Origin(-1, ROOT),))] * 2
        )
        marked = len(steps) - 1 if self.marked is None else self.marked
        slots = [
            {
                node: origin.slot
                for node, origin in enumerate(side.origins)
                if origin.slot and origin.slot in pending
            }
            for side in sides
        ]
        marked_nodes = [
            [node for node, origin in enumerate(side.origins) if origin.step == marked]
            for side in sides
        ]
        specs = list(map(self._create_spec, sides, slots, marked_nodes, strict=True))
        source_layout, target_layout = self.plan_layouts(*specs, extra_levels=LINK_LEVELS)
        trees = LinkedTrees(
            self,
            (sides[SOURCE].tree, sides[TARGET].tree),
            (slots[SOURCE], slots[TARGET]),
            (source_layout, target_layout),
        )
        size, focus = self.get_available_size(), [spec.focus for spec in specs]
        if size and all(focus) and trees.width > size.width() + 1:
            trees.align_nodes(focus[SOURCE][0], focus[TARGET][0], size.width() / 3)
        self.tree_drawings, self.slot_boxes = trees.sides, []
        for drawing, side_slots, nodes in zip(trees.sides, slots, marked_nodes, strict=True):
            self._style_side(drawing, side_slots, nodes)
        self._add_links(trees, slots)
        boxes = [
            [drawing.boxes[node] for node in nodes]
            for drawing, nodes in zip(trees.sides, focus, strict=True)
        ]
        # The nodes nearest to the links come first, because they show the words of both sides.
        middle_y = (trees.source.boxes[-1].bottom() + trees.target.boxes[-1].top()) / 2
        first_boxes = [side_boxes[0] for side_boxes in boxes if side_boxes]
        self._focus_rects = [
            *(QRectF(box.x(), middle_y, box.width(), 1) for box in first_boxes),
            *first_boxes,
            *sorted(boxes[SOURCE] + boxes[TARGET], key=lambda box: abs(box.y() - middle_y)),
        ]

    def click_drawing(self, point: QPointF) -> None:
        margin = _SLOT_CLICK_MARGIN
        if nearby_slots := [
            ((box.center() - point).manhattanLength(), slot)
            for box, slot in self.slot_boxes
            if box.adjusted(-margin, -margin, margin, margin).contains(point)
        ]:
            self.slot_clicked.emit(min(nearby_slots)[1])
            return
        for drawing, side in zip(self.tree_drawings, self._sides, strict=True):
            if (node := drawing.find_node_at(point)) is not None:
                self.step_clicked.emit(side.origins[node].step)
                return

    def _create_spec(
        self, side: DerivedTree, slots: dict[int, Slot], marked_nodes: list[int]
    ) -> TreeSpec:
        tree = side.tree
        selected_nodes = [node for node, slot in slots.items() if slot == self.selected]
        children = [child for node in marked_nodes for child in tree.children(node)]
        slot_counts = [0, *accumulate(node in slots for node in range(len(tree)))]
        finished = {
            node for node, end in enumerate(tree.ends) if slot_counts[node] == slot_counts[end]
        }
        return TreeSpec(tree, [*selected_nodes, *marked_nodes, *children], slots, finished)

    def _get_slot_color(self, slot: Slot) -> QColor:
        palette = get_theme_colors()
        return palette.green if self.steps.is_adjunction_slot(slot) else palette.blue

    def _style_side(
        self, drawing: TreeDrawing, slots: dict[int, Slot], marked_nodes: list[int]
    ) -> None:
        palette = get_theme_colors()
        drawing.highlight_fragment(marked_nodes, palette.orange)
        for node in marked_nodes:
            drawing.set_node_style(node, palette.orange, None, None)
        for node, slot in slots.items():
            if node in drawing.visible_nodes:
                color = self._get_slot_color(slot)
                opacity, width = (0.3, 3) if slot == self.selected else (0.12, 1)
                fill_color = blend_colors(color, palette.background, opacity)
                drawing.set_node_style(node, palette.foreground, fill_color, color, width)
                self.slot_boxes.append((drawing.boxes[node], slot))

    def _add_links(self, trees: LinkedTrees, slots: list[dict[int, Slot]]) -> None:
        target_node_by_slot = {slot: node for node, slot in slots[TARGET].items()}
        for node, slot in slots[SOURCE].items():
            trees.add_link(node, target_node_by_slot[slot], self._get_slot_color(slot))
        # `DerivationTree.alignment` would derive both trees again at each step.
        step_words: dict[int, tuple[dict[int, int], ...]] = defaultdict(lambda: ({}, {}))
        for side_index, side in enumerate(self._sides):
            for node, (step, _, word) in enumerate(side.origins):
                if word is not None:
                    step_words[step][side_index][word] = node
        color = get_theme_colors().muted
        for step, (source_nodes, target_nodes) in step_words.items():
            links = self.steps.steps[step].rule.links or product(source_nodes, target_nodes)
            for source_word, target_word in links:
                nodes = source_nodes[source_word], target_nodes[target_word]
                trees.add_link(*nodes, color, dashed=True)


def build_rule_tree(steps: DerivationTree) -> tuple[Tree, list[int]]:
    """Return the tree of the rules of `steps`, and the step index of each of its nodes."""
    children: dict[int, list[int]] = defaultdict(list)
    for step_index, (slot, rule) in sorted(enumerate(steps.steps), key=lambda entry: entry[1].slot):
        children[slot.step] += [step_index] * (not rule.is_null_adjunction)
    order, pending = [], [0]
    while pending:
        order.append(step_index := pending.pop())
        pending += reversed(children[step_index])
    sizes: dict[int, int] = {}
    for step_index in reversed(order):
        sizes[step_index] = 1 + sum(sizes[child] for child in children[step_index])
    labels = tuple(format_rule_name(steps.steps[step_index].rule) for step_index in order)
    ends = tuple(node + sizes[step_index] for node, step_index in enumerate(order))
    return Tree(labels, ends), order


class RuleTree(TreeCanvas):
    """A node for each rule. A dashed branch is an adjunction, and a solid one a substitution."""

    max_scale = 1.15

    def __init__(self) -> None:
        super().__init__()
        self.steps, self._current_node = DerivationTree(), 0
        self.complete_tree: Tree | None = None
        """The tree at the last step, which determines the layout of all steps."""
        self.setToolTip("The derivation tree: solid branches substitute, and dashed ones adjoin")

    def show_steps(self, steps: DerivationTree) -> None:
        self.steps = steps
        self.reset_folds()
        self.redraw()

    def get_focus_rects(self) -> list[QRectF]:
        return [
            drawing.boxes[node]
            for drawing in self.tree_drawings
            for node in (
                self._current_node,
                *drawing.outline.list_ancestors(self._current_node)[:2],
            )
        ]

    def draw(self) -> None:
        steps, palette, self.tree_drawings = self.steps, get_theme_colors(), ()
        if not steps:
            return
        tree, order = build_rule_tree(steps)
        last_step, nodes = len(steps) - 1, range(len(tree))
        # A null adjunction has no node, so the view follows the rule that has its site.
        followed_step = last_step if last_step in order else steps.steps[-1].slot.step
        self._current_node = order.index(followed_step)
        layout = self._plan_layout(tree)
        drawing = TreeDrawing(self, tree, variables=nodes, layout=layout)
        self.tree_drawings = [drawing]
        for node in drawing.visible_nodes:
            is_last, slot = order[node] == last_step, steps.steps[order[node]].slot
            border_color = palette.orange if is_last else palette.muted
            drawing.set_node_style(node, palette.foreground, None, border_color, 1 + 2 * is_last)
            if steps.is_adjunction_slot(slot):
                drawing.restyle_branch(node, QPen(palette.green, 2, Qt.PenStyle.DashLine))

    def measure_width(self, tree: Tree) -> float:
        return get_label_metrics(self.font()).measure_width(tree, range(len(tree)), MIN_GAP)

    def _plan_layout(self, tree: Tree) -> TreeLayout:
        size, label_height = self.get_available_size(), get_label_metrics(self.font()).height
        min_width = min(
            self.measure_width(self.complete_tree or tree), _MIN_FOLDING_WIDTH * label_height
        )
        if size and size.width() < min_width:
            return _INDENTED_LAYOUT
        spec = TreeSpec(tree, [self._current_node], range(len(tree)), summarize=_summarize_rules)
        return self.plan_layouts(spec)[0]


def _summarize_rules(tree: Tree, node: int) -> str:
    return f"+{format_count(tree.ends[node] - node - 1, 'rule')}"
