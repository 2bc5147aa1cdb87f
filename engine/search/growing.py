"""Cube growing (Huang and Chiang 2007): cube pruning from the top down, on demand.

A node is expanded only when a parent requests its next item. Its candidates are queued unscored,
ranked by a *bound*: the scores of their parts plus the estimated maximum language-model gain at the
boundaries. Scored candidates go into a buffer, and the best is released once no candidate's bound
is above it. So a node that the best derivations rarely use gets few requests.
"""

from __future__ import annotations

import math

import cython

from engine.core.heap import Heap
from engine.core.lists import IntList
from engine.forest import codes
from engine.forest.chart import Chart
from engine.forest.forest import Forest
from engine.forest.frontier import Frontier
from engine.forest.trace import Trace
from engine.search import beam
from engine.search.combiner import Combiner

BOUNDARY_GAIN_BOUND = 1.2
"""In log10 probability.

The bound is not admissible, so the search can make search errors within its pop limit.
"""


def run_cube_growing(
    forest: Forest, pop_limit: int, nbest_size: int, trace: Trace | None
) -> Forest:
    """Search `forest` by cube growing and return the forest of the resulting items.

    With a `pop_limit` of 0, the bound is not used either, and the search is exact.
    """
    search = _CubeGrowing(Combiner(forest, nbest_size, trace, False), pop_limit)
    search.request_item(forest.root, 0, -1)
    return search.combiner.build_forest()


@cython.final
@cython.cclass
class _CubeGrowing:
    combiner: Combiner
    forest: Forest
    chart: Chart
    frontier: Frontier
    trace: Trace | None
    pop_limit: cython.int
    boundary_gain_bound: cython.double
    # For each node.
    candidates: list[Heap | None]
    buffers: list[Heap | None]
    pop_counts: IntList

    def __init__(self, combiner: Combiner, pop_limit: cython.int) -> None:
        self.combiner, self.forest, self.trace = combiner, combiner.forest, combiner.trace
        self.chart, self.frontier, node_count = (
            combiner.chart,
            combiner.frontier,
            self.forest.root + 1,
        )
        self.pop_limit, self.pop_counts = pop_limit or -1, IntList(node_count)
        self.boundary_gain_bound = BOUNDARY_GAIN_BOUND * beam.get_lm_unit(self.forest)
        self.candidates, self.buffers = [None] * node_count, [None] * node_count

    @cython.cfunc
    def request_item(
        self, node: cython.int, rank: cython.int, parent_edge: cython.int
    ) -> cython.bint:
        """Expand `node` up to `rank` for `parent_edge`, and return whether that item exists."""
        if rank < self.chart.get_item_count(node):
            return True
        candidates: Heap | None = self.candidates[node]
        buffer: Heap | None = self.buffers[node]
        if candidates is not None and buffer is not None and not candidates.size + buffer.size:
            return False
        if self.trace is not None:
            self.trace.record(codes.REQUEST, -1, node, 0, rank, parent_edge)
        if candidates is None or buffer is None:
            candidates, buffer = self.candidates[node], self.buffers[node] = Heap(), Heap()
            edge_starts = self.forest.edge_starts
            for edge in range(edge_starts.data[node], edge_starts.data[node + 1]):
                self.push(candidates, self.frontier.create_corner(edge))
        while candidates.size or buffer.size:
            if candidates.size and not (
                buffer.size and self.pop_limit > 0 and buffer.scores[0] >= candidates.scores[0]
            ):
                self.pop(node, candidates, buffer)
            # An item is in the buffer once for each improvement of its score.
            elif not self.chart.is_released(item := buffer.pop()):
                self.chart.release_item(node, item)
                if self.trace is not None:
                    bound = candidates.scores[0] if candidates.size else -math.inf
                    self.trace.record(
                        codes.RELEASE, self.chart.hypotheses.data[item], node, bound, rank
                    )
                return True
        return False

    @cython.cfunc
    def push(self, candidates: Heap, candidate: cython.int) -> cython.int:
        """Push `candidate` on `candidates` with its bound, unless a child has no more items."""
        rules, frontier = self.combiner.rules, self.frontier
        edge, rule = frontier.get_edge(candidate), frontier.get_rule(candidate)
        first_piece = rules.prepare_pieces(rule)
        boundary_count = rules.piece_ends.data[rule] - first_piece - 1
        boundary_count += self.combiner.is_initial.data[self.forest.heads.data[edge]]
        bound = rules.scores.data[rule] + self.boundary_gain_bound * max(boundary_count, 0)
        for child in range(self.forest.get_arity(edge)):
            tail, rank = self.forest.get_tail(edge, child), frontier.get_rank(candidate, child)
            if not self.request_item(tail, rank, edge):
                return 0
            bound += self.chart.get_score(tail, rank)
        return candidates.push(bound, candidate)

    @cython.cfunc
    def pop(self, node: cython.int, candidates: Heap, buffer: Heap) -> cython.int:
        """Score the best of `candidates` into the `buffer` of `node`, and push its neighbours."""
        combiner, candidate = self.combiner, candidates.pop()
        candidate_index = combiner.score_candidate(candidate)
        if self.trace is not None:
            combiner.record_creation(candidate_index)
        if (item := combiner.offer(candidate_index, 0)) >= 0:
            buffer.push(self.chart.scores.data[item], item)
        combiner.clear_candidates()
        self.pop_counts.data[node] += 1
        if self.pop_counts.data[node] == self.pop_limit:
            candidates.size = 0
            return 0
        for axis in range(self.forest.get_arity(self.frontier.get_edge(candidate)) + 1):
            if (neighbour := self.frontier.create_neighbour(candidate, axis)) >= 0:
                self.push(candidates, neighbour)
        return 0
