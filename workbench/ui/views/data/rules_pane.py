"""The pane beside a pair: the extraction method, its rules or GHKM's nodes, and the selection."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTextBrowser, QWidget

from engine.extract import GhkmSettings, HieroSettings, PhraseSettings, Settings, SpmtSettings
from engine.extract.settings import CHOICES
from engine.grammar.kinds import KINDS, count_kinds, get_kind_names
from engine.grammar.typesetting import typeset_side
from workbench.corpora.ghkm_steps import GhkmSteps
from workbench.corpora.pair_analysis import Focus, PairAnalysis
from workbench.reporting.formatting import format_count
from workbench.ui.components.kind_box import KindBox
from workbench.ui.components.rule_view import RuleView
from workbench.ui.views.data.ghkm_stepper import NodeTable
from workbench.ui.widgets.controls import create_combo_box
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import Row, Table
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_highlighted_span
from workbench.ui.widgets.theme import get_theme_colors

METHODS: dict[str, Settings] = {
    "Minimal GHKM": GhkmSettings(1, "none", None, None),
    "Composed GHKM": GhkmSettings(),
    "SPMT": SpmtSettings(),
    "Phrase pairs": PhraseSettings(),
    "Hiero": HieroSettings(),
}


class RulesPane(QWidget):
    rule_selected = Signal(int)
    """Carries the rule's row in the analysis."""

    def __init__(self) -> None:
        super().__init__()
        self._analysis: PairAnalysis | None = None
        self._rows = np.zeros(0, np.intp)
        self.method = create_combo_box(*METHODS)
        self.method.setToolTip("How to extract this pair's rules")
        self.binarization = create_combo_box(*CHOICES["tree_binarization"])
        self.binarization.setToolTip("Binarize the tree. More frontier nodes make smaller rules.")
        self.kind, self.table, self.nodes = KindBox(), Table(), NodeTable()
        self.table.min_column_scale = 0.7
        self.table.set_columns(("Source", 26), ("Target", 16), ("Kinds", 24))
        self.summary, self.rule_view = create_label(), RuleView("Select a rule or a tile.")
        self.sentences = QTextBrowser()
        self.details = ModeStack({"Sentences": self.sentences, "Rule": self.rule_view})
        rules = create_column(create_row(self.kind, self.summary, stretch=self.summary), self.table)
        details = create_column(self.details, create_row(None, self.details.switch, None))
        self._pages = QStackedWidget()
        self._pages.addWidget(
            create_splitter(
                Qt.Orientation.Vertical,
                (create_panel(rules, margin=0), 1),
                (create_panel(details, margin=0), 1),
            )
        )
        self._pages.addWidget(self.nodes)
        controls = create_row(self.method, "Binarize", self.binarization, stretch=self.method)
        create_panel(create_column(controls, self._pages, stretch=self._pages), self, margin=0)
        self.kind.currentIndexChanged.connect(self._list_rules)
        self.table.row_selected.connect(lambda row: self.rule_selected.emit(int(self._rows[row])))

    def show_analysis(self, analysis: PairAnalysis) -> None:
        self._analysis = analysis
        self.binarization.setEnabled(analysis.settings.uses_trees)
        self.kind.show_counts(count_kinds(analysis.rules.kinds))
        self._list_rules()

    def show_step(self, steps: GhkmSteps, step_index: int) -> None:
        self.nodes.show_step(steps, step_index)
        self._pages.setCurrentWidget(self.nodes)

    def show_focus(self, focus: Focus) -> None:
        assert self._analysis
        pair, color = self._analysis.pair, get_theme_colors().orange
        sides = (pair.source, focus.source), (pair.target, focus.target)
        self.sentences.setHtml(
            "".join(
                f"<p>{format_highlighted_span(words, *span, color)}</p>" for words, span in sides
            )
        )
        if (focus.rule is None) != (self.rule_view.rule is None):
            self.details.setCurrentWidget(self.rule_view if focus.rule else self.sentences)
        self.rule_view.show_rule(focus.rule)
        self._pages.setCurrentIndex(0)

    def _list_rules(self) -> None:
        if not (analysis := self._analysis):
            return
        kinds, kind = analysis.rules.kinds, self.kind.kind
        self._rows = rows = np.flatnonzero(kinds & KINDS[kind]) if kind else np.arange(len(kinds))

        def make_row(row_index: int) -> Row:
            row = int(rows[row_index])
            kind_names = ", ".join(get_kind_names(int(kinds[row])))
            return *map(typeset_side, analysis.rules[row].sides), kind_names

        self.table.set_rows(len(rows), make_row)
        self.summary.setText(format_count(len(rows), "rule"))
