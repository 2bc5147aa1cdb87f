"""All derivations of a tree and its translation, using the rules of a whole corpus."""

from __future__ import annotations

from collections.abc import Sequence

import cython

from engine.core.lists import IntList
from engine.corpus.tree import Tree
from engine.forest.forest import Forest
from engine.forest.rules import ScoredRules
from engine.parse.gapped import parse_target
from engine.parse.items import Items
from engine.parse.matching import match_tree


def build_pair_forest(tree: Tree, target: Sequence[str], rules: ScoredRules) -> Forest | None:
    """Return the forest of derivations of `tree` that yield `target`, or None if there are none.

    Each edge has one rule from `rules`, and none is a fallback.
    """
    matched: Forest = match_tree(tree, rules)
    heads = IntList()
    for edge in range(matched.heads.size):
        is_grammar_rule: cython.bint = rules.rows.data[matched.edges.first_rules.data[edge]] >= 0
        heads.append(matched.heads.data[edge] if is_grammar_rule else -1)
    items: Items = parse_target(target, rules, matched.edges, heads)[0]
    root = items.find_item(matched.get_tail(heads.size - 1, 0), len(target))
    return None if root < 0 else items.builder.build(root)
