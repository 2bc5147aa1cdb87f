"""The sidebar's Drawing panel: the selected rule as trees, as a matrix and in other notations."""

from workbench.ui.components.rule_view import RulePreview
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec


class RuleDrawingPanel(RulePreview):
    def __init__(self, context: WindowContext) -> None:
        super().__init__("Select a rule.")
        self._selection = context.session.selection
        self._selection.rule_changed.connect(self._show_selected_rule)

    def showEvent(self, event: object) -> None:
        self._show_selected_rule()

    def _show_selected_rule(self) -> None:
        if self.isVisible() and self._selection.rule != self.rule:
            self.show_rule(self._selection.rule)


PANEL = PanelSpec("rule_drawing", "Drawing", "upper", RuleDrawingPanel)
