"""Sums over all the derivations of a forest, and sampling in proportion to weight.

A derivation's weight is e to the power of its score, and weights are stored as their logs.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import cython

from engine.core import views
from engine.core.lists import FloatList, IntList
from engine.forest.derivation import Derivation
from engine.forest.forest import Forest


def count_derivations(forest: Forest) -> int:
    counts: list[int] = [0] * (forest.root + 1)
    for edge in range(forest.heads.size):
        edge_count: Any = forest.edges.end_rules.data[edge] - forest.edges.first_rules.data[edge]
        for child in range(forest.get_arity(edge)):
            edge_count *= counts[forest.get_tail(edge, child)]
        counts[forest.heads.data[edge]] += edge_count
    return counts[forest.root]


@cython.final
@cython.cclass
class Inside:
    """Inside weights. `total` is the log weight of all derivations, and `reweight_edges` changes
    it.
    """

    total = cython.declare(cython.double, visibility="readonly")
    forest: Forest
    # Cumulative log weights for sampling: over each range of rules, and over each node's edges.
    rule_sums: FloatList
    edge_sums: FloatList

    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self.rule_sums = FloatList(forest.rules.scores.size, float("nan"))
        self.edge_sums = FloatList(forest.heads.size)
        scores, sums = forest.rules.scores, self.rule_sums
        for edge in range(forest.heads.size):
            first_rule = forest.edges.first_rules.data[edge]
            if sums.data[first_rule] != sums.data[first_rule]:
                sums.data[first_rule] = scores.data[first_rule]
                for rule in range(first_rule + 1, forest.edges.end_rules.data[edge]):
                    sums.data[rule] = _log_add(sums.data[rule - 1], scores.data[rule])
        self.reweight_edges(FloatList(forest.heads.size).array())

    def reweight_edges(self, bonuses: views.ReadFloats) -> float:
        """Add `bonuses` to the edge scores, replacing any earlier bonuses, and return `total`."""
        forest = self.forest
        for edge in range(forest.heads.size):
            weight = self.rule_sums.data[forest.edges.end_rules.data[edge] - 1]
            weight += forest.edges.scores.data[edge] + bonuses[edge]
            for child in range(forest.get_arity(edge)):
                weight += self.edge_sums.data[
                    forest.edge_starts.data[forest.get_tail(edge, child) + 1] - 1
                ]
            if edge > forest.edge_starts.data[forest.heads.data[edge]]:
                weight = _log_add(self.edge_sums.data[edge - 1], weight)
            self.edge_sums.data[edge] = weight
        self.total = self.edge_sums.data[forest.heads.size - 1]
        return self.total

    def compute_node_counts(self) -> FloatList:
        """Return the expected number of occurrences of each node in a derivation."""
        return self.propagate_counts(FloatList(self.forest.heads.size))

    def compute_edge_counts(self) -> FloatList:
        """Return the expected number of occurrences of each edge in a derivation."""
        self.propagate_counts(counts := FloatList(self.forest.heads.size))
        return counts

    @cython.cfunc
    def propagate_counts(self, edge_counts: FloatList) -> FloatList:
        """Fill `edge_counts` with expected counts, top down, and return those of the nodes."""
        forest, sums = self.forest, self.edge_sums
        node_counts = FloatList(forest.root)
        node_counts.append(1)
        for edge in range(forest.heads.size - 1, -1, -1):
            head = forest.heads.data[edge]
            total = sums.data[forest.edge_starts.data[head + 1] - 1]
            probability: cython.double = math.exp(sums.data[edge] - total)
            if edge > forest.edge_starts.data[head]:
                probability -= math.exp(sums.data[edge - 1] - total)
            edge_counts.data[edge] = node_counts.data[head] * probability
            for child in range(forest.get_arity(edge)):
                node_counts.data[forest.get_tail(edge, child)] += edge_counts.data[edge]
        return node_counts

    def sample_derivation(
        self, uniform: Callable[[], float], max_rules: cython.int
    ) -> Derivation | None:
        """Return a derivation sampled by weight, or None if it has more than `max_rules` rules.

        `uniform` returns random numbers in [0, 1).
        """
        forest = self.forest
        edges: list[int] = []
        rules: list[int] = []
        stack: IntList = IntList(1, forest.root)
        score = 0.0
        while stack.size:
            if len(edges) == max_rules:
                return None
            stack.size -= 1
            node = stack.data[stack.size]
            start, end = forest.edge_starts.data[node], forest.edge_starts.data[node + 1]
            edge = _sample_index(self.edge_sums, start, end, uniform())
            start, end = forest.edges.first_rules.data[edge], forest.edges.end_rules.data[edge]
            rule = _sample_index(self.rule_sums, start, end, uniform())
            edges.append(edge)
            rules.append(rule)
            score += forest.rules.scores.data[rule] + forest.edges.scores.data[edge]
            for child in range(forest.get_arity(edge) - 1, -1, -1):
                stack.append(forest.get_tail(edge, child))
        return Derivation(forest, edges, rules, score)


@cython.cfunc
def _log_add(first: cython.double, second: cython.double) -> cython.double:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


@cython.cfunc
def _sample_index(
    sums: FloatList, low: cython.int, end: cython.int, uniform_value: cython.double
) -> cython.int:
    """Return the first index in [`low`, `end`) whose cumulative weight is at least the fraction `1
    - uniform_value` of the last one. `sums` has the logs of those weights.
    """
    high = end - 1
    threshold: cython.double = sums.data[high] + math.log1p(-uniform_value)
    while low < high:
        middle = (low + high) >> 1
        if sums.data[middle] < threshold:
            low = middle + 1
        else:
            high = middle
    return low
