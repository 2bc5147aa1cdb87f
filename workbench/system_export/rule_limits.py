"""Applies a table's rule limit, for a decoder that has no such limit or ranks rules differently."""

from engine.core.ragged import Ragged
from engine.features import Feature, LanguageModelFeature, WordPenalty
from engine.forest.rule_limits import list_kept_rows
from engine.forest.rules import ScoredRules
from engine.grammar.conventions import Conventions, TableLimits
from engine.grammar.grammar import Grammar
from engine.grammar.symbols import Kind
from engine.grammar.trie import build_trie
from engine.lm.scorer import Scorer
from workbench.system_export.model import SystemModel, Table


def apply_rule_limit(table: Table, model: SystemModel) -> Grammar:
    """Return the rules of `table` that Espalier's decoders keep under the weights of `model`."""
    if not table.rule_limit:
        return table.grammar
    # The other penalties are equal for all rules of a source side. No rule feature has a space.
    features: list[Feature] = [WordPenalty("target words")]
    weights = {**model.weights, "target words": model.penalties.target_word}
    for index, lm in enumerate(model.language_models):
        features.append(LanguageModelFeature(lm.model, f"lm {index}", f"lmunk {index}"))
        weights |= {f"lm {index}": lm.weight, f"lmunk {index}": lm.unknown_weight}
    grammar = table.grammar.with_conventions(
        Conventions((TableLimits(rule_limit=table.rule_limit),))
    )
    groups = _group_by_right_hand_side(grammar)
    rules = ScoredRules(grammar, weights, Scorer(None), groups, features=features)
    return table.grammar.select(list_kept_rows(rules, len(groups)))


def _group_by_right_hand_side(grammar: Grammar) -> Ragged:
    """Return the rows of each source side. Rules with different heads share one limit."""
    sources, tokens = grammar.sources, grammar.sources.values.copy()
    tokens[sources.starts[1:] - 1] = Kind.HEAD
    _, _, group_ids = build_trie(Ragged(sources.starts, tokens))
    return Ragged.group_indices(group_ids[grammar.source_ids])
