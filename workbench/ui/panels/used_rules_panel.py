"""The sidebar's Rules used panel: the rules of the current translation, with their scores."""

from engine.grammar import Rule
from engine.grammar.typesetting import typeset_rule
from engine.grammar.weights import get_weight
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec
from workbench.ui.widgets.table import Row, Table


class UsedRulesPanel(Table):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._session, self._rules = context.session, list[Rule]()
        self._input_values: list[dict[str, float]] = []
        self.set_columns(("Score", -6), ("Rule of the translation", 60))
        self.row_selected.connect(
            lambda index: self._session.selection.select_rule(
                self._rules[index], self._input_values[index]
            )
        )
        self.opened.connect(context.actions["rule.change"].trigger)
        self._session.decode_controller.result_changed.connect(self._update_rows)

    def _update_rows(self) -> None:
        def make_row(row_index: int) -> Row:
            features = self._session.model_state.compute_rule_features(rules[row_index])
            terms = *features.items(), *input_values[row_index].items()
            score = sum(get_weight(weights, name) * value for name, value in terms)
            return f"{score + 0.0:.3f}", typeset_rule(rules[row_index])

        result, weights = (
            self._session.decode_controller.result,
            self._session.model_state.weights,
        )
        self._rules = rules = [rule for _, rule in result.derivation.steps] if result else []
        self._input_values = input_values = result.input_values if result else []
        self.set_rows(len(rules), make_row)
        if self._session.rule in rules:
            self.highlight_row(rules.index(self._session.rule))


PANEL = PanelSpec(
    "used_rules",
    "Rules used",
    "lower",
    UsedRulesPanel,
    lambda context: context.session.decode_controller.result,
)
