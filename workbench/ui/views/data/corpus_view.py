"""Data > Corpus: edit a pair's alignment, and see what each method extracts from it, and why."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QLineEdit

from engine.corpus.agreement import agreement
from engine.extract import GhkmSettings, Settings
from engine.extract.origins import Origin
from engine.extract.spans import Span
from engine.grammar import Rule
from engine.grammar.grammar import LEARNED_BINARIZATION
from engine.grammar.query import find_rule
from workbench.corpora.ghkm_steps import GhkmSteps
from workbench.corpora.pair_analysis import Focus, PairAnalysis
from workbench.project import CorpusFiles
from workbench.reporting.formatting import format_count
from workbench.session.undo import UndoStack
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.views.data.corpus_canvas import PairCanvas
from workbench.ui.views.data.corpus_search import CorpusSearch
from workbench.ui.views.data.ghkm_stepper import GhkmStepper
from workbench.ui.views.data.rules_pane import METHODS, RulesPane
from workbench.ui.widgets.controls import (
    create_action,
    create_spin_box,
    create_tool_button,
    set_value_without_signals,
)
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.prompts import prompt_for_input_file
from workbench.ui.widgets.stepper import Stepper

_COVERAGE_METHOD = "As in Phrase coverage"
_HINT = "Click a square to add or remove an alignment point, or drag to test a phrase pair."


class CorpusView(View):
    def __init__(self, context: WindowContext) -> None:
        session = context.session
        edit_actions = context.get_actions("edit.undo", "edit.redo", "file.save_alignments")
        self._session, self._corpus, self._methods = session, session.corpus, dict(METHODS)
        self.analysis: PairAnalysis | None = None
        self.focus = Focus()
        self._files: CorpusFiles | None = None
        self._queried_spans: tuple[Span, Span] | None = None
        self.number, self.search = create_spin_box(1, 1), CorpusSearch(session)
        self.number.setToolTip("The pair's number (Alt+↑, Alt+↓)")
        self.canvas, self.pane, self.stepper = PairCanvas(), RulesPane(), GhkmStepper()
        self.method, self.binarization = self.pane.method, self.pane.binarization
        self.comparison, self.message = create_label(wrap=True), create_label(wrap=True)
        self.compare = create_action(
            self.canvas,
            "&Compare…",
            lambda: prompt_for_input_file(self, "Compare Alignments", self._corpus.load_gold),
            "",
            "compare-horizontal",
        )
        self.compare.setToolTip(
            "Compare with the alignments of another file, which are drawn as rings"
        )
        self.stop_comparing = create_action(
            self.canvas, "&Stop Comparing", partial(self._corpus.load_gold, None)
        )
        self._commands = [
            [
                create_action(self.canvas, "Previous Pair", self.number.stepDown, "Alt+Up"),
                create_action(self.canvas, "Next Pair", self.number.stepUp, "Alt+Down"),
            ],
            [self.search.previous, self.search.next],
            [self.compare, self.stop_comparing],
        ]
        buttons = map(create_tool_button, (*edit_actions, self.compare))
        controls = create_row("Pair", self.number, self.search, *buttons, stretch=self.search)
        self._controls = create_panel(controls, margin=0)
        drawing = create_column(self._controls, self.comparison, self.canvas, stretch=self.canvas)
        splitter = create_splitter(
            Qt.Orientation.Horizontal, (create_panel(drawing, margin=0), 2), (self.pane, 1)
        )
        content = create_column(
            splitter, FixedHeightLabel(self.message, 2), self.stepper, stretch=splitter
        )
        content.setSpacing(2)
        empty_state_actions = context.get_actions("file.open_corpus", "file.import_corpus")
        super().__init__(create_panel(content), *empty_state_actions)

        self.number.valueChanged.connect(self._show_pair)
        for box in self.method, self.binarization:
            box.activated.connect(self._update_analysis)
        self.stepper.stepped.connect(self._show_step)
        self.canvas.node_clicked.connect(self._select_node)
        self.canvas.link_clicked.connect(
            lambda link: self._corpus.toggle_link(self.pair_index, link)
        )
        self.canvas.spans_chosen.connect(self._query_spans)
        self.pane.rule_selected.connect(self._select_row)
        self.search.match_found.connect(self._show_match)
        self._corpus.pair_edited.connect(self._show_edit)
        self._corpus.gold_changed.connect(self._update_analysis)
        session.corpus.changed.connect(self._on_corpus_changed)
        session.model_state.grammar_changed.connect(self._on_grammar_changed)
        session.selection.origins_requested.connect(self._find_origins)
        session.selection.version_requested.connect(self._show_version)
        session.selection.spans_requested.connect(self._show_spans)
        self._on_corpus_changed()

    @property
    def pair_index(self) -> int:
        return self.number.value() - 1

    @property
    def is_waiting(self) -> bool:
        return self.search.is_searching

    def get_commands(self) -> list[list[QAction]]:
        return self._commands

    def get_stepper(self) -> Stepper | None:
        return self.stepper if self.has_content and self.stepper.steps else None

    def set_presenting(self, is_presenting: bool) -> None:
        for widget in self._controls, self.pane:
            widget.setVisible(not is_presenting)

    def get_undo_stack(self) -> UndoStack:
        return self._corpus.undo_stack

    def get_filter_field(self) -> QLineEdit:
        return self.search.query

    def _show_version(self, has_trees: bool) -> None:
        """Show a learned version. Unless `has_trees`, it is already the gold alignment."""
        if has_trees:
            self.method.setCurrentIndex(0)
            self.binarization.setCurrentText(LEARNED_BINARIZATION)
            self._update_analysis()

    def _on_corpus_changed(self) -> None:
        self.analysis, count = None, len(self._corpus)
        self.compare.setEnabled(bool(count))
        if not count:
            self.show_hint("Open a corpus, or drop its files here: two sides and their alignments.")
            return
        # Training reopens the same corpus, which must not reset the pair index.
        if (files := self._session.project.corpus) != self._files:
            self._files, has_trees = files, self._corpus.has_trees
            set_value_without_signals(self.number, 1)
            if self._corpus.get_binarized_corpus(self.binarization.currentText()) is None:
                self.binarization.setCurrentText("none")
            self.method.setCurrentText("Minimal GHKM" if has_trees else "Phrase pairs")
        self.number.setMaximum(count)
        self.number.setSuffix(f" of {count:,}")
        self._show_pair()
        self.show_content()

    def _on_grammar_changed(self) -> None:
        if (grammar := self._session.grammar) is not None:
            self.binarization.setCurrentText(grammar.provenance.tree_binarization)
            self._update_analysis()

    def _show_pair(self) -> None:
        self._queried_spans = None
        self._update_analysis()
        self.canvas.scroll_to_start()

    def _show_edit(self, index: int) -> None:
        if index == self.pair_index:
            self._update_analysis()
        else:
            self.number.setValue(index + 1)

    def _update_analysis(self) -> None:
        """Analyze the current pair again, and repeat the span query if there is one."""
        if not len(self._corpus):
            return
        settings, pair = (
            self._methods[self.method.currentText()],
            self._corpus.content[self.pair_index],
        )
        if isinstance(settings, GhkmSettings):
            if (
                binarized := self._corpus.get_binarized_corpus(self.binarization.currentText())
            ) is None:
                self._session.report_diagnostics(
                    ["There are no EM trees yet; Data › Align learns them"]
                )
                self.binarization.setCurrentText("none")
            pair = binarized[self.pair_index] if binarized else pair
            settings = replace(settings, tree_binarization="none")
        self.analysis = analysis = PairAnalysis(pair, settings, self._corpus.content.inverted)
        gold = self._corpus.gold
        self.canvas.show_analysis(analysis, gold.alignments[self.pair_index].links if gold else ())
        self.comparison.setVisible(bool(gold))
        self.stop_comparing.setEnabled(bool(gold))
        if gold:
            pair_agreement = agreement([pair.alignment], [gold.alignments[self.pair_index]])
            scores = (
                f": {gold.agreement}. This pair: {pair_agreement}." if gold.agreement.links else ""
            )
            self.comparison.setText(f"○ {gold.path.name}{scores}")
        self.pane.show_analysis(analysis)
        self.stepper.load(
            GhkmSteps(analysis) if analysis.tiling and analysis.tiling.spans else None
        )
        self._show_span_query(default=Focus())
        self.state_changed.emit()

    def _show_span_query(self, default: Focus) -> None:
        assert self.analysis
        spans = self._queried_spans
        self._show_focus(self.analysis.describe_spans(*spans) if spans else default)

    def _show_step(self, step_index: int) -> None:
        steps = self.stepper.steps
        assert steps
        focus = steps.describe_step(step_index)
        self.canvas.show_step(steps, step_index)
        if self.stepper.is_finished:
            self._show_span_query(default=Focus(f"{focus.text} {_HINT}"))
            return
        self.focus = focus
        self.canvas.show_focus(focus)
        self.canvas.scroll_to_node(steps.steps[step_index].node)
        self.pane.show_step(steps, step_index)
        self.message.setText(focus.text)

    def _select_row(self, row: int) -> None:
        assert self.analysis
        self._queried_spans = None
        self._show_focus(self.analysis.describe_row(row), reveal=True)

    def _select_node(self, node: int) -> None:
        assert self.analysis
        self.stepper.go_to(self.stepper.last_step)
        self._queried_spans, tiling = None, self.analysis.tiling
        self.pane.table.clearSelection()
        if tiling and QGuiApplication.keyboardModifiers():
            tiles = {tiling.owners[focused_node] for focused_node in self.focus.nodes} ^ {
                tiling.owners[node]
            }
            self._show_focus(self.analysis.describe_tiles(tiles))
        else:
            self._show_focus(self.analysis.describe_node(node))

    def _query_spans(self, source: Span, target: Span) -> None:
        assert self.analysis
        self.stepper.go_to(self.stepper.last_step)
        self._queried_spans = source, target
        self.pane.table.clearSelection()
        self._show_focus(self.analysis.describe_spans(source, target))

    def _find_origins(self, rule: Rule) -> None:
        if not any(side.is_tree for side in rule.sides):
            self.method.setCurrentText("Hiero" if rule.rank else "Phrase pairs")
        elif not self._methods[self.method.currentText()].uses_trees:
            self.method.setCurrentIndex(0)
        grammar, analysis = self._session.grammar, self.analysis
        if grammar is not None and not (analysis and self.isVisible()):
            self.binarization.setCurrentText(grammar.provenance.tree_binarization)
        self._search_binarization = self.binarization.currentText()
        self.search.find_rule(rule, self._search_binarization)

    def _show_match(self, index: int, rule: Rule | None, origin: Origin | None) -> None:
        set_value_without_signals(self.number, index + 1)
        if origin:
            self.binarization.setCurrentText(self._search_binarization)
        self._show_pair()
        if origin:
            self._show_focus(Focus("The rule comes from here.", rule, *origin[1:]), reveal=True)
        elif self.analysis and (concordance := self._corpus.concordance):
            self._show_focus(
                self.analysis.describe_names(concordance.expand_query(self.search.query.text()))
            )

    def _show_spans(self, index: int, source: Span, target: Span, settings: Settings) -> None:
        if _COVERAGE_METHOD not in self._methods:
            self.method.addItem(_COVERAGE_METHOD)
        self.search.clear()
        self._methods[_COVERAGE_METHOD], self._queried_spans = settings, (source, target)
        self.method.setCurrentText(_COVERAGE_METHOD)
        self.binarization.setCurrentText(getattr(settings, "tree_binarization", "none"))
        set_value_without_signals(self.number, index + 1)
        self._update_analysis()
        self.canvas.scroll_to_spans(source, target)

    def _show_focus(self, focus: Focus, *, reveal: bool = False) -> None:
        assert self.analysis
        self.focus, grammar = focus, self._session.grammar
        self.canvas.show_focus(focus)
        if reveal:
            self.canvas.scroll_to_spans(focus.source, focus.target)
        scored_rule = find_rule(grammar, focus.rule) if focus.rule and grammar is not None else None
        count_text = (
            f" The grammar counted it {format_count(scored_rule.counts[0], 'time')}."
            if scored_rule and scored_rule.counts
            else ""
        )
        reason = self.analysis.unusable_reason
        hint = f"No rules are extracted: {reason}. {_HINT}" if reason else _HINT
        self.message.setText((focus.text + count_text).strip() or hint)
        self.pane.show_focus(focus)
        if focus.rule or self.isVisible():
            self._session.selection.select_rule(scored_rule or focus.rule)


VIEW = ViewSpec("corpus", "Corpus", Workspace.DATA, CorpusView)
