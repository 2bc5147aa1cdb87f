"""Cube pruning (Chiang 2007; Huang and Chiang 2007).

The combinations of an edge form a cube whose axes are sorted, so the best ones lie near its
corner. One heap holds the frontiers of all the node's cubes, and is popped `pop_limit` times. The
language model disorders the pops, so the items are sorted afterwards. Time is
O(edges + nodes x pop_limit x log pop_limit).

Popping also stops at a margin below the node's best, and each node has its own limits
(`NodeBeamLimits`). In a glue edge, the left child affects the result only through its score, so the
best left item for each right item is computed directly and cached: a *hook* (Huang, Zhang and
Gildea 2005). The cube then has one axis.
"""

from __future__ import annotations

import math

import cython

from engine.core import table
from engine.core.heap import Heap
from engine.core.lists import FloatList
from engine.core.table import Table
from engine.forest import codes
from engine.forest.chart import Chart
from engine.forest.forest import Forest
from engine.forest.frontier import Frontier
from engine.forest.rules import ScoredRules
from engine.forest.trace import Trace
from engine.search.beam_limits import NodeBeamLimits
from engine.search.combiner import Combiner

POPS_PER_SEED = 40
WIDTH_HALVING_COUNT = 6

# Language-model gains from context, in log10 probability: the estimate for a child, the bound for a
# neighbour beyond the gain of its predecessor, and the bound at a hook.
CHILD_BONUS, NEIGHBOUR_GAIN_BOUND, HOOK_GAIN_BOUND = 0.7, 0.25, 1.7


def run_cube_pruning(
    forest: Forest,
    pop_limit: cython.int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `forest` by cube pruning and return the forest of the resulting items.

    With a `pop_limit` of 0 and no `threshold`, every combination is scored and the search is exact.
    """
    return fill_chart(Combiner(forest, nbest_size, trace, False), pop_limit, threshold)


def fill_chart(combiner: Combiner, pop_limit: cython.int, threshold: cython.double) -> Forest:
    """Fill the chart of `combiner` by cube pruning with `pop_limit`, and return its forest."""
    beam_limits = NodeBeamLimits(combiner, pop_limit, WIDTH_HALVING_COUNT, threshold)
    search = _CubePruning(combiner, beam_limits.is_adaptive)
    seed_count: cython.int = 1 + pop_limit // POPS_PER_SEED
    seed_margin: cython.double = math.inf
    for node in range(combiner.forest.root + 1):
        node_pop_limit, margin = beam_limits.get_limits(node)
        if beam_limits.is_adaptive:
            seed_margin = 2 * max(beam_limits.margin - beam_limits.max_marginal_gaps.data[node], 0)
        search.start_node(node)
        search.seed_edges(seed_margin, seed_count)
        search.fill_node(node_pop_limit, margin)
    return combiner.build_forest()


@cython.final
@cython.cclass
class _CubePruning:
    combiner: Combiner
    forest: Forest
    rules: ScoredRules
    chart: Chart
    frontier: Frontier
    trace: Trace | None
    is_adaptive: cython.bint
    allows_hooks: cython.bint
    hook_ranks: Table
    child_bonus: cython.double
    neighbour_gain_bound: cython.double
    hook_gain_bound: cython.double
    node: cython.int
    estimates: FloatList
    heap: Heap

    def __init__(self, combiner: Combiner, is_adaptive: bool) -> None:
        self.combiner, self.forest, self.rules = combiner, combiner.forest, combiner.rules
        self.chart, self.frontier, self.trace = combiner.chart, combiner.frontier, combiner.trace
        self.is_adaptive, self.hook_ranks = is_adaptive, Table()
        lm_unit = self.rules.lm_unit
        self.child_bonus, self.hook_gain_bound = CHILD_BONUS * lm_unit, HOOK_GAIN_BOUND * lm_unit
        self.neighbour_gain_bound = NEIGHBOUR_GAIN_BOUND * lm_unit if is_adaptive else math.inf
        self.estimates, self.heap = FloatList(), Heap()

    @cython.cfunc
    def start_node(self, node: cython.int) -> cython.int:
        self.node, self.heap.size = node, 0
        # A hook sees only the first language model.
        self.allows_hooks = (
            self.is_adaptive
            and self.combiner.features is None
            and self.combiner.is_initial.data[node]
        )
        return self.combiner.start_node(node)

    @cython.cfunc
    def fill_node(self, pop_limit: cython.int, margin: cython.double) -> None:
        """Pop up to `pop_limit` candidates within `margin` of the best, and close the node."""
        combiner = self.combiner
        pop_count, threshold = 0, self.heap.scores[0] - margin
        while self.heap.size and (score := self.heap.scores[0]) >= threshold:
            threshold = max(threshold, score - margin)
            candidate_index = self.heap.pop()
            if self.trace is not None:
                combiner.record_event(codes.POP, candidate_index, score, -1)
            combiner.offer(candidate_index, 0)
            pop_count += 1
            if pop_count == pop_limit:
                break
            self.push_neighbours(
                combiner.get_candidate(candidate_index),
                score - threshold + self.neighbour_gain_bound,
            )
        while self.trace is not None and self.heap.size:
            score, reason = (
                self.heap.scores[0],
                codes.POP_LIMIT if pop_count == pop_limit else codes.BELOW_THRESHOLD,
            )
            combiner.record_event(codes.PRUNE, self.heap.pop(), score, reason)
        self.chart.close_cell(self.node, 0, margin)

    @cython.cfunc
    def seed_edges(self, seed_margin: cython.double, seed_count: cython.int) -> None:
        """Seed each edge of the node whose estimate is within `seed_margin` of the best."""
        edges, estimates = self.forest.edges, self.estimates
        first_edge, end_edge = (
            self.forest.edge_starts.data[self.node],
            self.forest.edge_starts.data[self.node + 1],
        )
        estimates.size, best_estimate = 0, 0.0
        for edge in range(first_edge, end_edge):
            estimate = self.rules.scores.data[edges.first_rules.data[edge]]
            for child in range(self.forest.get_arity(edge)):
                estimate += (
                    self.chart.get_score(self.forest.get_tail(edge, child), 0) + self.child_bonus
                )
            best_estimate = max(best_estimate, estimate) if estimates.append(estimate) else estimate
        for edge in range(first_edge, end_edge):
            if (estimate := estimates.data[edge - first_edge]) >= best_estimate - seed_margin:
                self.seed_edge(edge, seed_count)
            elif self.trace is not None:
                rule = edges.first_rules.data[edge]
                untried_count = edges.end_rules.data[edge] - rule
                self.trace.record(codes.SKIP, -1, self.node, estimate, untried_count, edge, rule)

    @cython.cfunc
    def seed_edge(self, edge: cython.int, seed_count: cython.int) -> None:
        """Push the corner of `edge` with each of its first `seed_count` rules.

        A rule that scores badly in context would otherwise block the rules after it.
        """
        candidate = self.frontier.create_corner(edge)
        while candidate >= 0:
            self.push(candidate)
            seed_count -= 1
            candidate = (
                self.frontier.create_neighbour(candidate, self.forest.get_arity(edge))
                if seed_count
                else -1
            )

    @cython.cfunc
    def push(self, candidate: cython.int) -> cython.int:
        edge = self.frontier.get_edge(candidate)
        if self.has_hook(edge):
            self.frontier.set_rank(
                candidate, 0, self.find_hook_rank(edge, self.frontier.get_rank(candidate, 1))
            )
        candidate_index = self.combiner.score_candidate(candidate)
        if self.trace is not None:
            self.combiner.record_creation(candidate_index)
        return self.heap.push(self.combiner.scores.data[candidate_index], candidate_index)

    @cython.cfunc
    @cython.exceptval(check=False)
    def has_hook(self, edge: cython.int) -> cython.bint:
        """Return whether `edge` is a sentence-initial binary glue edge that uses a hook."""
        if not self.allows_hooks:
            return False
        rule = self.forest.edges.first_rules.data[edge]
        return (
            self.forest.get_arity(edge) == 2
            and (self.rules.rows.data[rule] < 0 or self.rules.rule_limits.size > 0)
            and self.rules.step_ends.data[rule] - self.rules.step_starts.data[rule] == 2
            and self.combiner.is_initial.data[self.forest.get_tail(edge, 0)]
        )

    @cython.cfunc
    def find_hook_rank(self, edge: cython.int, right_rank: cython.int) -> cython.int:
        """Return the rank of the best left item of `edge` before the right item `right_rank`."""
        chart, scorer, node = self.chart, self.rules.scorer, self.forest.get_tail(edge, 0)
        prefix, _ = self.combiner.get_boundary(
            chart.get_item(self.forest.get_tail(edge, 1), right_rank)
        )
        if (best_rank := self.hook_ranks.get(table.pack_key(node, prefix))) >= 0:
            return best_rank
        best_score: cython.double = 0
        for rank in range(chart.get_item_count(node)):
            item = chart.get_item(node, rank)
            if rank and chart.scores.data[item] + self.hook_gain_bound < best_score:
                break
            _, state = self.combiner.get_boundary(item)
            boundary_score, _, _ = scorer.combine(scorer.closed_prefix, state, prefix, 0)
            score = chart.scores.data[item] + self.rules.lm_weight * boundary_score
            if rank == 0 or score > best_score:
                best_score, best_rank = score, rank
        return self.hook_ranks.put(table.pack_key(node, prefix), best_rank, 0)

    @cython.cfunc
    def push_neighbours(self, candidate: cython.int, max_loss: cython.double) -> cython.int:
        """Push the neighbours of `candidate` that lose at most `max_loss` out of context.

        The others are not scored with the language model.
        """
        chart, rules, frontier = self.chart, self.rules, self.frontier
        edge, rule = frontier.get_edge(candidate), frontier.get_rule(candidate)
        arity = self.forest.get_arity(edge)
        first_axis: cython.int = self.has_hook(edge)
        for axis in range(first_axis, arity + 1):
            if axis < arity:
                tail, rank = self.forest.get_tail(edge, axis), frontier.get_rank(candidate, axis)
                if rank + 1 == chart.get_item_count(tail):
                    continue
                loss = chart.get_score(tail, rank) - chart.get_score(tail, rank + 1)
            elif rule + 1 == self.forest.edges.end_rules.data[edge]:
                continue
            else:
                loss = rules.scores.data[rule] - rules.scores.data[rule + 1]
            if loss <= max_loss and (neighbour := frontier.create_neighbour(candidate, axis)) >= 0:
                self.push(neighbour)
        return 0
