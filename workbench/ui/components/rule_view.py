"""A rule as two linked trees, as a matrix, and in the usual notations."""

import html
import textwrap
from itertools import product

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QTextBrowser, QWidget

from engine.corpus import Tree
from engine.grammar import GAP, Fragment, Rule, Side, Variable
from engine.grammar.derived import EMPTY
from engine.grammar.notations import format_subscript, in_each_notation
from engine.grammar.rule import Leaf
from workbench.ui.graphics.alignment_grid import AlignmentGrid
from workbench.ui.graphics.linked_trees import LINK_LEVELS, LinkedTrees
from workbench.ui.graphics.tree_canvas import TreeCanvas, TreeSpec
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_colored_text
from workbench.ui.widgets.theme import blend_colors, get_theme_colors


class _RuleCanvas(TreeCanvas):
    max_scale = 1.25

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.rule: Rule | None = None
        self._hint = hint
        self.redraw()

    def show_rule(self, rule: Rule | None) -> None:
        self.rule = rule
        self.invalidate()

    def draw(self) -> None:
        if self.rule is None:
            self.add_text(self._wrap_hint(), get_theme_colors().muted)
        else:
            self.draw_rule(self.rule)

    def draw_rule(self, rule: Rule) -> None:
        raise NotImplementedError

    def _wrap_hint(self) -> str:
        size, hint_width = (
            self.get_available_size(),
            self.fontMetrics().horizontalAdvance(self._hint),
        )
        if size is None or hint_width <= size.width():
            return self._hint
        return textwrap.fill(
            self._hint, max(int(0.9 * len(self._hint) * size.width() / hint_width), 10)
        )


class RuleView(_RuleCanvas):
    _leaf_rect = QRectF()

    def get_focus_rects(self) -> list[QRectF]:
        return [self._leaf_rect] if self.rule else []

    def draw_rule(self, rule: Rule) -> None:
        palette, (source, target) = get_theme_colors(), map(_SideTree, rule.sides)
        hides_root = not rule.target.is_tree and rule.target.label == rule.source.label
        # Every node is in focus, because a fold would hide a part of the rule.
        specs = (
            TreeSpec(side.tree, range(len(side.tree)), side.variables) for side in (source, target)
        )
        layout, _ = self.plan_layouts(*specs, extra_levels=LINK_LEVELS - hides_root)
        trees = LinkedTrees(
            self, (source.tree, target.tree), (source.variables, target.variables), (layout, layout)
        )
        self._leaf_rect = trees.source.boxes[-1].united(trees.target.boxes[-1])
        self._leaf_rect.setLeft(trees.source.columns[0][0])
        if hides_root:
            trees.target.hide_root()
        for drawing, side_tree in zip(trees.sides, (source, target), strict=True):
            for nodes, color in (
                (side_tree.variables, palette.blue),
                (side_tree.sites, palette.green),
            ):
                for node in nodes:
                    drawing.set_node_style(
                        node,
                        palette.foreground,
                        blend_colors(color, palette.background, 0.15),
                        color,
                    )
        for source_index, target_index in product(source.variables, target.variables):
            if source.variables[source_index] == target.variables[target_index]:
                trees.add_link(source_index, target_index, palette.blue)
        for source_index, target_index in rule.links:
            trees.add_link(
                source.words[source_index], target.words[target_index], palette.muted, dashed=True
            )


class MatrixView(_RuleCanvas):
    """A column for each source leaf and a row for each target leaf."""

    def draw_rule(self, rule: Rule) -> None:
        palette, (source, target) = get_theme_colors(), (side.leaves for side in rule.sides)
        grid = AlignmentGrid(self, list(map(_format_leaf, source)), list(map(_format_leaf, target)))
        for (column, source_leaf), (row, target_leaf) in product(
            enumerate(source), enumerate(target)
        ):
            if (
                isinstance(source_leaf, Variable)
                and isinstance(target_leaf, Variable)
                and source_leaf.child == target_leaf.child
            ):
                area: QRectF = grid.area((column, column + 1), (row, row + 1)).adjusted(
                    2, 2, -2, -2
                )
                self.drawing.addRect(area, QPen(Qt.PenStyle.NoPen), palette.blue)
        columns, rows = (
            [index for index, leaf in enumerate(side) if isinstance(leaf, str)]
            for side in (source, target)
        )
        for column, row in rule.links or product(range(len(columns)), range(len(rows))):
            grid.add_link(columns[column], rows[row], palette.muted)


class RulePreview(QWidget):
    def __init__(self, hint: str) -> None:
        super().__init__()
        self.trees, self.matrix, self.notations = RuleView(hint), MatrixView(hint), QTextBrowser()
        self.notations.setPlaceholderText(hint)
        self.modes = ModeStack(
            {"Trees": self.trees, "Matrix": self.matrix, "Notations": self.notations}
        )
        create_panel(
            create_column(
                self.modes, create_row(None, self.modes.switch, None), stretch=self.modes
            ),
            self,
            margin=0,
        )
        self.modes.currentChanged.connect(lambda: self._update_notations())

    @property
    def rule(self) -> Rule | None:
        return self.trees.rule

    def show_rule(self, rule: Rule | None) -> None:
        self.trees.show_rule(rule)
        self.matrix.show_rule(rule)
        self._update_notations()

    def _update_notations(self) -> None:
        if self.modes.currentWidget() is not self.notations:
            return
        rule, muted = self.rule, get_theme_colors().muted
        self.notations.setHtml(
            "".join(
                f"<p>{format_colored_text(name, muted)}<br><big>{html.escape(text)}</big></p>"
                if text
                else f"<p>{format_colored_text(f'{name}: cannot express this rule', muted)}</p>"
                for name, text in (in_each_notation(rule) if rule else {}).items()
            )
        )


class _SideTree:
    """A side as a tree, with the nodes that are its words, its variables and its sites."""

    def __init__(self, side: Side) -> None:
        self.words: list[int] = []
        self.variables: dict[int, int] = {}
        self.sites: list[int] = []
        self._labels: list[str] = []
        self._ends: list[int] = []
        self._visit(side)
        self.tree = Tree(tuple(self._labels), tuple(self._ends))

    def _visit(self, item: Leaf | Fragment) -> None:
        node = len(self._labels)
        self._ends.append(0)
        if not isinstance(item, Fragment):
            self._labels.append(_format_leaf(item))
            self.words += [node] * isinstance(item, str)
            self.variables |= {node: item.child} if isinstance(item, Variable) else {}
        elif item.children == (GAP,) and node and not item.site:
            self._labels.append(f"{item.label}*")
        else:
            site = item.site
            self.sites += [node] * bool(site)
            self._labels.append(
                item.label
                + (format_subscript(site.child + 1) + "!" * site.obligatory if site else "")
            )
            for child in item.children:
                self._visit(child)
            if not item.children:
                self._labels.append(EMPTY)
                self._ends.append(len(self._labels))
        self._ends[node] = len(self._labels)


def _format_leaf(leaf: Leaf) -> str:
    if isinstance(leaf, Variable):
        return leaf.label + format_subscript(leaf.child + 1) + "′" * leaf.segment
    return leaf if isinstance(leaf, str) else "…"
