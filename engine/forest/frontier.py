"""The corners and neighbours of an edge's cube (Huang and Chiang 2005).

An edge spans a cube with one axis for each tail's ranked list and a last one for its rules. A
*candidate* is a point in it. Cube pruning enumerates the cubes eagerly and k-best extraction
lazily, both outwards from the corner where every rank is 0.
"""

from __future__ import annotations

import cython

from engine.core.lists import IntList
from engine.core.table import Table
from engine.forest.forest import Forest

# A candidate is the offset of its record: these two fields, then a rank for each child.
_EDGE = cython.declare(cython.int, 0)
_RULE = cython.declare(cython.int, 1)
_RANKS = cython.declare(cython.int, 2)


class Frontier:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self.records, self.seen = IntList(), Table()

    def clear(self) -> None:
        self.records.size = 0
        self.seen.clear()

    def create_corner(self, edge: cython.int) -> cython.int:
        """Create the candidate with the best rule of `edge` and rank 0 for each child."""
        candidate = self.records.reserve(_RANKS + self.forest.get_arity(edge))
        for offset in range(candidate, self.records.size):
            self.records.data[offset] = 0
        self.records.data[candidate + _EDGE] = edge
        self.records.data[candidate + _RULE] = self.forest.edges.first_rules.data[edge]
        return candidate

    def create_neighbour(self, candidate: cython.int, axis: cython.int) -> cython.int:
        """Create the successor of `candidate` along `axis`: a child's index, or the arity for
        rules.

        Return -1 if there is no further rule, or if another predecessor has already created it.
        """
        edge = self.get_edge(candidate)
        arity = self.forest.get_arity(edge)
        if axis == arity and self.get_rule(candidate) + 1 == self.forest.edges.end_rules.data[edge]:
            return -1
        successor = self.copy(candidate)
        self.records.data[successor + (_RULE if axis == arity else _RANKS + axis)] += 1
        return self.mark_seen(successor)

    def copy(self, candidate: cython.int) -> cython.int:
        size = _RANKS + self.forest.get_arity(self.get_edge(candidate))
        duplicate = self.records.reserve(size)
        for offset in range(size):
            self.records.data[duplicate + offset] = self.records.data[candidate + offset]
        return duplicate

    def mark_seen(self, candidate: cython.int) -> cython.int:
        """Mark the point of `candidate`, which must be the last record, as seen.

        Return `candidate`, or delete its record and return -1 if the point was seen before.
        """
        # A 64-bit hash identifies the point.
        key: cython.ulonglong = 0
        multiplier: cython.ulonglong = 0xD6E8FEB86659FD93
        for offset in range(candidate, self.records.size):
            key = key * multiplier + self.records.data[offset]
        if self.seen.setdefault(cython.cast(cython.longlong, key), candidate) == candidate:
            return candidate
        self.records.size = candidate
        return -1

    def get_edge(self, candidate: cython.int) -> cython.int:
        return self.records.data[candidate + _EDGE]

    def get_rule(self, candidate: cython.int) -> cython.int:
        return self.records.data[candidate + _RULE]

    def get_rank(self, candidate: cython.int, child: cython.int) -> cython.int:
        return self.records.data[candidate + _RANKS + child]

    def set_rule(self, candidate: cython.int, rule: cython.int) -> None:
        self.records.data[candidate + _RULE] = rule

    def set_rank(self, candidate: cython.int, child: cython.int, rank: cython.int) -> None:
        self.records.data[candidate + _RANKS + child] = rank
