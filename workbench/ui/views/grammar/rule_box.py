"""A box that shows a rule typeset, and as text to edit while it has the focus."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent

from engine.grammar import Rule
from engine.grammar.typesetting import typeset_rule
from workbench.statistics.rule_costs import parse_rule_or_permutation
from workbench.tasks.translation_tasks import InputEntry
from workbench.ui.components.input_box import InputBox


class RuleBox(InputBox):
    def __init__(self) -> None:
        super().__init__("Type a permutation such as 2 4 1 3 or a rule, or select a costly rule")
        self._rule: Rule | None = None
        self._suggestions: list[Rule] = []

    def set_suggestions(self, rules: list[Rule]) -> None:
        self._suggestions, text = rules, self.currentText()
        self.blockSignals(True)
        self.set_entries([InputEntry(typeset_rule(rule), str(rule)) for rule in rules])
        self.setCurrentIndex(-1)
        self.show_text(text)
        self.blockSignals(False)

    def show_rule(self, rule: Rule) -> None:
        self._rule = rule
        self.show_text(typeset_rule(rule))

    def get_rule(self) -> Rule:
        """Return the selected or typed rule. Raise `EspalierError` if the text is invalid."""
        if self.selected_entry:
            return self._suggestions[self.currentIndex()]
        if self._rule and self.currentText() in (typeset_rule(self._rule), str(self._rule)):
            return self._rule
        return parse_rule_or_permutation(self.source)

    def focusInEvent(self, event: QFocusEvent) -> None:
        is_typeset = self._rule and self.currentText() == typeset_rule(self._rule)
        if is_typeset and event.reason() != Qt.FocusReason.PopupFocusReason:
            self.show_text(str(self._rule))
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self._rule and self.currentText() == str(self._rule):
            self.show_rule(self._rule)
