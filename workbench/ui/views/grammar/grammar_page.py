"""The page on the whole grammar: its ranks and costliest rules, before and after a scheme."""

import html
import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTextBrowser

from engine.core.errors import EspalierError
from engine.grammar import Grammar, Rule, build_grammar_from_rules
from engine.grammar.typesetting import typeset_rule
from engine.grammar.virtual import FRAGMENT, is_virtual
from engine.transform import SCHEMES, binarize
from engine.transform.rank_histogram import RankHistogram
from engine.transform.schemes import FOR_GRAMMARS
from engine.transform.splitter import SplitRuleCounts
from workbench.reporting.formatting import format_count
from workbench.session.session import Session
from workbench.statistics.complexity_text import format_big_o
from workbench.statistics.grammar_statistics import Statistics, build_rule_record
from workbench.tasks import statistics_tasks
from workbench.ui.components.scheme_box import SchemeBox
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import Table
from workbench.ui.widgets.text_formatting import format_as_sentence, format_colored_text
from workbench.ui.widgets.theme import get_theme_colors

_FRAGMENT_NAME = re.compile(rf"{FRAGMENT}\S*/[^\s₀-₉]*")
_COSTLY_COLUMNS = (
    ("#", -7),
    ("Rank", -5),
    ("Minimal", -7),
    ("Bitext", 6),
    ("Pattern", 7),
    ("Rule", 30),
)


class GrammarPage(ContentOrHint):
    def __init__(
        self, session: Session, commands: Sequence[QAction], *empty_state_actions: QAction
    ) -> None:
        self._session = session
        self.statistics: Statistics | None = None
        self._transformed_histogram: RankHistogram | None = None
        self._selected_rule: Rule | None = None
        self.scheme = SchemeBox(FOR_GRAMMARS, "synchronous")
        self.summary, self.comparison = create_label(wrap=True), create_label(wrap=True)
        self.growth, self.ranks, self.costliest = Table(), Table(), Table()
        self.parts = QTextBrowser()
        self.parts.setPlaceholderText("Select a rule to see how the scheme splits it.")
        self.costliest.set_columns(*_COSTLY_COLUMNS)
        self.growth.horizontalHeader().setToolTip(
            "A V is a part of some rules, and a T stands for the inner nodes of a tree"
        )
        self.ranks.horizontalHeader().setToolTip(
            "Minimal: rules that have this minimal rank. Now: rules of this rank that are in use."
        )
        self.costliest.setToolTip(
            "The costliest rules first, by the cost of their optimal bitext parse. A pattern "
            "marks one that cannot be binarized synchronously."
        )
        self.apply = create_action(
            self.scheme, "&Apply to the Grammar", self._apply_scheme, "Ctrl+Return", "call-split"
        )
        self.apply.setIconText("Apply")
        self.commands = [self.apply]
        buttons = (create_tool_button(action, with_text=True) for action in (self.apply, *commands))
        counts = create_splitter(Qt.Orientation.Horizontal, (self.growth, 12), (self.ranks, 11))
        rules = create_splitter(Qt.Orientation.Horizontal, (self.costliest, 2), (self.parts, 1))
        tables = create_splitter(Qt.Orientation.Vertical, (counts, 3), (rules, 2))
        controls = create_row("Scheme", self.scheme, *buttons, None)
        content = create_column(controls, self.summary, self.comparison, tables, stretch=tables)
        super().__init__(create_panel(content, margin=0), *empty_state_actions)

        self.growth.row_selected.connect(self.scheme.setCurrentIndex)
        self.scheme.currentIndexChanged.connect(self._show_parts)
        self.costliest.row_selected.connect(self._select_rule)
        session.selection.rule_changed.connect(self._show_parts)
        session.model_state.grammar_changed.connect(self._on_grammar_changed)
        self.show_histogram(None)

    def show_histogram(self, histogram: RankHistogram | None) -> None:
        """Show the original grammar's `histogram`, which is None until it is computed."""
        original = self._session.transforms.original
        self._session.background_queue.discard_jobs("growth")
        self.statistics = Statistics(histogram, {}) if histogram else None
        self.apply.setEnabled(histogram is not None)
        if histogram is None or original is None:
            self.costliest.set_rows(0, lambda _: ())
            is_empty = original is None
            hint = "Open a grammar to binarize it." if is_empty else "Counting rules…"
            self.show_hint(hint, with_actions=is_empty)
            return
        rows = histogram.costliest_rows
        self.costliest.set_rows(
            len(rows), lambda row_index: _format_costly_row(original, int(rows[row_index]))
        )
        self.show_content()
        self._refresh()

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _apply_scheme(self) -> None:
        self._session.transforms.apply_scheme(self.scheme.scheme)

    def _on_grammar_changed(self) -> None:
        self._session.background_queue.discard_jobs("transformed histogram")
        self._transformed_histogram = None
        if current := self._session.transforms.current:
            self.scheme.choose(current.scheme)
        self._refresh()

    def _refresh(self) -> None:
        statistics, transforms = self.statistics, self._session.transforms
        if statistics is None or transforms.original is None or not self.isVisible():
            return
        submit, transformed_histogram, current = (
            self._session.background_queue.submit,
            self._transformed_histogram,
            transforms.current,
        )
        self.summary.setText(f"Original: {statistics.format_summary()}")
        self.growth.show_table(statistics.build_growth_table())
        self.ranks.show_table(statistics.build_rank_table(transformed_histogram))
        self._show_parts()
        if current is None:
            self.comparison.setText("The original is in use. Apply a scheme to compare the two.")
        elif transformed_histogram is None:
            submit(
                statistics_tasks.count_ranks,
                current.path,
                on_success=self._set_transformed_histogram,
                job_key="transformed histogram",
            )
            return
        else:
            growth = transformed_histogram.rule_count / statistics.histogram.rule_count
            sizes = f"{format_count(transformed_histogram.rule_count, 'rule')} ({growth:.2f}×)"
            title = SCHEMES[current.scheme].title
            self.comparison.setText(
                f"In use, {title}: {sizes}, of rank up to {transformed_histogram.max_rank}."
            )
        # Submit one job per scheme, so that other jobs wait for at most one scheme.
        if scheme := next((name for name in FOR_GRAMMARS if name not in statistics.growth), None):
            job = (statistics_tasks.count_growth, transforms.original_path, scheme)
            submit(*job, on_success=partial(self._add_growth, statistics, scheme), job_key="growth")

    def _set_transformed_histogram(self, histogram: RankHistogram) -> None:
        self._transformed_histogram = histogram
        self._refresh()

    def _add_growth(
        self, statistics: Statistics, scheme: str, growth: SplitRuleCounts | None
    ) -> None:
        statistics.growth[scheme] = growth
        self._refresh()

    def _select_rule(self, row_index: int) -> None:
        original = self._session.transforms.original
        assert original is not None and self.statistics
        self._selected_rule = original[int(self.statistics.histogram.costliest_rows[row_index])]
        self._session.selection.select_rule(self._selected_rule)

    def _show_parts(self) -> None:
        if not self.isVisible() or (rule := self._session.rule) is None:
            return
        if rule is not self._selected_rule:
            self.costliest.clearSelection()
        try:
            is_part = any(map(is_virtual, (rule.source.label, *rule.tails)))
            parts = (
                [rule]
                if is_part
                else list(binarize(build_grammar_from_rules([rule]), self.scheme.scheme))
            )
            texts = [_FRAGMENT_NAME.sub(f"{FRAGMENT}…", typeset_rule(part)) for part in parts]
        except EspalierError as error:
            texts = [format_as_sentence(str(error))]
        title = format_colored_text(self.scheme.currentText(), get_theme_colors().muted)
        self.parts.setHtml("<br>".join([title, *map(html.escape, texts)]))


def _format_costly_row(grammar: Grammar, row: int) -> list[str]:
    record = build_rule_record(grammar, row)
    return [
        *(f"{record[key]:,}" for key in ("number", "rank", "minimal_rank")),
        format_big_o(record["exponent"]) if record["exponent"] else "",
        record["pattern"] or "",
        typeset_rule(grammar[row]),
    ]
