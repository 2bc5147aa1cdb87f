"""Grammar > Binarize: the binarizations of one rule, and their effect on the whole grammar."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from engine.core.errors import EspalierError
from engine.grammar import Grammar, Rule
from engine.transform import blocking_children
from engine.transform.rank_histogram import RankHistogram
from workbench.session.undo import UndoStack
from workbench.statistics import rule_costs
from workbench.tasks import statistics_tasks
from workbench.ui.components.cost_widgets import DecodingModelBox
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.views.grammar.grammar_page import GrammarPage
from workbench.ui.views.grammar.permutations_page import PermutationsPage
from workbench.ui.views.grammar.rule_box import RuleBox
from workbench.ui.views.grammar.rule_pages import ManualPage, ShiftReducePage
from workbench.ui.views.grammar.schemes_page import SchemesPage
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_action
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.stepper import Stepper
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_as_sentence

_MAX_SUGGESTED_RULES = 100
_MAX_LEGIBLE_RANK = 8
_PLACEHOLDER_RULE = rule_costs.parse_rule_or_permutation("S -> [NP] [PP] [VP] ||| [NP] [VP] [PP]")
"""Shown while nothing is selected, if the grammar has no better rule to start with."""
_LOW_RANK_NOTICE = (
    "This grammar has no rule above rank 2, so the schemes cannot differ on it. To extract one "
    "where they do, train GHKM rules with Tree binarization set to none."
)


class BinarizeView(View):
    def __init__(self, context: WindowContext) -> None:
        self._session = session = context.session
        self._counted_grammar: Grammar | None = None
        self._suggested_rules: list[Rule] = []
        self._submitted_rule: Rule | None = None
        self._shown_rules: dict[QWidget, Rule] = {}
        self.input, self.model_box = RuleBox(), DecodingModelBox(session)
        self.verdict, self.notice = (
            create_label(wrap=True),
            create_label(_LOW_RANK_NOTICE, wrap=True),
        )
        self.notice.hide()
        self.schemes, self.shift_reduce = (
            SchemesPage(self.model_box),
            ShiftReducePage(self.model_box),
        )
        self.manual, self.permutations = ManualPage(self.model_box), PermutationsPage()
        self.grammar = GrammarPage(
            session,
            context.get_actions("edit.undo", "edit.redo", "export.rules"),
            *context.get_actions("file.open", "model.train"),
        )
        self._rule_pages = (self.schemes, self.shift_reduce, self.manual)
        self._stages = [ContentOrHint(page) for page in self._rule_pages]
        titles = ("Schemes", "Shift-reduce", "Manual", "Whole grammar", "Permutations")
        pages = (*self._stages, self.grammar, self.permutations)
        self._modes = ModeStack(dict(zip(titles, pages, strict=True)))
        self._rule_commands = [
            create_action(
                self.input, "&Next Costly Rule", partial(self.input.move_by, 1), "Alt+Down"
            ),
            create_action(
                self.input, "&Previous Costly Rule", partial(self.input.move_by, -1), "Alt+Up"
            ),
        ]
        rule_header = create_column(
            create_row(self.input, self.model_box, stretch=self.input),
            create_row(self.verdict, self.schemes.unbinarized_head, stretch=self.verdict),
        )
        self._rule_header = create_panel(rule_header, margin=0)
        content = create_column(self.notice, self._rule_header, self._modes, stretch=self._modes)
        super().__init__(create_panel(content), modes=self._modes)

        self.input.submitted.connect(self._submit_rule)
        self._modes.currentChanged.connect(self._show_rule)
        session.selection.rule_changed.connect(self._sync_with_selection)
        session.model_state.grammar_changed.connect(self._request_histogram)

    def get_commands(self) -> list[list[QAction]]:
        command_pages = (self.manual, self.grammar)
        groups = [page.commands for page in command_pages if page.isVisibleTo(self)]
        return [*groups, self._rule_commands]

    def get_stepper(self) -> Stepper | None:
        return self.shift_reduce.stepper if self.shift_reduce.isVisibleTo(self) else None

    def get_undo_stack(self) -> UndoStack:
        is_manual = self.manual.isVisibleTo(self)
        return self.manual.undo_stack if is_manual else self._session.transforms.undo_stack

    def get_focus_widget(self) -> QWidget:
        return self._modes

    def showEvent(self, event: object) -> None:
        if (rule := self._session.rule) and rule.rank <= 2 and rule is not self._submitted_rule:
            self._session.selection.select_rule(None)  # Start with a rule that has a choice.
        self._sync_with_selection()
        self._request_histogram()

    def hideEvent(self, event: object) -> None:
        if self._session.rule is _PLACEHOLDER_RULE:
            self._session.selection.select_rule(None)

    def _request_histogram(self) -> None:
        transforms, background = self._session.transforms, self._session.background_queue
        if transforms.original is not self._counted_grammar or not (
            self.grammar.statistics or background.is_busy
        ):
            background.discard_jobs("histogram")
            self._counted_grammar = None
            self._show_histogram(None)
            if self.isVisible() and transforms.original is not None:
                self._counted_grammar = transforms.original
                job = (statistics_tasks.count_ranks, transforms.original_path)
                background.submit(*job, on_success=self._show_histogram, job_key="histogram")

    def _show_histogram(self, histogram: RankHistogram | None) -> None:
        original = self._counted_grammar
        rows = histogram.costliest_rows[:_MAX_SUGGESTED_RULES].tolist() if histogram else []
        self._suggested_rules = [] if original is None else [original[row] for row in rows]
        self.input.set_suggestions(self._suggested_rules)
        self.notice.setVisible(histogram is not None and histogram.max_rank <= 2)
        self.grammar.show_histogram(histogram)
        self.permutations.show_histogram(histogram)
        if self._session.rule is _PLACEHOLDER_RULE:
            self._sync_with_selection()

    def _submit_rule(self) -> None:
        try:
            rule = self.input.get_rule()
        except EspalierError as error:
            for stage in self._stages:
                stage.show_hint(f"✗ {format_as_sentence(str(error))}.")
            self.verdict.clear()
            self.schemes.unbinarized_head.hide()
            return
        self._submitted_rule = rule
        self._session.selection.select_rule(rule)
        self._show_rule()
        self._modes.setFocus()

    def _sync_with_selection(self) -> None:
        if not self.isVisible():
            return
        if (rule := self._session.rule) is None or rule is _PLACEHOLDER_RULE:
            rule = _choose_initial_rule(self._suggested_rules)
            self._session.selection.select_rule(rule)
        if rule is not self._submitted_rule:
            self._show_rule()

    def _show_rule(self) -> None:
        self._rule_header.setVisible(self._modes.currentIndex() < len(self._stages))
        if (rule := self._session.rule) is None:
            return
        self.input.show_rule(rule)
        try:
            rule_costs.check_splittable(rule)
            self.verdict.setText(rule_costs.describe_binarizability(rule.permutation))
            hint = (
                ""
                if rule.rank > 1
                else "This rule has no children to group. Select or type another rule above."
            )
        except EspalierError as error:
            self.verdict.clear()
            hint = f"{format_as_sentence(str(error))}."
        self.schemes.unbinarized_head.setVisible(not hint and self._modes.currentIndex() == 0)
        if (page_index := self._modes.currentIndex()) < len(self._stages):
            page, stage = self._rule_pages[page_index], self._stages[page_index]
            if hint:
                stage.show_hint(hint)
            else:
                if self._shown_rules.get(page) != rule:
                    self._shown_rules[page] = rule
                    page.show_rule(rule)
                stage.show_content()
            self.state_changed.emit()


def _choose_initial_rule(rules: list[Rule]) -> Rule:
    """Return the smallest of `rules` that reorders its children, and if possible is binarizable."""
    candidates = (
        rule
        for rule in rules
        if 2 < rule.rank <= _MAX_LEGIBLE_RANK
        and list(rule.permutation) != sorted(rule.permutation)
        and not rule_costs.has_gaps(rule)
    )
    return min(
        candidates,
        key=lambda rule: (blocking_children(rule.permutation) is not None, rule.rank),
        default=_PLACEHOLDER_RULE,
    )


VIEW = ViewSpec("binarize", "Binarize", Workspace.GRAMMAR, BinarizeView)
