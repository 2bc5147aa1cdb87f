"""The sidebar's Edits panel: each change to a rule, a weight or an alignment, with a check box."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from engine.grammar.typesetting import typeset_rule
from engine.grammar.weights import get_weight
from workbench.session.change_list import Change, LinkChange, RuleChange, WeightChange
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_tool_button
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.text_formatting import force_left_to_right

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class EditsPanel(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._session, self._change_list = context.session, context.session.change_list
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setAlternatingRowColors(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setToolTip("Clear a check box to revert its edit. Only checked edits are saved.")
        self.stage = ContentOrHint(self.list)
        add, *other_actions = context.get_actions(
            "rule.add", "edit.undo", "edit.redo", "edits.discard"
        )
        buttons = create_row(
            create_tool_button(add, with_text=True), None, *map(create_tool_button, other_actions)
        )
        rescore_button = create_tool_button(context.actions["results.rescore"], with_text=True)
        create_panel(
            create_column(
                self.stage, buttons, create_row(rescore_button, None), stretch=self.stage
            ),
            self,
            margin=0,
        )
        self.list.itemChanged.connect(self._on_item_changed)
        self.list.currentRowChanged.connect(self._select_rule)
        self.list.itemActivated.connect(self._open_change)
        self._change_action = context.actions["rule.change"]
        self._change_list.changed.connect(self._update_items)
        self._update_items()

    def _update_items(self) -> None:
        entries = self._change_list.entries
        self.list.blockSignals(True)
        while self.list.count() > len(entries):
            self.list.takeItem(self.list.count() - 1)
        for index, (change, is_applied) in enumerate(entries):
            item = self.list.item(index) or QListWidgetItem(self.list)
            item.setText(force_left_to_right(self._describe_change(change)))
            item.setCheckState(_CHECKED if is_applied else _UNCHECKED)
        self.list.blockSignals(False)
        if entries:
            self.stage.show_content()
        else:
            self.stage.show_hint("No rule, weight or alignment has been edited.")

    def _describe_change(self, change: Change) -> str:
        session = self._session
        match change:
            case RuleChange(rule, True):
                return f"Disable {typeset_rule(rule)}"
            case RuleChange(rule, _):
                verb = "Change" if session.edits.is_original_rule(rule) else "Add"
                return f"{verb} {typeset_rule(rule)}"
            case WeightChange(name, weight):
                original_weight = get_weight(session.model_state.original_weights, name)
                return f"Weight of {name}: {original_weight:g} → {weight:g}"
            case LinkChange(pair_index, _, is_added, words):
                verb = "Align" if is_added else "Unalign"
                return f"{verb} {' – '.join(words)} in pair {pair_index + 1:,}"

    def _get_change(self, item: QListWidgetItem) -> Change:
        return self._change_list.entries[self.list.row(item)][0]

    def _on_item_changed(self, item: QListWidgetItem) -> None:
        self._change_list.set_applied(self._get_change(item), item.checkState() == _CHECKED)

    def _select_rule(self, row_index: int) -> None:
        if row_index >= 0 and isinstance(
            change := self._change_list.entries[row_index][0], RuleChange
        ):
            self._session.selection.select_rule(change.rule)

    def _open_change(self, item: QListWidgetItem) -> None:
        if isinstance(self._get_change(item), RuleChange):
            self._change_action.trigger()


PANEL = PanelSpec("edits", "Edits", "upper", EditsPanel, lambda _: True)
