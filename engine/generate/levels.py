"""The forest of a grammar's derivations up to a maximum depth: a node per category and level."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cython

from engine.core.lists import IntList
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.rules import ScoredRules
from engine.generate.options import Option
from engine.grammar.categories import Category


def get_rule_ranges(rules: ScoredRules, group_count: cython.int) -> list[tuple[int, int]]:
    return [rules.get_rule_range(group) for group in range(group_count)]


def build_depth_limited_forest(
    rules: ScoredRules,
    options: Sequence[Option],
    ranges: Sequence[tuple[int, int]],
    category_options: Mapping[Category, Sequence[int]],
    scores: Mapping[Category, float],
    start: Category,
    max_depth: cython.int,
) -> Forest | None:
    """Return the forest of derivations from `start` within `max_depth`, or None if there are none.

    An edge's origin is its index in `options`, and its edge score is the entry in `scores` of its
    head's category. The goal edge's origin is `len(options)`. `ranges` has each option's rules.
    """
    category_ids = {category: category_id for category_id, category in enumerate(category_options)}
    tails = [
        [category_ids.get(tail_category, -1) for tail_category in option.tails]
        for option in options
    ]
    builder = ForestBuilder(rules)
    category_count: cython.int = len(category_ids)
    exists: IntList = IntList((max_depth + 1) * category_count)
    tail: cython.int
    for level in range(1, max_depth + 1):
        tail_offset = (level - 1) * category_count
        for category, category_id in category_ids.items():
            node_key: cython.int = level * category_count + category_id
            score: cython.double = scores.get(category, 0.0)
            for option in category_options[category]:
                for tail in tails[option]:
                    if tail < 0 or not exists.data[tail_offset + tail]:
                        break
                else:
                    for tail in tails[option]:
                        builder.add_tail(tail_offset + tail)
                    builder.add_edge(node_key, ranges[option][0], ranges[option][1], score, option)
                    exists.data[node_key] = True
    root: cython.int = max_depth * category_count + category_ids.get(start, 0)
    if start not in category_ids or not exists.data[root]:
        return None
    builder.add_tail(root)
    builder.add_edge(exists.size, rules.sentence_rule, rules.sentence_rule + 1, 0, len(options))
    return builder.build(exists.size)
