"""Cube pruning over hooks, which pops in the true order.

Plain cube pruning sorts its axes out of context, so it must pop many low-scoring points to reach
the few that the language model favours. Here each rule has a cube of its own, whose axes are
`Hooks`, sorted with the boundary scores included. A point's score is then known before it is
pushed, and a node is done as soon as it has its beam of items. A rule stays on the heap unscored,
with a bound, until that bound is the highest.

A point has the items for a rule's first children, and a position in the next child's hook. Popping
it takes the best entries from there on, and pushes the next best at each child (Lawler 1972).
"""

from __future__ import annotations

import cython

from engine.core.heap import Heap
from engine.core.lists import IntList
from engine.forest import codes
from engine.forest.chart import Chart
from engine.forest.forest import Forest
from engine.forest.frontier import Frontier
from engine.forest.rules import ScoredRules
from engine.forest.trace import Trace
from engine.search import beam
from engine.search.beam_limits import NodeBeamLimits
from engine.search.combiner import Combiner
from engine.search.hooks import Hooks

_UNSCORED = cython.declare(cython.int, -2)
_NO_LIMIT = cython.declare(cython.int, 100_000_000)

POPS_PER_ITEM = cython.declare(cython.int, 5)
"""The maximum number of pops per item of the beam. The extra pops recombine."""
WIDTH_HALVING_COUNT = 2
ITEM_GAIN_BOUND, RULE_GAIN_BOUND = 0.6, 1.0
"""The bounds on the gain at a boundary, in log10 probability, for an item and for a rule."""

# The record of a point. If its hook is `_UNSCORED`, the first two fields are an edge and a rule.
_CANDIDATE = cython.declare(cython.const[cython.int], 0)
_PIECE = cython.declare(cython.const[cython.int], 1)
_HOOK = cython.declare(cython.const[cython.int], 2)
_POSITION = cython.declare(cython.const[cython.int], 3)
_POINT_SIZE = cython.declare(cython.const[cython.int], 4)


def run_hook_cube_pruning(
    forest: Forest,
    beam_width: cython.int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `forest` by cube pruning over hooks and return the forest of the resulting items.

    If few rules match, or `beam_width` is 0, the gain bounds are in effect infinite and the pop
    order is exact.
    """
    combiner = Combiner(forest, nbest_size, trace, False)
    beam_limits = NodeBeamLimits(combiner, beam_width, WIDTH_HALVING_COUNT, threshold)
    lm_unit = (
        beam.get_lm_unit(forest) if beam_limits.is_adaptive else 1e6 * beam.get_lm_unit(forest)
    )
    search = _HookCube(combiner, ITEM_GAIN_BOUND * lm_unit, RULE_GAIN_BOUND * lm_unit)
    for node in range(forest.root + 1):
        node_width, margin = beam_limits.get_limits(node)
        search.fill_node(node, min(node_width or _NO_LIMIT, _NO_LIMIT), margin)
    result = combiner.build_forest()
    result.work = result.work._replace(hook_steps=search.hooks.step_count)
    return result


@cython.final
@cython.cclass
class _HookCube:
    combiner: Combiner
    forest: Forest
    rules: ScoredRules
    chart: Chart
    frontier: Frontier
    trace: Trace | None
    hooks: Hooks
    rule_gain_bound: cython.double
    heap: Heap
    threshold: cython.double
    # For each point: a candidate with its first children set, and the next child's piece, hook and
    # position. An unscored rule has its edge, its rule index and `_UNSCORED` in the first three
    # fields.
    points: IntList

    def __init__(
        self, combiner: Combiner, item_gain_bound: cython.double, rule_gain_bound: cython.double
    ) -> None:
        self.combiner, self.forest, self.rules = combiner, combiner.forest, combiner.rules
        self.chart, self.frontier, self.trace = combiner.chart, combiner.frontier, combiner.trace
        self.hooks, self.rule_gain_bound = Hooks(combiner, item_gain_bound), rule_gain_bound
        self.heap, self.points = Heap(), IntList()

    @cython.cfunc
    def fill_node(
        self, node: cython.int, beam_width: cython.int, margin: cython.double
    ) -> cython.int:
        """Pop until `node` has `beam_width` items, or the pop limit or `margin` is reached."""
        forest, heap, chart = self.forest, self.heap, self.chart
        self.combiner.start_node(node)
        heap.size = self.points.size = 0
        self.threshold = -1e300
        is_initial = self.combiner.is_initial.data[node]
        for edge in range(forest.edge_starts.data[node], forest.edge_starts.data[node + 1]):
            rule, arity = forest.edges.first_rules.data[edge], forest.get_arity(edge)
            bound = self.rules.scores.data[rule] + self.rule_gain_bound * (arity + is_initial)
            for child in range(arity):
                bound += chart.get_score(forest.get_tail(edge, child), 0)
            self.push(bound, edge, rule, _UNSCORED, 0)
        max_item_count, remaining_pops = chart.scores.size + beam_width, POPS_PER_ITEM * beam_width
        while (
            heap.size
            and heap.scores[0] >= self.threshold
            and remaining_pops
            and chart.scores.size < max_item_count
        ):
            score = heap.scores[0]
            point_offset = heap.pop()
            if self.points.data[point_offset + _HOOK] == _UNSCORED:
                self.score_rule(
                    self.points.data[point_offset + _CANDIDATE],
                    self.points.data[point_offset + _PIECE],
                    score,
                    margin,
                )
            else:
                self.pop(point_offset, score)
                remaining_pops -= 1
        for heap_index in range(heap.size if self.trace is not None else 0):
            self.record_untried(heap.values[heap_index], heap.scores[heap_index])
        return chart.close_cell(node, 0, margin)

    @cython.cfunc
    def record_untried(self, point_offset: cython.int, score: cython.double) -> None:
        """Record the rules at `point_offset` as skipped, if they were never scored or popped."""
        assert self.trace is not None
        edge, rule = (
            self.points.data[point_offset + _CANDIDATE],
            self.points.data[point_offset + _PIECE],
        )
        if self.points.data[point_offset + _HOOK] == _UNSCORED:
            untried_count = self.forest.edges.end_rules.data[edge] - rule
        elif self.points.data[point_offset + _POSITION] == 0:
            edge, rule, untried_count = (
                self.frontier.get_edge(edge),
                self.frontier.get_rule(edge),
                1,
            )
        else:
            return
        self.trace.record(
            codes.SKIP, -1, self.forest.heads.data[edge], score, untried_count, edge, rule
        )

    @cython.cfunc
    def push(
        self,
        score: cython.double,
        candidate: cython.int,
        piece: cython.int,
        hook: cython.int,
        position: cython.int,
    ) -> cython.int:
        if score < self.threshold:
            return 0
        points, point_offset = self.points, self.points.reserve(_POINT_SIZE)
        points.data[point_offset + _CANDIDATE], points.data[point_offset + _PIECE] = (
            candidate,
            piece,
        )
        points.data[point_offset + _HOOK], points.data[point_offset + _POSITION] = hook, position
        return self.heap.push(score, point_offset)

    @cython.cfunc
    def score_rule(
        self, edge: cython.int, rule: cython.int, bound: cython.double, margin: cython.double
    ) -> cython.int:
        """Push the best point of `rule`, and the next rule of `edge` with its adjusted `bound`."""
        rules = self.rules
        is_initial = self.combiner.is_initial.data[self.forest.heads.data[edge]]
        state = rules.scorer.begin_state if is_initial else 0
        piece = rules.prepare_pieces(rule)
        score, hook = self.hooks.score_suffix(edge, piece, rules.piece_ends.data[rule], state)
        score += rules.scores.data[rule]
        if score >= self.threshold:
            self.threshold = max(self.threshold, score - margin)
            candidate = self.frontier.create_corner(edge)
            self.frontier.set_rule(candidate, rule)
            self.push(score, candidate, piece, hook, 0)
        if rule + 1 < self.forest.edges.end_rules.data[edge]:
            bound += rules.scores.data[rule + 1] - rules.scores.data[rule]
            self.push(bound, edge, rule + 1, _UNSCORED, 0)
        return 0

    @cython.cfunc
    def pop(self, point_offset: cython.int, score: cython.double) -> cython.int:
        """Complete and offer the point at `point_offset`, and push the next best at each child."""
        hooks, combiner, points = self.hooks, self.combiner, self.points
        candidate, piece = (
            self.frontier.copy(points.data[point_offset + _CANDIDATE]),
            points.data[point_offset + _PIECE],
        )
        hook, position = points.data[point_offset + _HOOK], points.data[point_offset + _POSITION]
        while hook >= 0:
            while (child := self.rules.get_piece_child(piece)) < 0:
                piece += 1
            entry, next_entry = hooks.get_entry(hook, position), hooks.get_entry(hook, position + 1)
            self.frontier.set_rank(candidate, child, hooks.ranks.data[entry])
            if next_entry >= 0:
                loss = hooks.values.data[entry] - hooks.values.data[next_entry]
                self.push(score - loss, candidate, piece, hook, position + 1)
            hook, position, piece = hooks.next_hooks.data[entry], 0, piece + 1
        candidate_index = combiner.score_candidate(candidate)
        if self.trace is not None:
            combiner.record_creation(candidate_index)
            combiner.record_event(
                codes.POP, candidate_index, combiner.scores.data[candidate_index], -1
            )
        combiner.offer(candidate_index, 0)
        combiner.clear_candidates()
        return 0
