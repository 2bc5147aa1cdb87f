"""Descriptions of the steps of a derivation."""

from engine.grammar import Rule
from engine.grammar.categories import get_head_category
from engine.grammar.derived import ROOT, SOURCE, DerivationTree
from engine.grammar.typesetting import typeset_rule
from engine.text.characters import are_character_tokens
from workbench.reporting.formatting import format_count

_MAX_NAME_WORDS = 2


def format_rule_name(rule: Rule) -> str:
    """Return a short name for `rule`: its head category and its first anchor words."""
    words = rule.source.words or rule.target.words
    name_words = (*words[:_MAX_NAME_WORDS], *"…" * (len(words) > _MAX_NAME_WORDS))
    return " ".join([f"{get_head_category(rule)}{':' * bool(words)}", *name_words])


def find_step_words(derivation: DerivationTree) -> list[set[int]]:
    """Return, for each step, the indices of the source words that it and its descendants derive."""
    source = derivation.derived(SOURCE)
    step_words: list[set[int]] = [set() for _ in derivation.steps]
    for word_index, node in enumerate(source.word_nodes):
        step_words[source.origins[node].step].add(word_index)
    for step_index in range(len(derivation) - 1, 0, -1):
        step_words[derivation.steps[step_index].slot.step] |= step_words[step_index]
    return step_words


def describe_step(derivation: DerivationTree) -> str:
    """Describe the last step of `derivation`."""
    if not derivation:
        return "The start symbol, on both sides."
    slot, rule = derivation.steps[-1]
    if slot == ROOT:
        action = f"Start with  {typeset_rule(rule)}"
    elif rule.is_null_adjunction:
        action = f"Adjoin nothing at {rule.source.label}"
    else:
        verb = "Adjoin" if derivation.is_adjunction_slot(slot) else "Substitute"
        action = f"{verb} at {rule.source.label}:  {typeset_rule(rule)}"
    open_slot_count = len(derivation.open_slots)
    return (
        f"{action}\n{format_count(open_slot_count, 'linked pair')} left to rewrite."
        if open_slot_count
        else f"{action}\nFinished.{_describe_character_changes(derivation)}"
    )


def _describe_character_changes(derivation: DerivationTree) -> str:
    """List the phrase pairs that change something, if `derivation` is of characters."""
    if not are_character_tokens(derivation.derived(SOURCE).words):
        return ""
    changes = dict.fromkeys(
        f"{''.join(rule.source.words)} → {''.join(rule.target.words)}"
        for _, rule in derivation.steps
        if rule.source.words != rule.target.words
    )
    return f" Rules that change the text:  {',  '.join(changes) or 'none'}"
