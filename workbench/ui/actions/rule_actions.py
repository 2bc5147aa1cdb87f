"""The actions that add, change and disable rules. They apply to the selected rule in any view."""

from collections.abc import Callable
from functools import partial

from engine.grammar import Edits, Rule
from workbench.ui.core.context import ActionSpec, WindowContext, has_corpus, has_grammar
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.dialogs.rule_dialog import RuleDialog
from workbench.ui.widgets.prompts import open_dialog


def _has_rule(context: WindowContext) -> bool:
    return has_grammar(context) and context.session.rule is not None


def _is_rule_disabled(context: WindowContext) -> bool:
    rule, disabled_rules = context.session.rule, context.session.edits.current.disabled
    return rule is not None and any(rule.sides == other.sides for other in disabled_rules)


def _prompt_for_rule(context: WindowContext, verb: str, on_accept: Callable[[Rule], None]) -> None:
    """Open the rule dialog on the selected rule, and pass the accepted rule to `on_accept`."""
    session = context.session
    template = session.rule and session.edits.get_edited_rule(session.rule)
    dialog = RuleDialog(context.window, verb, template)
    open_dialog(dialog, lambda: on_accept(dialog.rule))


def _change_rule(context: WindowContext) -> None:
    if rule := context.session.rule:
        _prompt_for_rule(context, "Change", partial(context.session.edits.replace_rule, rule))


def _toggle_rule_disabled(context: WindowContext) -> None:
    rule, edits = context.session.rule, context.session.edits
    if rule and _is_rule_disabled(context):
        edits.push_edits("Enable the Rule", edits.current.without(rule))
    elif rule:
        edits.disable_rule(rule)


ACTIONS = (
    ActionSpec(
        "rule.add",
        "&Add a Rule…",
        MenuGroup.RULE,
        lambda context: _prompt_for_rule(context, "Add", context.session.edits.add_rules),
        "Ctrl+Shift+A",
        icon="plus",
        is_enabled=has_grammar,
    ),
    ActionSpec(
        "rule.change",
        "C&hange the Rule…",
        MenuGroup.RULE,
        _change_rule,
        "Ctrl+E",
        icon="pencil-outline",
        short_title="Edit",
        tool_tip="Change the selected rule",
        is_enabled=_has_rule,
    ),
    ActionSpec(
        "rule.disable",
        "Disa&ble the Rule",
        MenuGroup.RULE,
        _toggle_rule_disabled,
        "Ctrl+K",
        icon="cancel",
        short_title="Disable",
        tool_tip="Disable or enable the selected rule",
        is_enabled=_has_rule,
        is_checked=_is_rule_disabled,
    ),
    ActionSpec(
        "rule.find_origins",
        "Find the Rule in the &Corpus",
        MenuGroup.RULE,
        lambda context: context.session.selection.request_origins(),
        "Ctrl+J",
        icon="text-search",
        short_title="In corpus",
        tool_tip="Find the sentence pairs from which the selected rule is extracted",
        is_enabled=lambda context: context.session.rule and has_corpus(context),
    ),
    ActionSpec(
        "edits.weight_new_features",
        "Give New Features the Weight 1",
        MenuGroup.EDITS,
        lambda context: context.session.edits.weight_new_features(),
        is_enabled=lambda context: context.session.edits.unweighted_features,
    ),
    ActionSpec(
        "edits.discard",
        "Discard All Rule and Weight &Edits",
        MenuGroup.EDITS,
        lambda context: context.session.edits.push_edits("Discard All Edits", Edits()),
        icon="delete-outline",
        short_title="Discard Edits",
        is_enabled=lambda context: context.session.edits.current,
    ),
)
