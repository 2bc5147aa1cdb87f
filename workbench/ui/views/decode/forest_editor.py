"""The page on which the user browses the forest, and swaps any rule of the derivation."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from engine.grammar.typesetting import typeset_rule
from workbench.queries.forest_queries import Choices, Position
from workbench.session.session import Session
from workbench.ui.components.derivation_drawings import DerivedTrees
from workbench.ui.views.decode.derivation_editor_page import (
    SCORES_TOOL_TIP,
    DerivationEditorPage,
    format_marginal,
    format_score_difference,
)
from workbench.ui.views.decode.hypergraph_canvas import HypergraphCanvas
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import Row, Table
from workbench.ui.widgets.tabs import ModeStack


class ForestEditor(DerivationEditorPage):
    is_manual, verb = False, "Swap In"

    def __init__(self, session: Session, *history_actions: QAction) -> None:
        super().__init__(session, content := QWidget())
        self.graph, self.trees = HypergraphCanvas(), DerivedTrees()
        self.entries, self.options = Table(), Table()
        self.entries.set_columns(("Marginal", -9), ("Node", 30), ("Rule of the derivation", 40))
        self.options.set_columns(
            ("Score", -8), ("Marginal", -9), ("Hyperedge", 40), ("Whole translation", 30)
        )
        self.options.setToolTip(SCORES_TOOL_TIP)
        tables = create_splitter(Qt.Orientation.Vertical, (self.entries, 1), (self.options, 1))
        self.modes = ModeStack({"Hypergraph": self.graph, "Trees": self.trees, "Tables": tables})
        self.up_action = create_action(
            self, "Go to the Parent", self._go_up, "Backspace", "arrow-up"
        )
        self.score_summary = create_label(wrap=True)
        summary = FixedHeightLabel(self.score_summary, 2)
        buttons = create_tool_button(self.up_action), *self.create_buttons(*history_actions)
        footer = create_row(summary, *buttons, stretch=summary)
        layout = create_column(self.modes, self.translation, footer, stretch=self.modes)
        create_panel(layout, content, margin=0)

        self.graph.step_requested.connect(self._go_to_step)
        self.graph.tail_requested.connect(self._go_to_tail)
        self.entries.row_selected.connect(self._go_to_step)
        self.trees.step_clicked.connect(lambda step: self._go_to_step(step - self._first_step))
        for selected, opened in (
            (self.graph.edge_selected, self.graph.edge_opened),
            (self.options.row_selected, self.options.opened),
        ):
            selected.connect(self.select_option)
            opened.connect(self.apply_option)

    @property
    def _first_step(self) -> int:
        """The step index of the first entry. Phrase-based derivations add a root rule."""
        return len(self.choices.steps) - len(self.choices.entries) if self.choices else 0

    def show_choices(self, choices: Choices) -> None:
        entries, options, current_index = choices.entries, choices.options, choices.current_index

        def make_entry_row(row_index: int) -> Row:
            location, depth, rule, marginal = entries[row_index]
            return format_marginal(marginal), " " * depth + location, typeset_rule(rule)

        def make_option_row(row_index: int) -> Row:
            _, rule, marginal, draft = options[row_index]
            title = "✓ " * (row_index == current_index) + typeset_rule(rule)
            return f"{draft.score:.3f}", format_marginal(marginal), title, draft.text

        self.entries.set_rows(len(entries), make_entry_row)
        self.entries.highlight_row(choices.step)
        self.options.set_rows(len(options), make_option_row)
        self.up_action.setEnabled(len(choices.path) > 1)
        score = choices.current.score
        comparison = format_score_difference(
            score, choices.found.score, "the best derivation of the decoder's words"
        )
        self.score_summary.setText(f"The ✓ derivation scores {score:.3f}, {comparison}.")
        self.trees.marked, self.trees.steps = choices.step + self._first_step, choices.steps
        self.trees.show_words(choices.words, choices.nodes[choices.step].word_indices)
        self.trees.reset_folds()
        self.trees.invalidate()
        self.graph.show_choices(choices)
        self.select_option(current_index or 0)

    def select_option(self, option_index: int) -> None:
        super().select_option(option_index)
        self.graph.select_edge(option_index)
        self.options.highlight_row(option_index)

    def _go_to_step(self, step: int) -> None:
        if self.choices and step >= 0:
            self.go_to(Position(self.choices.current, step, self.choices.draft))

    def _go_to_tail(self, option_index: int, step: int) -> None:
        if choices := self.choices:
            self.go_to(Position(choices.current, step, choices.options[option_index].draft))

    def _go_up(self) -> None:
        if self.choices and len(self.choices.path) > 1:
            self._go_to_step(self.choices.path[-2])
