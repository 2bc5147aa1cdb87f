"""The outside pass, parents before children."""

from __future__ import annotations

import math

import cython

from engine.core.lists import FloatList
from engine.forest.forest import Forest


class Outside:
    """A node's *max-marginal gap* is the best score minus that of the best derivation through it.

    Each run of words in a rule gets `run_bonus`, an estimate of its gain from a left context.
    """

    def __init__(self, forest: Forest, run_bonus: cython.double) -> None:
        rules, self.forest = forest.rules, forest
        self.insides, self.edge_insides = FloatList(forest.root + 1, -math.inf), FloatList()
        for edge in range(forest.heads.size):
            rule, head = forest.edges.first_rules.data[edge], forest.heads.data[edge]
            score: cython.double = rules.scores.data[rule] + forest.edges.scores.data[edge]
            first_piece = rules.prepare_pieces(rule)
            for piece in range(first_piece, rules.piece_ends.data[rule]):
                score += run_bonus * (rules.piece_lefts.data[piece] >= 0)
            for child in range(forest.get_arity(edge)):
                score += self.insides.data[forest.get_tail(edge, child)]
            self.edge_insides.append(score)
            self.insides.data[head] = max(self.insides.data[head], score)
        self.max_marginal_gaps = FloatList(forest.root, math.inf)
        self.max_marginal_gaps.append(0)
        for edge in range(forest.heads.size - 1, -1, -1):
            gap = self.get_edge_gap(edge)
            for child in range(forest.get_arity(edge)):
                tail = forest.get_tail(edge, child)
                self.max_marginal_gaps.data[tail] = min(self.max_marginal_gaps.data[tail], gap)

    def get_edge_gap(self, edge: cython.int) -> cython.double:
        """Return the best score minus that of the best derivation through `edge`."""
        head = self.forest.heads.data[edge]
        return self.max_marginal_gaps.data[head] + (
            self.insides.data[head] - self.edge_insides.data[edge]
        )

    def get_score(self, node: cython.int) -> cython.double:
        """Return the Viterbi outside score of `node`."""
        best_score = self.insides.data[self.forest.root]
        return best_score - self.max_marginal_gaps.data[node] - self.insides.data[node]
