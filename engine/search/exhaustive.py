"""Every combination of a node's rules and its children's items, and then a beam (Wu 1996).

With a beam of b, a rule of two children makes b x b hyperedges. The *hook* trick (Huang, Zhang and
Gildea 2005) factors that. Once the words before a child are known, only its last words still
matter, so of its items with the same final state only the best after those words can win:

    hook(child, state) = for each state at the child's end, the best item after `state`

A hook is built on first use, and is shared by every rule that has this child after this state.
"""

from __future__ import annotations

import math

import cython

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.forest import codes
from engine.forest.chart import Chart
from engine.forest.forest import Forest
from engine.forest.frontier import Frontier
from engine.forest.rules import ScoredRules
from engine.forest.trace import Trace
from engine.search import beam
from engine.search.beam import Beam
from engine.search.combiner import Combiner

_PREFIX_CLOSED = cython.declare(cython.const[cython.int], 1)
"""The flag that `Scorer` sets in a prefix that no later word can extend."""


def run_exhaustive_search(
    forest: Forest,
    beam_width: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Score every combination in `forest`, and return a forest of `beam_width` items per node."""
    return _ExhaustiveSearch(
        Combiner(forest, nbest_size, trace, False), beam_width, False, threshold
    ).run()


def run_hook_search(
    forest: Forest,
    beam_width: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `forest` as `run_exhaustive_search` does, but with hooks if `nbest_size` is 1.

    A k-best list needs the combinations that hooks omit.
    """
    return _ExhaustiveSearch(
        Combiner(forest, nbest_size, trace, False), beam_width, nbest_size == 1, threshold
    ).run()


@cython.final
@cython.cclass
class _ExhaustiveSearch:
    combiner: Combiner
    forest: Forest
    rules: ScoredRules
    chart: Chart
    frontier: Frontier
    trace: Trace | None
    beam: Beam
    uses_hooks: cython.bint
    # The current combination, the maximum number of items per child, and the children's pieces.
    candidate: cython.int
    max_child_items: cython.int
    child_pieces: IntList
    rule_uses_hooks: cython.bint
    # A hook is the offset of its record in `hook_ranks`: a count, followed by that many ranks.
    hooks: Table
    hook_ranks: IntList
    hook_steps: cython.longlong
    end_state_ids: Table
    end_state_scores: FloatList

    def __init__(
        self, combiner: Combiner, beam_width: cython.int, uses_hooks: bool, threshold: cython.double
    ) -> None:
        self.combiner, self.forest, self.rules = combiner, combiner.forest, combiner.rules
        self.chart, self.frontier, self.trace = combiner.chart, combiner.frontier, combiner.trace
        margin = beam.compute_bottom_up_margin(self.forest, beam_width, threshold)
        self.beam, self.uses_hooks = Beam(self.forest.root + 1, beam_width, margin), uses_hooks
        self.child_pieces, self.hooks, self.hook_ranks = IntList(), Table(), IntList()
        self.hook_steps, self.end_state_ids, self.end_state_scores = 0, Table(), FloatList()

    @cython.cfunc
    def run(self) -> Forest:
        forest, plain_hyperedge_count = self.forest, 0.0
        for node in range(forest.root + 1):
            self.combiner.start_node(node)
            for edge in range(forest.edge_starts.data[node], forest.edge_starts.data[node + 1]):
                plain_hyperedge_count += self.combine_edge(edge)
            self.chart.close_cell(node, self.beam.width, self.beam.margin)
        result = self.combiner.build_forest()
        if self.uses_hooks:
            result.work = result.work._replace(
                hook_steps=self.hook_steps, plain_hyperedges=int(plain_hyperedge_count)
            )
        return result

    @cython.cfunc
    def combine_edge(self, edge: cython.int) -> cython.double:
        """Offer the combinations of `edge`, and return how many it has without hooks."""
        forest, arity, beam_width = self.forest, self.forest.get_arity(edge), self.beam.width
        first_rule, end_rule = (
            forest.edges.first_rules.data[edge],
            forest.edges.end_rules.data[edge],
        )
        # No rule gets more combinations than one of two children would.
        self.max_child_items = (
            math.floor(beam_width ** (2.0 / max(arity, 2)) + 1e-9) if beam_width else 2**31 - 1
        )
        combination_count: cython.double = end_rule - first_rule
        for child in range(arity):
            combination_count *= min(
                self.chart.get_item_count(forest.get_tail(edge, child)), self.max_child_items
            )
        steps_before = self.combiner.hyperedge_count + self.hook_steps
        self.candidate = self.frontier.create_corner(edge)
        for rule in range(first_rule, end_rule):
            self.load_rule(rule)
            self.enumerate_children(edge, 0)
        if self.trace is not None:
            step_count = self.combiner.hyperedge_count + self.hook_steps - steps_before
            node = forest.heads.data[edge]
            self.trace.record(
                codes.TALLY, -1, node, combination_count, step_count, edge, first_rule
            )
        return combination_count

    @cython.cfunc
    def load_rule(self, rule: cython.int) -> cython.int:
        """Make `rule` the rule of the current combination, and list its `child_pieces`."""
        rules = self.rules
        self.frontier.set_rule(self.candidate, rule)
        first_piece = rules.prepare_pieces(rule)
        self.child_pieces.size, self.rule_uses_hooks = (
            0,
            self.uses_hooks and not rules.has_gaps(rule),
        )
        for piece in range(first_piece, rules.piece_ends.data[rule]):
            if rules.get_piece_child(piece) >= 0:
                self.child_pieces.append(piece)
        return 0

    @cython.cfunc
    def enumerate_children(self, edge: cython.int, position: cython.int) -> cython.int:
        """Enumerate the items of each child of `edge` from `position` on, in target order."""
        if position == self.child_pieces.size:
            return self.offer(self.forest.heads.data[edge])
        child = self.get_child(position)
        item_count = min(
            self.chart.get_item_count(self.forest.get_tail(edge, child)), self.max_child_items
        )
        hook = (
            self.get_hook(edge, position, item_count)
            if self.rule_uses_hooks and item_count > 1
            else -1
        )
        for index in range(item_count if hook < 0 else self.hook_ranks.data[hook]):
            rank = index if hook < 0 else self.hook_ranks.data[hook + 1 + index]
            self.frontier.set_rank(self.candidate, child, rank)
            self.enumerate_children(edge, position + 1)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_child(self, position: cython.int) -> cython.int:
        return self.rules.get_piece_child(self.child_pieces.data[position])

    @cython.cfunc
    def offer(self, node: cython.int) -> cython.int:
        """Score the current combination and offer it to `node`.

        A combination below the beam threshold appears in the trace only in the edge's count.
        """
        combiner, new_item = self.combiner, self.chart.scores.size
        candidate_index = combiner.score_candidate(self.candidate)
        if (score := combiner.scores.data[candidate_index]) < self.beam.thresholds.data[node]:
            combiner.scores.size = 0
            combiner.truncate_records()
            return 0
        if self.trace is not None:
            combiner.record_creation(candidate_index)
        if (item := combiner.offer(candidate_index, 0)) >= 0:
            self.beam.update_threshold(node, score, item == new_item)
        combiner.clear_candidates()
        return 0

    @cython.cfunc
    def get_hook(
        self, edge: cython.int, position: cython.int, item_count: cython.int
    ) -> cython.int:
        """Return the hook over the first `item_count` items of the child at `position` of `edge`.

        Return -1 if so few words precede the child that its first words are in the prefix too.
        """
        combiner, records = self.combiner, self.combiner.records
        combiner.join_pieces(self.candidate, self.child_pieces.data[position])
        left, state = records.data[records.size - 2], records.data[records.size - 1]
        combiner.truncate_records()
        if not left & _PREFIX_CLOSED:
            return -1
        tail, new_hook = self.forest.get_tail(edge, self.get_child(position)), self.hook_ranks.size
        key = table.extend_digest(
            table.extend_digest(table.extend_digest(0, tail), state), item_count
        )
        if (hook := self.hooks.setdefault(key, new_hook)) != new_hook:
            return hook
        self.build_hook(tail, state, item_count)
        if self.trace is not None:
            previous_hypothesis = -1
            if position:
                rank = self.frontier.get_rank(self.candidate, self.get_child(position - 1))
                item = self.chart.get_item(
                    self.forest.get_tail(edge, self.get_child(position - 1)), rank
                )
                previous_hypothesis = self.chart.hypotheses.data[item]
            node, rule = self.forest.heads.data[edge], self.frontier.get_rule(self.candidate)
            kept_count = self.hook_ranks.data[hook]
            self.trace.record(
                codes.HOOK,
                previous_hypothesis,
                node,
                kept_count,
                self.get_child(position),
                edge,
                rule,
            )
        return hook

    @cython.cfunc
    def build_hook(self, node: cython.int, state: cython.int, item_count: cython.int) -> cython.int:
        """Append and return a hook for the first `item_count` items of `node` after `state`."""
        scorer, ranks, scores = self.rules.scorer, self.hook_ranks, self.end_state_scores
        hook, scores.size = ranks.append(0), 0
        self.end_state_ids.clear()
        for rank in range(item_count):
            item = self.chart.get_item(node, rank)
            left, right = self.combiner.get_boundary(item)
            boundary_score, _, right = scorer.combine(scorer.closed_prefix, state, left, right)
            score = self.chart.scores.data[item] + self.rules.lm_weight * boundary_score
            end_state_id = self.end_state_ids.intern_key(right)
            if end_state_id == scores.size:
                scores.append(score)
                ranks.append(rank)
            elif score > scores.data[end_state_id]:
                scores.data[end_state_id], ranks.data[hook + 1 + end_state_id] = score, rank
        ranks.data[hook] = scores.size
        self.hook_steps += item_count
        return hook
