"""The part of a cyclic chart's unfolding that holds its best derivations.

`InsideBounds` finds each item's best derivation that repeats no item on a path, by decremental
state-space relaxation (Righini and Salani 2008). It runs Bellman-Ford on each strongly connected
component, and forbids the repetition of an item only after a best derivation has repeated it. The
cost is polynomial if no cycle scores above 0, and doubles with each such *critical* item.

`BestFirstExpansion` then visits the states of `cycles.Unfolding` in the order of the best
derivation through each, as A* with those bounds.
"""

from __future__ import annotations

import math

import cython

from engine.core import views
from engine.core.errors import SearchTooLarge
from engine.core.heap import Heap
from engine.core.lists import FloatList, IntList
from engine.forest.cycles import Components, State
from engine.forest.forest import Edges, ForestBuilder

MAX_STEPS, MAX_TABLE_SIZE = 200_000_000, 16_000_000

_NO_SCORE = cython.declare(cython.double, -math.inf)
# Rounding errors must not make a cycle of score 0 positive.
_MIN_GAIN = cython.declare(cython.double, 1e-11)
# Among tied edges the best derivation's is expanded first, so that derivations get completed.
_TIE_PENALTY = cython.declare(cython.double, 1e-9)


@cython.final
@cython.cclass
class InsideBounds:
    """Upper bounds on inside scores, by item and by the `mask` of critical ancestors.

    With a `mask` of 0, the bound is the score of a derivation that repeats no item.
    """

    chart: ForestBuilder
    is_virtual: views.ReadInts
    components: Components
    remaining_steps: cython.longlong
    # For each item: its bit in a mask (0 unless critical), and its layout in the two tables.
    bits: IntList
    offsets: IntList
    strides: IntList
    scores: FloatList
    best_edges: IntList
    # The current component: its items, and the edges to relax with their heads.
    members: IntList
    edges: IntList
    heads: IntList
    is_on_path: IntList

    def __init__(self, chart: ForestBuilder, root: cython.int, is_virtual: views.ReadInts) -> None:
        self.chart, self.is_virtual, self.remaining_steps = chart, is_virtual, MAX_STEPS
        self.components = Components(chart, root)
        item_count = chart.nodes.size
        self.bits, self.is_on_path = IntList(item_count), IntList(item_count)
        self.offsets, self.strides = IntList(item_count), IntList(item_count)
        self.scores, self.best_edges = FloatList(), IntList()
        self.members, self.edges, self.heads = IntList(), IntList(), IntList()
        starts = self.components.starts
        for component in range(starts.size - 1):
            self.load_component(starts.data[component], starts.data[component + 1])
            self.solve_component()

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_index(self, item: cython.int, mask: cython.int) -> cython.int:
        return self.offsets.data[item] + mask * self.strides.data[item]

    @cython.cfunc
    @cython.exceptval(check=False)
    def share_component(self, first: cython.int, second: cython.int) -> cython.bint:
        return (
            self.components.component_ids.data[first] == self.components.component_ids.data[second]
        )

    @cython.cfunc
    @cython.exceptval(check=False)
    def score_edge(self, edge: cython.int, head: cython.int, mask: cython.int) -> cython.double:
        edges: Edges = self.chart.edges
        score = self.chart.rules.scores.data[edges.first_rules.data[edge]] + edges.scores.data[edge]
        for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
            tail = edges.tails.data[offset]
            if tail == head:
                return _NO_SCORE
            tail_mask = mask | self.bits.data[head] if self.share_component(tail, head) else 0
            score += self.scores.data[self.get_index(tail, tail_mask)]
        return score

    @cython.cfunc
    def load_component(self, start: cython.int, end: cython.int) -> None:
        """Load the component from `start` to `end` of `components.members`. Of an item's edges with
        no tail in the component, only the best is relaxed.
        """
        chart = self.chart
        self.members.size = self.edges.size = self.heads.size = 0
        for offset in range(start, end):
            item = self.components.members.data[offset]
            self.offsets.data[item] = self.scores.size + self.members.append(item)
            self.strides.data[item] = end - start
            best_exit, best_score = -1, _NO_SCORE
            edge = chart.first_edges.data[item]
            while edge >= 0:
                if self.has_inner_tail(edge, item):
                    self.edges.append(edge)
                    self.heads.append(item)
                elif (score := self.score_edge(edge, item, 0)) > best_score:
                    best_exit, best_score = edge, score
                edge = chart.next_edges.data[edge]
            if best_exit >= 0:
                self.edges.append(best_exit)
                self.heads.append(item)

    @cython.cfunc
    @cython.exceptval(check=False)
    def has_inner_tail(self, edge: cython.int, head: cython.int) -> cython.bint:
        edges: Edges = self.chart.edges
        for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
            if self.share_component(edges.tails.data[offset], head):
                return True
        return False

    @cython.cfunc
    def solve_component(self) -> None:
        start = self.scores.size
        mask_count: cython.int = 1
        while True:
            self.scores.size = self.best_edges.size = start
            if start + self.members.size * mask_count > MAX_TABLE_SIZE:
                raise _create_limit_error(f"{MAX_TABLE_SIZE:,} states")
            for _ in range(self.members.size * mask_count):
                self.scores.append(_NO_SCORE)
                self.best_edges.append(-1)
            if (repeated := self.fill_tables(mask_count)) < 0:
                return
            self.bits.data[repeated] = mask_count
            mask_count *= 2

    @cython.cfunc
    def fill_tables(self, mask_count: cython.int) -> cython.int:
        """Return an item that a best derivation repeats, or -1 if the tables are final."""
        for mask in range(mask_count - 1, -1, -1):
            improved: cython.int = -1
            for _ in range(self.members.size + 1):
                if (improved := self.relax_edges(mask)) < 0:
                    break
            if improved >= 0:  # Only a positive cycle prevents convergence.
                return self.find_repeated_item(improved, mask)
        for offset in range(self.members.size):
            if (repeated := self.find_repeated_item(self.members.data[offset], 0)) >= 0:
                return repeated
        return -1

    @cython.cfunc
    def relax_edges(self, mask: cython.int) -> cython.int:
        """Run one Bellman-Ford iteration, and return an item whose score improved, or -1."""
        self.count_steps(self.edges.size)
        improved: cython.int = -1
        for offset in range(self.edges.size):
            edge, head = self.edges.data[offset], self.heads.data[offset]
            if not mask & self.bits.data[head]:
                index, score = self.get_index(head, mask), self.score_edge(edge, head, mask)
                if score > self.scores.data[index] + _MIN_GAIN:
                    self.scores.data[index], self.best_edges.data[index] = score, edge
                    improved = head
        return improved

    @cython.cfunc
    def find_repeated_item(self, item: cython.int, mask: cython.int) -> cython.int:
        """Follow the best edges from `item`, and return an item visited twice on a path, or -1."""
        if self.is_on_path.data[item]:
            return item
        edge = self.best_edges.data[self.get_index(item, mask)]
        if edge < 0:
            return -1
        self.count_steps(1)
        edges: Edges = self.chart.edges
        repeated: cython.int = -1
        self.is_on_path.data[item] = not self.is_virtual[item]
        for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
            tail = edges.tails.data[offset]
            if repeated < 0 and self.share_component(tail, item):
                repeated = self.find_repeated_item(tail, mask | self.bits.data[item])
        self.is_on_path.data[item] = False
        return repeated

    @cython.cfunc
    def count_steps(self, step_count: cython.int) -> cython.int:
        self.remaining_steps -= step_count
        if self.remaining_steps < 0:
            raise _create_limit_error(f"{MAX_STEPS:,} steps")
        return 0


def _create_limit_error(limit: str) -> SearchTooLarge:
    return SearchTooLarge(
        f"cycles of rules that consume no input score above 0, and an exact search of them exceeds "
        f"{limit}; lower those rules' scores, or use the decoder cube, which cuts cycles"
    )


@cython.final
@cython.cclass
class BestFirstExpansion:
    """A state's *gap* is a lower bound on the best score minus that of a derivation through it."""

    expanded: set[State]
    bounds: InsideBounds
    heap: Heap
    states: list[State]
    gaps: dict[State, float]

    def __init__(self, bounds: InsideBounds, root: cython.int) -> None:
        self.bounds, self.heap = bounds, Heap()
        self.expanded, self.states, self.gaps = set(), [], {}
        self.push_state((root, frozenset()), 0)

    def get_min_gap(self) -> float:
        """Return the smallest gap of a state that is not expanded, or infinity if all are."""
        return -self.heap.scores[0] if self.heap.size else math.inf

    def double_states(self) -> set[State]:
        """Double the expanded states and return them. They always include the best derivation."""
        total_count = 2 * len(self.expanded)
        while self.heap.size and (len(self.expanded) < total_count or self.heap.scores[0] == 0):
            state = self.states[self.heap.pop()]
            if state not in self.expanded:
                self.expanded.add(state)
                self.push_children(state[0], state[1], self.gaps[state])
        return self.expanded

    @cython.cfunc
    def push_state(self, state: State, gap: cython.double) -> None:
        if gap < self.gaps.get(state, math.inf):
            self.gaps[state] = gap
            self.heap.push(-gap, len(self.states))
            self.states.append(state)

    @cython.cfunc
    def push_children(
        self, item: cython.int, ancestors: frozenset[int], gap: cython.double
    ) -> None:
        bounds, chart = self.bounds, self.bounds.chart
        mask: cython.int = 0
        ancestor: cython.int
        for ancestor in ancestors:
            mask |= bounds.bits.data[ancestor]
        index = bounds.get_index(item, mask)
        tail_ancestors = ancestors if bounds.is_virtual[item] else ancestors | {item}
        edges: Edges = chart.edges
        edge = chart.first_edges.data[item]
        while edge >= 0:
            loss: cython.double = 0
            if edge != bounds.best_edges.data[index]:
                loss = bounds.scores.data[index] - bounds.score_edge(edge, item, mask)
                loss = max(loss, 0.0) + _TIE_PENALTY
            for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
                tail = edges.tails.data[offset]
                if not bounds.share_component(tail, item):
                    self.push_state((tail, frozenset()), gap + loss)
                elif tail not in tail_ancestors:
                    self.push_state((tail, tail_ancestors), gap + loss)
            edge = chart.next_edges.data[edge]
