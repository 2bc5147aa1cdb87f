"""Tree input for rules whose target side has labels or gaps of its own.

The matcher uses source labels only. Here each of its nodes is split by the category that the
target side gives it, so that a variable binds only nodes of the category that it requires.
"""

from __future__ import annotations

from functools import cache

import cython

from engine.core.errors import SentenceError
from engine.core.lists import IntList
from engine.forest.forest import Forest, ForestBuilder
from engine.grammar.categories import Category, get_head_category, get_tail_categories


def split_by_category(matched: Forest) -> Forest:
    """Return the forest `matched` with each node split by target category.

    A fallback rule, like the goal, has no target labels, so it matches any category without gaps.
    """
    rules, builder = matched.rules, ForestBuilder(matched.rules)
    node_ids: dict[tuple[int, Category | None], int] = {}
    fallback_nodes: set[int] = set()

    @cache
    def get_categories(rule: int) -> tuple[Category, list[Category]]:
        return get_head_category(rules.get_rule(rule)), get_tail_categories(rules.get_rule(rule))

    def get_node_id(node: int, category: Category | None) -> int | None:
        matches_any = node in fallback_nodes and not (category and category.has_gaps)
        return node_ids.get((node, None if matches_any else category))

    for edge in range(matched.heads.size):
        node = matched.heads.data[edge]
        tail_nodes = [matched.get_tail(edge, child) for child in range(matched.get_arity(edge))]
        for rule in range(matched.edges.first_rules.data[edge], matched.edges.end_rules.data[edge]):
            heads: list[Category | None] = [None]
            if rules.rows.data[rule] < 0:
                fallback_nodes.add(node)
                tails = [get_node_id(tail, None) for tail in tail_nodes]
            else:
                head, tail_categories = get_categories(rule)
                heads = [head] if head.has_gaps else [head, None]
                tails = [
                    get_node_id(*pair) for pair in zip(tail_nodes, tail_categories, strict=True)
                ]
            for category in heads if None not in tails else ():
                for tail in tails:
                    builder.add_tail(cython.cast(cython.int, tail))
                node_id = node_ids.setdefault((node, category), len(node_ids))
                builder.add_edge(node_id, rule, rule + 1, 0, -1)
    if (matched.root, None) not in node_ids:
        raise SentenceError("no derivation: the rules that match this tree differ on target labels")
    forest = builder.build(node_ids[matched.root, None])
    original_nodes = [node for node, _ in node_ids]
    forest.sizes = IntList()
    for node in range(forest.root + 1):
        original_node: cython.int = original_nodes[forest.node_keys.data[node]]
        forest.node_keys.data[node] = matched.node_keys.data[original_node]
        forest.sizes.append(matched.sizes.data[original_node])
    forest.input = matched.input
    return forest
