"""The sidebar's Costs panel: the cost of the selected rule under each binarization."""

from PySide6.QtWidgets import QWidget

from engine.core.errors import EspalierError
from engine.transform import SCHEMES
from workbench.statistics import rule_costs
from workbench.statistics.complexity_text import format_big_o
from workbench.ui.components.cost_widgets import UNBINARIZED, CostTable, DecodingModelBox
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.text_formatting import format_as_sentence

_LEGEND = "✓ marks the cheapest for n words. Click a cost for its arithmetic."


class RuleCostsPanel(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._session = context.session
        self._displayed_state: object = ()
        self.model_box = DecodingModelBox(context.session, has_caption=False)
        self.costs = CostTable(self.model_box)
        create_panel(create_column(self.costs, create_row(self.model_box, None)), self, margin=0)
        self.model_box.changed.connect(self._update_costs)
        context.session.selection.rule_changed.connect(self._update_costs)

    def showEvent(self, event: object) -> None:
        self._update_costs()

    def _update_costs(self) -> None:
        state = rule, model = self._session.rule, self.model_box.model
        if not self.isVisible() or state == self._displayed_state:
            return
        self._displayed_state = state
        if rule is None:
            self.costs.show_costs({}, "Select a rule to see what it costs under each scheme.")
            return
        try:
            rule_costs.check_splittable(rule)
        except EspalierError as error:
            self.costs.show_costs({}, f"{format_as_sentence(str(error))}.")
            return
        costs = {
            UNBINARIZED if name == "none" else SCHEMES[name].title: cost
            for name, cost in rule_costs.compute_scheme_costs(rule.permutation).items()
            if name == "none" or rule.rank > 2
        }
        notes = [rule_costs.describe_binarizability(rule.permutation)]
        if rule.rank > 1 and not model.on_trees:
            exponent = rule_costs.compute_hook_exponent(rule.permutation, model.lm_order)
            notes.append(f"With hooks, decoding costs {format_big_o(exponent)} at best.")
        self.costs.show_costs(costs, *notes, *[_LEGEND] * (rule.rank > 2))


PANEL = PanelSpec("rule_costs", "Costs", "lower", RuleCostsPanel)
