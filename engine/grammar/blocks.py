"""Factorizing a permutation by shift and reduce, in linear time (Zhang and Gildea 2007).

A *block* is a run of positions whose values are consecutive. Each value is shifted onto a stack,
and the fewest top entries that form a block are reduced to one. If no reduction takes more than
two, this is synchronous binarization (Zhang, Huang, Gildea and Knight 2006).

Positions x to y make a block if their *excess*, max - min - (y - x), is 0. The search for x
is linear because it keeps only the *candidates* that might still start a block, and their excess
never rises from left to right (Uno and Yagiura 2000). So each stores only its *drop* in excess
from its predecessor, and candidates that share a maximum, or a minimum, form a contiguous *run*.
"""

from __future__ import annotations

from collections.abc import Sequence

import cython
import numpy as np

from engine.core import views
from engine.core.lists import IntList
from engine.core.ragged import Ragged


def factorize_permutation(permutation: Sequence[int] | views.Ints) -> Ragged:
    """Return the member nodes of each reduction of `permutation`, which has n values.

    Value v, from 0, is node v, and reduction r is node n + r.

    >>> [members.tolist() for members in factorize_permutation([0, 2, 1])]
    [[2, 1], [0, 3]]
    """
    factorizer = Factorizer(len(permutation))
    factorizer.load(np.asarray(permutation, np.int32), 0, len(permutation))
    factorizer.factorize()
    return Ragged(factorizer.starts.array(), factorizer.members.array())


def compute_minimal_ranks(permutations: Ragged) -> views.Ints:
    """Return, for each of `permutations`, the maximum number of entries in one reduction."""
    starts: views.ReadInts = permutations.starts
    values: views.ReadInts = permutations.values
    factorizer, ranks = Factorizer(), IntList()
    for row in range(len(starts) - 1):
        factorizer.load(values, starts[row], starts[row + 1])
        ranks.append(factorizer.factorize())
    return ranks.array()


class Factorizer:
    """Fill `order` and call `factorize`. Then `starts` and `members` hold the reductions."""

    def __init__(self, capacity: int = 0) -> None:
        self.order, self.stack = IntList(capacity=capacity), IntList(capacity=capacity)
        self.starts, self.members = IntList(1, capacity=capacity), IntList(capacity=2 * capacity)
        # For each position: the adjacent candidates, its drop in excess, and its stack index.
        self.predecessors, self.successors = IntList(capacity=capacity), IntList(capacity=capacity)
        self.excess_drops, self.stack_indices = (
            IntList(capacity=capacity),
            IntList(capacity=capacity),
        )
        self.maxima, self.minima = ExtremeRuns(capacity), ExtremeRuns(capacity)

    def load(self, values: views.ReadInts, start: cython.int, end: cython.int) -> cython.int:
        """Copy the permutation `values[start:end]` into `order`."""
        self.order.size = 0
        for offset in range(start, end):
            self.order.append(values[offset])
        return 0

    def factorize(self) -> cython.int:
        """Factorize `order` and return its minimal rank."""
        self.starts.size, self.members.size, self.stack.size = 1, 0, 0
        self.predecessors.size = self.successors.size = self.excess_drops.size = (
            self.stack_indices.size
        ) = 0
        self.maxima.clear()
        self.minima.clear()
        self.last_candidate, self.excess = -1, 0
        rank: cython.int = min(self.order.size, 1)
        for position in range(self.order.size):
            self.shift(position)
            while self.last_candidate > 0 and self.excess_drops.data[self.last_candidate] == 0:
                self.remove_candidate(self.last_candidate)
                rank = max(rank, self.reduce(self.stack_indices.data[self.last_candidate]))
        return rank

    def shift(self, position: cython.int) -> cython.int:
        value = self.order.data[position]
        maximum_run_start = minimum_run_start = position
        if position and value > self.order.data[position - 1]:
            maximum_run_start = self.update_extreme(self.maxima, value, position)
        elif position:
            minimum_run_start = self.update_extreme(self.minima, -value, position)
        self.maxima.add(value, maximum_run_start)
        self.minima.add(-value, minimum_run_start)
        self.predecessors.append(self.last_candidate)
        self.successors.append(-1)
        self.excess_drops.append(self.excess - 1)
        self.stack_indices.append(self.stack.append(value))
        if position:
            self.successors.data[self.last_candidate] = position
        self.last_candidate, self.excess = position, 0
        return 0

    def update_extreme(
        self, runs: ExtremeRuns, extreme: cython.int, position: cython.int
    ) -> cython.int:
        """Apply a new `extreme` to the candidates in `runs` that it affects.

        Return the first of them that remains a candidate, or `position` if there is none.
        """
        pivot: cython.int = -1
        excess_increase: cython.int = 0
        while runs.extremes.size and runs.extremes.data[runs.extremes.size - 1] < extreme:
            if (first_candidate := runs.pop()) >= 0:
                while 0 <= pivot <= self.last_candidate:
                    self.remove_candidate(self.last_candidate)
                pivot, excess_increase = (
                    first_candidate,
                    extreme - runs.extremes.data[runs.extremes.size],
                )
        self.excess_drops.data[pivot] -= excess_increase
        self.excess += excess_increase
        while pivot > 0 and self.excess_drops.data[pivot] < 0:
            self.remove_candidate(pivot)
            pivot = self.successors.data[pivot]
        return pivot if pivot >= 0 else position

    def remove_candidate(self, candidate: cython.int) -> None:
        predecessor, successor = self.predecessors.data[candidate], self.successors.data[candidate]
        self.successors.data[predecessor] = successor
        if successor >= 0:
            self.predecessors.data[successor] = predecessor
            self.excess_drops.data[successor] += self.excess_drops.data[candidate]
        else:
            self.last_candidate = predecessor
            self.excess += self.excess_drops.data[candidate]
        self.maxima.replace_first_candidate(candidate, successor)
        self.minima.replace_first_candidate(candidate, successor)

    def reduce(self, stack_index: cython.int) -> cython.int:
        """Replace the entries from `stack_index` up with one node, and return their count."""
        entry_count = self.stack.size - stack_index
        for entry in range(stack_index, self.stack.size):
            self.members.append(self.stack.data[entry])
        self.stack.size = stack_index
        self.stack.append(self.order.size + self.starts.append(self.members.size) - 1)
        return entry_count


class ExtremeRuns:
    """A stack of decreasing extremes, each with the first candidate that has it, or -1."""

    def __init__(self, capacity: int) -> None:
        self.extremes, self.first_candidates = (
            IntList(capacity=capacity),
            IntList(capacity=capacity),
        )
        self.run_by_first_candidate = IntList(
            capacity=capacity
        )  # -1 where a position starts no run

    def clear(self) -> None:
        self.extremes.size = self.first_candidates.size = self.run_by_first_candidate.size = 0

    def add(self, extreme: cython.int, first_candidate: cython.int) -> cython.int:
        """Push the run from `first_candidate` to the next position, and return its index."""
        self.run_by_first_candidate.append(-1)
        self.extremes.append(extreme)
        run = self.run_by_first_candidate.data[first_candidate] = self.first_candidates.append(
            first_candidate
        )
        return run

    def pop(self) -> cython.int:
        """Remove the top run and return its first candidate, or -1."""
        self.extremes.size = self.first_candidates.size = self.first_candidates.size - 1
        if (first_candidate := self.first_candidates.data[self.first_candidates.size]) >= 0:
            self.run_by_first_candidate.data[first_candidate] = -1
        return first_candidate

    def replace_first_candidate(self, removed: cython.int, successor: cython.int) -> None:
        """If candidate `removed` starts a run, make `successor` its start, or mark it empty."""
        if (run := self.run_by_first_candidate.data[removed]) >= 0:
            run_continues: cython.bint = (
                successor >= 0 and self.run_by_first_candidate.data[successor] < 0
            )
            self.first_candidates.data[run] = successor if run_continues else -1
            if run_continues:
                self.run_by_first_candidate.data[successor] = run
