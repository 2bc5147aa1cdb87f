"""Binarizing a grammar, or one rule."""

import numpy as np

from engine.core.errors import EspalierError
from engine.grammar import Grammar, Rule, build_grammar_from_rules, flatten
from engine.grammar.grammar import count_children
from engine.grammar.repack import exchange_sides
from engine.grammar.restoration import Restoration, restore
from engine.transform.chomsky import remove_chain_rules
from engine.transform.permutations import Bracketing
from engine.transform.planner import Planner
from engine.transform.schemes import FOR_GRAMMARS, Scheme, Strategy, choose_scheme
from engine.transform.splitter import SplitConfig, SplitRuleCounts, count_split_rules, split_rules


def binarize(grammar: Grammar, scheme: str = "synchronous") -> Grammar:
    """Return `grammar` binarized by `scheme`, with the same derivations and weights.

    Any earlier binarization is undone first.

    >>> from engine.grammar import parse_grammar
    >>> print(*binarize(parse_grammar("S -> [A] [B] [C] ||| [A] [C] [B]")), sep="\\n")
    S -> [A:1] [V·1:2] ||| [1] [2]
    V·1 -> [B:1] [C:2] ||| [2] [1]
    """
    selected_scheme, original = choose_scheme(scheme, FOR_GRAMMARS), restore(grammar)
    if (config := _make_split_config(original, selected_scheme)) is None:
        return original
    binarized = split_rules(config).binarized
    return exchange_sides(binarized) if selected_scheme.normal_side == "target" else binarized


def count_binarized_rules(original: Grammar, scheme: str) -> SplitRuleCounts:
    """Return the rule counts that `binarize` would produce from `original` under `scheme`."""
    config = _make_split_config(original, choose_scheme(scheme, FOR_GRAMMARS))
    return SplitRuleCounts(len(original), 0, 0) if config is None else count_split_rules(config)


def binarize_for_parsing(original: Grammar, scheme: Scheme) -> Restoration | None:
    """Return the lineage of `original` binarized by `scheme`, or None if no rule changes.

    Tree fragments need no virtual symbols, because the original grammar remains available.
    """
    if scheme.strategy is Strategy.WHOLE or not _needs_splitting(original):
        return None
    return split_rules(SplitConfig(original, Planner(scheme.strategy), keep_trees=False))


def split_rule(rule: Rule, bracketing: Bracketing) -> list[Rule]:
    """Return the rules, without features, into which `bracketing` splits `rule`.

    Ungrouped nodes are joined at the top.
    """
    if bracketing.permutation != rule.permutation:
        raise EspalierError(f"the bracketing does not match the permutation of {rule}")
    planner = Planner(Strategy.WHOLE, fixed_groups=bracketing.join_roots().groups)
    grammar = build_grammar_from_rules([Rule(*rule.sides)])
    return list(split_rules(SplitConfig(grammar, planner, keep_trees=True)).binarized)


def _needs_splitting(grammar: Grammar) -> bool:
    grammar.verify_all()
    return bool(np.any(count_children(grammar.sources) > 2))


def _make_split_config(original: Grammar, scheme: Scheme) -> SplitConfig | None:
    """Return the configuration that splits `original` by `scheme`, or None if nothing changes."""
    shape, planner = original.shape, Planner(scheme.strategy)
    has_trees = shape.source_trees or shape.target_trees
    if scheme.normal_side:
        flat = flatten(original) if has_trees or shape.has_gaps else original
        flat = exchange_sides(flat) if scheme.normal_side == "target" else flat
        return SplitConfig(remove_chain_rules(flat), planner, keep_trees=False, isolate_words=True)
    if scheme.strategy is Strategy.WHOLE or not (has_trees or _needs_splitting(original)):
        return None
    return SplitConfig(original, planner, keep_trees=True)
