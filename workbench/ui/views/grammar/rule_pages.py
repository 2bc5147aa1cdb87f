"""The pages on one rule: its shift-reduce factorization, and manual bracketing."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.core.errors import EspalierError
from engine.core.ragged import Ragged
from engine.grammar import Rule
from engine.transform import Bracketing, bracket, cost_of, factorize, parse_bracketing
from workbench.replay.reducing import (
    ShiftReduceStep,
    build_shift_reduce_steps,
    format_source_range,
)
from workbench.session.undo import UndoCommand, UndoStack
from workbench.statistics import rule_costs
from workbench.statistics.complexity_text import format_big_o
from workbench.ui.components.cost_widgets import UNBINARIZED, CostTable, DecodingModelBox
from workbench.ui.views.grammar.binarize_drawings import BracketingDiagram, Drawings
from workbench.ui.views.grammar.parts_label import PartsLabel
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.stepper import Stepper
from workbench.ui.widgets.text_formatting import format_as_sentence, format_colored_text
from workbench.ui.widgets.theme import get_theme_colors

_MAX_PART_LINES = 6


class ShiftReducePage(QWidget):
    def __init__(self, model_box: DecodingModelBox) -> None:
        super().__init__()
        self._model_box = model_box
        self.steps: list[ShiftReduceStep] = []
        self.drawings, self.stepper = Drawings(), Stepper()
        self.state, self.sentence = create_label(markup=True), create_label(markup=True, wrap=True)
        parts = (
            self.drawings,
            FixedHeightLabel(self.state),
            FixedHeightLabel(self.sentence, 2),
            self.stepper,
        )
        create_panel(create_column(*parts, stretch=self.drawings), self, margin=0)
        self.stepper.stepped.connect(self._show_step)
        model_box.changed.connect(
            lambda: self._show_step(self.stepper.step) if self.steps else None
        )

    def show_rule(self, rule: Rule) -> None:
        self._rule, self._tree = rule, factorize(rule.permutation)
        self.steps = build_shift_reduce_steps(self._tree)
        self.stepper.pause()
        self.stepper.set_step_range(len(self.steps) - 1, 0)

    def _show_step(self, step_index: int) -> None:
        step, tree, colors = self.steps[step_index], self._tree, get_theme_colors()
        self.drawings.show_diagram(
            BracketingDiagram(self._rule, tree, step.stack, step.stack[-1:], shows_patterns=True)
        )
        stack = "   ".join(format_source_range(tree, node) for node in step.stack)
        remaining_input = "   ".join(
            str(child + 1) for child in tree.permutation[step.shifted_count :]
        )
        self.state.setText(
            '<span style="white-space: '
            f'pre">{format_colored_text("stack", colors.muted)}   <b>{stack}</b>'
            f"      {format_colored_text('input', colors.muted)}   {remaining_input}</span>"
        )
        caption, model = step.sentence, self._model_box.model
        if step is self.steps[-1]:
            costs = map(cost_of, (tree, bracket(tree.permutation, "none")))
            caption += " Decoding with these groups costs {}, and unbinarized {}.".format(
                *map(model.format_cost, costs)
            )
        description = format_colored_text(caption, colors.foreground)
        self.sentence.setText(
            f"<b>{format_colored_text(step.action, colors.orange)}</b> &nbsp; {description}"
        )


class ManualPage(QWidget):
    def __init__(self, model_box: DecodingModelBox) -> None:
        super().__init__()
        self.undo_stack = UndoStack()
        self.text = QLineEdit(placeholderText="Type brackets, such as ((1 2) 3) 4")
        self.drawings, self.parts, self.costs = (
            Drawings(),
            PartsLabel(_MAX_PART_LINES),
            CostTable(model_box),
        )
        self.prompt = create_label(wrap=True)
        self.ungroup = create_action(
            self, "&Ungroup Last", lambda: self._remove_groups(1), "Backspace", "undo"
        )
        self.restart = create_action(
            self, "Start &Over", lambda: self._remove_groups(self._rule.rank), "", "restart"
        )
        self.commands = [self.ungroup, self.restart]
        buttons = (create_tool_button(action, with_text=True) for action in self.commands)
        results = create_panel(create_column(self.costs, self.parts), margin=0)
        below = create_splitter(Qt.Orientation.Horizontal, (self.drawings, 2), (results, 1))
        controls = create_row("Brackets", self.text, *buttons, stretch=self.text)
        create_panel(
            create_column(controls, FixedHeightLabel(self.prompt), below, stretch=below),
            self,
            margin=0,
        )
        self.text.textEdited.connect(self._parse_brackets)
        self.drawings.node_clicked.connect(self._select_node)
        self.show_rule(rule_costs.parse_rule_or_permutation("1 2"))

    def show_rule(self, rule: Rule) -> None:
        self._rule = rule
        self.undo_stack.clear()
        self._set_bracketing(Bracketing(rule.permutation, Ragged.from_rows([])))

    def _remove_groups(self, group_count: int) -> None:
        groups = [group.tolist() for group in self.tree.groups]
        self._push_bracketing(replace(self.tree, groups=Ragged.from_rows(groups[:-group_count])))

    def _select_node(self, node: int) -> None:
        """Select the root group that contains `node`, or join it with the selected group."""
        tree = self.tree
        root = next(root for root in tree.roots if tree.sources[root] & tree.sources[node])
        if self._selected_node is not None and self._selected_node != root:
            self._push_bracketing(tree.join_nodes([self._selected_node, root]))
        else:
            self._show_bracketing(tree, root if self._selected_node is None else None)

    def _parse_brackets(self, text: str) -> None:
        try:
            self._show_bracketing(parse_bracketing(text, self._rule.permutation), None)
        except EspalierError as error:
            self.prompt.setText(f"{format_as_sentence(str(error))}.")

    def _push_bracketing(self, tree: Bracketing) -> None:
        self.undo_stack.push(
            UndoCommand(
                "Bracketing",
                partial(self._set_bracketing, self.tree),
                partial(self._set_bracketing, tree),
            )
        )

    def _set_bracketing(self, tree: Bracketing) -> None:
        self.text.setText(str(tree) if len(tree.groups) else "")
        self._show_bracketing(tree, None)

    def _show_bracketing(self, tree: Bracketing, selected_node: int | None) -> None:
        self.tree, self._selected_node = tree, selected_node
        marked = () if selected_node is None else (selected_node,)
        self.drawings.show_diagram(BracketingDiagram(self._rule, tree, tree.roots, marked))
        self.parts.show_parts(self._rule, tree)
        for command in self.commands:
            command.setEnabled(len(tree.groups) > 0)
        self._show_costs()

    def _show_costs(self) -> None:
        tree = self.tree
        current_cost, optimal_cost = cost_of(tree), cost_of(bracket(tree.permutation, "optimal"))
        unbinarized_cost = cost_of(bracket(tree.permutation, "none"))
        self.costs.show_costs(
            {UNBINARIZED: unbinarized_cost, "Yours": current_cost, "Optimal": optimal_cost}
        )
        if len(tree.roots) > 1:
            is_first_click = self._selected_node is None
            verb = "Click two children or groups" if is_first_click else "Now click another"
            prompt = f"{verb} to group them. Ungrouped children are combined in one step."
        else:
            prompt = f"Finished. Bitext parsing costs {format_big_o(current_cost.bitext)}"
            if current_cost.bitext > optimal_cost.bitext:
                prompt += f", but {format_big_o(optimal_cost.bitext)} is possible."
            else:
                prompt += ", as low as with the optimal scheme."
        self.prompt.setText(prompt)
