"""Forests that are constrained to the derivations with some given rule choices."""

from __future__ import annotations

from collections.abc import Sequence

import cython

from engine.core.lists import IntList
from engine.forest.forest import Forest, ForestBuilder
from engine.search.coverage import Coverages

RuleChoice = tuple[int, int]
"""An edge and one of its rules."""


def build_pinned_forest(
    forest: Forest, choices: Sequence[RuleChoice], children: list[list[int]]
) -> Forest:
    """Return `forest` constrained to the derivations that start with `choices`, from the goal.

    `children[i]` has the index of a later choice for each child of choice `i`, or any index past
    the end of `choices` for an unconstrained child. An edge's origin is its index in `forest`.
    """
    builder, first_pinned_node = ForestBuilder(forest.rules), forest.root + 1
    edges = forest.edges
    edge: cython.int
    for edge in range(forest.heads.size):
        for child in range(forest.get_arity(edge)):
            builder.add_tail(forest.get_tail(edge, child))
        head = forest.heads.data[edge]
        builder.add_edge(head, edges.first_rules.data[edge], edges.end_rules.data[edge], 0, edge)
    for choice_index, (edge, rule) in enumerate(choices):
        for child in range(forest.get_arity(edge)):
            child_choice = children[choice_index][child]
            builder.add_tail(
                first_pinned_node + child_choice
                if child_choice < len(choices)
                else forest.get_tail(edge, child)
            )
        builder.add_edge(first_pinned_node + choice_index, rule, rule + 1, 0, edge)
    result = builder.build(first_pinned_node)
    for node in range(result.root + 1):
        origin = result.edges.origins.data[result.best_edges.data[node]]
        result.node_keys.data[node] = forest.node_keys.data[forest.heads.data[origin]]
    result.input = forest.input
    return result


def build_pinned_lattice(lattice: Forest, choices: Sequence[RuleChoice]) -> Forest:
    """Return `lattice` constrained to start with the phrases `choices`. Edge indices are kept."""
    builder, result, pinned_rules = (
        ForestBuilder(lattice.rules),
        Forest(lattice.rules),
        dict(choices),
    )
    for edge in range(lattice.heads.size):
        first_rule, end_rule = (
            lattice.edges.first_rules.data[edge],
            lattice.edges.end_rules.data[edge],
        )
        if edge in pinned_rules:
            first_rule, end_rule = pinned_rules[edge], pinned_rules[edge] + 1
        builder.add_edge(edge, first_rule, end_rule, 0, edge)
        result.root = builder.copy_node(edge, result)
    result.input, result.distortion_limit = lattice.input, lattice.distortion_limit
    coverages, covered_count = Coverages(lattice), 0
    result.forced_edges = required_edges = IntList(coverages.source_length + 1, -1)
    for edge in pinned_rules:
        required_edges.data[covered_count] = edge
        covered_count += coverages.spans[2 * edge + 1] - coverages.spans[2 * edge]
    return result


def find_next_phrases(lattice: Forest, choices: Sequence[RuleChoice]) -> list[int]:
    """Return the edges of `lattice` that may follow the phrases `choices`."""
    coverages, coverage = Coverages(lattice), 0
    for edge, _ in choices:
        coverage = coverages.extend_coverage(coverage, edge)
    coverages.find_next_nodes(coverage)
    return coverages.next_nodes.array().tolist()


def build_segmentation_forest(lattice: Forest) -> Forest:
    """Return a forest of the segmentations of `lattice`. An edge's origin is its phrase's edge."""
    builder, coverages, edges = ForestBuilder(lattice.rules), Coverages(lattice), lattice.edges
    reached_positions = {0}
    for edge in range(lattice.root):
        start, end = coverages.spans[2 * edge], coverages.spans[2 * edge + 1]
        if start in reached_positions:
            reached_positions.add(end)
            if start:
                builder.add_tail(start)
            builder.add_edge(end, edges.first_rules.data[edge], edges.end_rules.data[edge], 0, edge)
    return builder.build(coverages.source_length)
