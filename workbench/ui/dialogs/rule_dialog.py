"""The dialog in which a rule is typed, with a drawing of it."""

from PySide6.QtWidgets import QLineEdit, QWidget

from engine.core.errors import EspalierError
from engine.grammar import Edits, Rule
from engine.grammar.edits import format_rule_line, parse_typed_rule
from workbench.ui.components.rule_view import RuleView
from workbench.ui.dialogs.form import Form
from workbench.ui.widgets.text_formatting import format_as_sentence


class RuleDialog(Form):
    def __init__(self, parent: QWidget, verb: str, rule: Rule | None) -> None:
        super().__init__(parent, f"{verb} a Rule", verb)
        self.line = QLineEdit(
            placeholderText="NP -> tea, ocha    or    NP -> tea ||| ocha ||| egfp=-0.7"
        )
        self.line.setMinimumWidth(70 * self.fontMetrics().averageCharWidth())
        self.picture = RuleView("Type a rule: its source, its target and any features.")
        self.picture.setMinimumHeight(12 * self.fontMetrics().height())
        self.form.addRow("Rule", self.line)
        self.form.addRow(self.picture)
        self.line.textChanged.connect(self._update_preview)
        self.line.setText(format_rule_line(Rule(*rule.sides, rule.features)) if rule else "")
        self.line.setCursorPosition(0)
        self.line.setFocus()
        self._original_rule = rule

    @property
    def rule(self) -> Rule:
        """The typed rule, with the original's counts and alignment if its sides are unchanged."""
        typed, original = parse_typed_rule(self.line.text()), self._original_rule
        has_same_sides = original and typed.sides == original.sides
        return (
            Rule(*typed.sides, typed.features, original.counts, original.links)
            if original and has_same_sides
            else typed
        )

    def get_validation_error(self) -> str | None:
        try:
            Edits().adding(parse_typed_rule(self.line.text()))
        except EspalierError as error:
            return f"{format_as_sentence(str(error))}."
        return None

    def _update_preview(self) -> None:
        self.message.clear()
        if not self.get_validation_error():
            self.picture.show_rule(parse_typed_rule(self.line.text()))
