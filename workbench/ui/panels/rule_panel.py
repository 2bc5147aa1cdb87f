"""The sidebar's Rule panel: the selected rule, and its features multiplied by their weights."""

import html

from PySide6.QtWidgets import QWidget

from engine.grammar.typesetting import typeset_rule
from engine.grammar.weights import get_weight
from workbench.reporting.formatting import format_count
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec
from workbench.ui.widgets.controls import create_tool_button
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.table import Table

_RULE_LINE_COUNT = 2


class RulePanel(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._session = session = context.session
        self.text, self.origin = create_label(wrap=True, markup=True), create_label()
        self.table = Table()
        self.table.set_columns(("Name", 8), ("Value", -6), ("Weight", -6), ("Score", -6))
        self.table.elides_middle = True  # A toolkit's feature names differ only at their ends.
        self.table.setMinimumHeight(60)
        actions = context.get_actions("rule.change", "rule.disable", "rule.find_origins")
        origin = FixedHeightLabel(self.origin)
        buttons = create_row(origin, *map(create_tool_button, actions), stretch=origin)
        content = create_column(
            FixedHeightLabel(self.text, _RULE_LINE_COUNT), self.table, buttons, stretch=self.table
        )
        create_panel(content, self, margin=0)
        for changed in (
            session.selection.rule_changed,
            session.model_state.changed,
            session.model_state.edits_changed,
        ):
            changed.connect(self._update_content)
        self._update_content()

    def showEvent(self, event: object) -> None:
        self._update_content()

    def _update_content(self) -> None:
        if not self.isVisible():
            return
        rule, weights = self._session.rule, self._session.model_state.weights
        if rule is None:
            self.text.setText("Select a rule, or take a step, to see its features.")
            self.origin.clear()
            self.table.set_rows(0, lambda _: ())
            return
        rule = self._session.edits.get_edited_rule(rule)
        self.text.setText(html.escape(typeset_rule(rule)))
        values = self._session.model_state.compute_rule_features(rule)
        terms = [
            (name, value, get_weight(weights, name))
            for name, value in (*self._session.selection.input_values.items(), *values.items())
        ]
        rows = [
            (name, *map(_format_number, (value, weight, value * weight)))
            for name, value, weight in terms
        ]
        rows.insert(
            0, ("total", "", "", _format_number(sum(value * weight for _, value, weight in terms)))
        )
        self.table.set_rows(len(rows) if terms else 0, rows.__getitem__)
        details = (
            [f"Seen {format_count(round(rule.counts[0], 2) or rule.counts[0], 'time')}"]
            if rule.counts
            else []
        )
        if rule.examples and not len(self._session.corpus):
            details.append(f"first in pair {rule.examples[0] + 1:,}")
        self.origin.setText(" · ".join(details))


def _format_number(value: float) -> str:
    """Return `value` in about six characters."""
    return f"{value:z.4g}" if abs(value) >= 1 else f"{value:z.3f}"


PANEL = PanelSpec("rule", "Rule", "lower", RulePanel)
