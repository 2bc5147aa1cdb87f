"""Forced decoding in which the forest is a grammar that parses the translation.

This is slower than `bottom_up`, but it allows target gaps and feature functions with state.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cython
import numpy as np

from engine.forest.forest import Forest
from engine.forest.kbest import find_best_derivations
from engine.parse.gapped import parse_target
from engine.parse.items import Items
from engine.search.forced.stateful import list_context_kinds, search_with_features
from engine.search.forced.target import Choice
from engine.search.rescore import remove_lm_estimates

FEATURE_BEAM = 1000
"""The limit on the features' states for one node and one span of the translation."""


def has_gaps(forest: Forest) -> bool:
    """Return whether the target side of any edge of `forest` has a gap."""
    for edge in range(forest.heads.size):
        forest.rules.prepare_pieces(rule := forest.edges.first_rules.data[edge])
        if forest.rules.has_gaps(rule):
            return True
    return False


def force_decode_by_parsing(forest: Forest, words: Sequence[str]) -> list[Choice] | None:
    """Return the choices of the best derivation of `words` in `forest`, or None if there is none.

    The choices are in preorder from the goal.
    """
    rules, goal_edge = forest.rules, forest.heads.size - 1
    pair_items: Items = parse_target(words, rules, forest.edges, forest.heads)[0]
    if (root := pair_items.find_item(forest.get_tail(goal_edge, 0), len(words))) < 0:
        return None
    pair_items.builder.add_tail(root)
    pair_items.builder.add_edge(
        pair_items.symbols.size, rules.sentence_rule, rules.sentence_rule + 1, 0, -1
    )
    pairs: Forest = pair_items.builder.build(pair_items.symbols.size)
    source_nodes = np.append(pair_items.symbols.array(), np.int32(forest.root))[
        pairs.node_keys.array()
    ]
    pairs.node_keys.array()[:], pairs.input = forest.node_keys.array()[source_nodes], forest.input
    [best] = find_best_derivations(
        search_with_features(pairs, FEATURE_BEAM, math.inf)
        if list_context_kinds(forest)
        else remove_lm_estimates(pairs),
        1,
    )
    nodes = source_nodes[pairs.heads.array()[best.edges]].tolist()
    return [
        Choice(_find_edge(forest, node, rule, [nodes[child] for child in children]), rule)
        for node, rule, children in zip(nodes, best.rules, best.children, strict=True)
    ]


@cython.cfunc
def _find_edge(forest: Forest, node: cython.int, rule: cython.int, tails: list[int]) -> cython.int:
    edge = forest.edge_starts.data[node]
    while not (
        forest.edges.first_rules.data[edge] <= rule < forest.edges.end_rules.data[edge]
        and [forest.get_tail(edge, child) for child in range(forest.get_arity(edge))] == tails
    ):
        edge += 1
    return edge
