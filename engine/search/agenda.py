"""Best-first search (Zhang and Gildea 2008). One agenda holds the hypotheses of all the nodes.

They are ranked by their score plus a heuristic for the rest of the derivation. A popped one becomes
an item at once, if it is within its node's beam. Each edge's cube is explored from its corner, so a
candidate is pushed only after a neighbour has been popped, and waits for any child that it still
lacks (Pauls and Klein 2009).

No heuristic here is admissible, so items are popped out of order. A hypothesis that outscores the
item with its signature becomes a new item, and one that outscores every item of its node starts new
corners in the parent cubes. The search continues past the first goal item, until the rest of the
agenda is a margin below the goal score.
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
from engine.forest.outside import Outside
from engine.forest.trace import Trace
from engine.search import beam
from engine.search.beam import Beam
from engine.search.borders import Borders
from engine.search.combiner import Combiner

# In log10 probability: the estimated gain of a run of words from its context, and how far below the
# goal score the search continues.
WORD_RUN_BONUS, GOAL_MARGIN = 1.0, 6.0


def run_agenda_search(
    forest: Forest,
    beam_width: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `forest` best first and return the forest of the resulting items.

    The heuristic is the outside score without boundary scores. A `beam_width` of 0 exhausts the
    agenda.
    """
    heuristic = Outside(forest, WORD_RUN_BONUS * beam.get_lm_unit(forest))
    return run_best_first_search(
        Combiner(forest, nbest_size, trace, False),
        beam_width,
        GOAL_MARGIN,
        heuristic,
        None,
        threshold,
    )


def run_best_first_search(
    combiner: Combiner,
    beam_width: cython.int,
    goal_margin: cython.double,
    outside: Outside | None,
    borders: Borders | None,
    threshold: cython.double,
) -> Forest:
    """Search with the heuristics `outside` and `borders`, and return the forest of the items.

    The search stops `goal_margin` below the goal score. If `outside` is None, nothing estimates
    what an item may still gain, so the search exhausts the agenda.
    """
    lm_unit = beam.get_lm_unit(combiner.forest)
    goal_margin = (
        math.inf
        if outside is None or not beam_width
        else lm_unit and beam.compute_margin(beam_width, lm_unit, goal_margin)
    )
    return _Agenda(combiner, beam_width, outside, borders, threshold).run(goal_margin)


@cython.final
@cython.cclass
class _Agenda:
    combiner: Combiner
    forest: Forest
    chart: Chart
    frontier: Frontier
    trace: Trace | None
    outside: Outside | None
    borders: Borders | None
    heap: Heap
    beam: Beam
    # For each node: the rank of its best item; a linked list of the candidates that wait for its
    # next item; and a linked list of its parent edges. A link is a value and the next link's
    # offset.
    best_ranks: IntList
    waiting_lists: IntList
    parent_edge_lists: IntList
    links: IntList

    def __init__(
        self,
        combiner: Combiner,
        beam_width: cython.int,
        outside: Outside | None,
        borders: Borders | None,
        threshold: cython.double,
    ) -> None:
        self.combiner, self.forest, self.trace = combiner, combiner.forest, combiner.trace
        self.chart, self.frontier, node_count = (
            combiner.chart,
            combiner.frontier,
            self.forest.root + 1,
        )
        self.outside, self.borders, self.heap = outside, borders, Heap()
        self.beam = Beam(
            node_count,
            beam_width,
            beam.compute_bottom_up_margin(self.forest, beam_width, threshold),
        )
        self.best_ranks, self.links = IntList(node_count), IntList()
        self.waiting_lists, self.parent_edge_lists = (
            IntList(node_count, -1),
            IntList(node_count, -1),
        )

    @cython.cfunc
    def run(self, goal_margin: cython.double) -> Forest:
        combiner, heap, root = self.combiner, self.heap, self.forest.root
        for edge in range(self.forest.heads.size):
            self.schedule_candidate(self.frontier.create_corner(edge))
            for child in range(self.forest.get_arity(edge)):
                self.prepend_link(self.parent_edge_lists, self.forest.get_tail(edge, child), edge)
        goal_score: cython.double = -math.inf
        while heap.size and heap.scores[0] >= goal_score - goal_margin:
            candidate_index = heap.pop()
            node, score = combiner.get_node(candidate_index), combiner.scores.data[candidate_index]
            if score > self.beam.thresholds.data[node]:
                self.accept_candidate(candidate_index, node)
                goal_score = max(goal_score, score) if node == root else goal_score
            elif self.trace is not None:
                combiner.record_event(
                    codes.PRUNE, candidate_index, score, self.beam.get_prune_reason(node, score)
                )
        while self.trace is not None and heap.size:
            candidate_index = heap.pop()
            combiner.record_event(
                codes.PRUNE,
                candidate_index,
                combiner.scores.data[candidate_index],
                codes.GOAL_FOUND,
            )
        self.chart.close_cell(root, 0, math.inf)
        return combiner.build_forest()

    @cython.cfunc
    def accept_candidate(self, candidate_index: cython.int, node: cython.int) -> cython.int:
        """Offer the popped `candidate_index` to `node`, and schedule the candidates it enables."""
        combiner, candidate = self.combiner, self.combiner.get_candidate(candidate_index)
        score = combiner.scores.data[candidate_index]
        self.beam.update_threshold(node, score, True)
        if self.trace is not None:
            combiner.record_event(codes.POP, candidate_index, score, -1)
        if (item := combiner.offer(candidate_index, 0)) >= 0 and node != self.forest.root:
            rank = self.chart.release_item(node, item)
            link, self.waiting_lists.data[node] = self.waiting_lists.data[node], -1
            while link >= 0:
                self.schedule_candidate(self.links.data[link])
                link = self.links.data[link + 1]
            if self.chart.scores.data[item] > self.chart.get_score(
                node, self.best_ranks.data[node]
            ):
                self.best_ranks.data[node] = rank
                self.push_parent_corners(node)
        for axis in range(self.forest.get_arity(self.frontier.get_edge(candidate)) + 1):
            if (neighbour := self.frontier.create_neighbour(candidate, axis)) >= 0:
                self.schedule_candidate(neighbour)
        return 0

    @cython.cfunc
    def push_parent_corners(self, node: cython.int) -> cython.int:
        """Schedule a corner of the best child items for each parent edge of `node`."""
        link = self.parent_edge_lists.data[node]
        while link >= 0:
            edge, link = self.links.data[link], self.links.data[link + 1]
            corner = self.frontier.create_corner(edge)
            for child in range(self.forest.get_arity(edge)):
                rank = self.best_ranks.data[self.forest.get_tail(edge, child)]
                self.frontier.set_rank(corner, child, rank)
            if self.frontier.mark_seen(corner) >= 0:
                self.schedule_candidate(corner)
        return 0

    @cython.cfunc
    def prepend_link(self, list_heads: IntList, node: cython.int, value: cython.int) -> cython.int:
        """Prepend `value` to the linked list that starts at `list_heads[node]`."""
        link = self.links.append(value)
        self.links.append(list_heads.data[node])
        list_heads.data[node] = link
        return 0

    @cython.cfunc
    def schedule_candidate(self, candidate: cython.int) -> cython.int:
        """Push `candidate` on the agenda, or on the waiting list of a child that lacks its item."""
        combiner, edge = self.combiner, self.frontier.get_edge(candidate)
        node = self.forest.heads.data[edge]
        for child in range(self.forest.get_arity(edge)):
            tail = self.forest.get_tail(edge, child)
            if self.frontier.get_rank(candidate, child) >= self.chart.get_item_count(tail):
                return self.prepend_link(self.waiting_lists, tail, candidate)
        candidate_index = combiner.score_candidate(candidate)
        priority = combiner.scores.data[candidate_index]
        if self.outside is not None:
            priority += self.outside.get_score(node)
        if self.borders is not None:
            records = combiner.records
            left, right = records.data[records.size - 2], records.data[records.size - 1]
            priority += self.borders.estimate_gain(node, left, right)
        if self.trace is not None:
            combiner.record_creation(candidate_index)
            combiner.record_event(codes.ESTIMATE, candidate_index, priority, -1)
        return self.heap.push(priority, candidate_index)
