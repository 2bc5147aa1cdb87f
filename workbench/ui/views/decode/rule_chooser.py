"""The page on which the user derives a translation one rule at a time."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from engine.grammar.typesetting import typeset_rule
from workbench.queries.forest_queries import Choices
from workbench.reporting.formatting import format_count
from workbench.session.session import Session
from workbench.ui.components.derivation_drawings import DerivedTrees
from workbench.ui.views.decode.derivation_editor_page import (
    SCORES_TOOL_TIP,
    DerivationEditorPage,
    format_marginal,
    format_option_scores,
    format_score_difference,
)
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.wrapping_list import WrappingList


class RuleChooser(DerivationEditorPage):
    is_manual, verb = True, "Choose"

    def __init__(self, session: Session, *history_actions: QAction) -> None:
        super().__init__(session, content := QWidget())
        self.trees, self.options, self.entries = DerivedTrees(), WrappingList(), WrappingList()
        self.options.setToolTip(SCORES_TOOL_TIP)
        self.prompt, self.score_summary = create_label(wrap=True), create_label(wrap=True)
        self._lists = ModeStack({"Options": self.options, "Chosen": self.entries})
        buttons = create_row(*self.create_buttons(*history_actions), None)
        controls = create_column(
            self._lists.switch, self.prompt, self._lists, buttons, stretch=self._lists
        )
        splitter = create_splitter(
            Qt.Orientation.Horizontal, (self.trees, 4), (create_panel(controls, margin=0), 3)
        )
        layout = create_column(
            splitter,
            self.trees.word_strip,
            self.translation,
            FixedHeightLabel(self.score_summary),
            stretch=splitter,
        )
        create_panel(layout, content, margin=0)
        self.options.row_selected.connect(self.select_option)
        self.options.opened.connect(self.apply_option)
        self.entries.row_selected.connect(self._select_entry)

    def show_choices(self, choices: Choices) -> None:
        draft, options = choices.draft, choices.options
        comparison = format_score_difference(
            draft.score, choices.best.score, "the best that a wide search finds"
        )
        subject = "You can reach" if options else "Your translation scores"
        self.score_summary.setText(f"{subject} {draft.score:.3f}, {comparison}.")
        locations = {option.location for option in options}
        is_one_node = len(locations) == 1
        prompt = f"Rules for {min(locations)}" if is_one_node else "Phrases that can come next"
        if omitted_count := choices.option_count - len(options):
            prompt += f" (+{format_count(omitted_count, 'unlisted option')})"
        self.prompt.setText(f"{prompt}:" if options else "Finished.")
        self.options.show_items(
            (typeset_rule(option.rule), format_option_scores(option)) for option in options
        )
        self.entries.show_items(
            (typeset_rule(entry.rule), f"{entry.location} · {format_marginal(entry.marginal)}")
            for entry in choices.entries
        )
        self.trees.start = options[0].rule.source.label if options else ""
        self.trees.selected = choices.steps.next_slot
        word_indices = choices.nodes[choices.step].word_indices if options else ()
        self.trees.show_words(choices.words, word_indices)
        self.trees.show_steps(choices.steps)
        if options:
            self._lists.setCurrentWidget(self.options)
            self.options.setCurrentRow(0)
            self.options.setFocus()
        else:
            self.show_translation(draft.text, choices.found.text)

    def _select_entry(self, entry_index: int) -> None:
        assert self.choices
        self._session.selection.select_rule(self.choices.entries[entry_index].rule)
