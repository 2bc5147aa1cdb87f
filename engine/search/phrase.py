"""Phrase-based decoding (Koehn 2004), with and without cube pruning (Huang and Chiang 2007).

The translation grows left to right, by a phrase for any source words that are still untranslated:

    [coverage, end, state]     phrase over (i, j)
    ---------------------------------------------
    [coverage + (i, j), j, state after the phrase]      with a jump of |i - end|

Items go on a *stack* by the number of words covered, and are compared by their score plus a future
score. The plain search extends each item in every way that may reach the beam threshold. Cube
pruning takes the items of one coverage and the translations of one span as a grid.
"""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.lists import IntList
from engine.forest import codes
from engine.forest.forest import Forest
from engine.forest.trace import Trace
from engine.search import beam
from engine.search.coverage import Coverages
from engine.search.grids import Grids
from engine.search.left_to_right import LeftToRightSearch

LM_GAIN_BOUND, CUBE_LM_GAIN_BOUND = 1.0, 2.0
"""A phrase is tried if its estimate plus this log10 probability reaches the beam threshold."""
CORNER_BONUS = 1.0
"""The bonus for the corner of a grid, in log10 probability."""
POPS_PER_ITEM = 6
MIN_BEAM_WIDTH = 20


def run_stack_search(
    lattice: Forest,
    beam_width: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `lattice` by stack decoding and return the forest of the resulting items.

    With a `beam_width` of 0 and no `threshold`, nothing is pruned and the search is exact.
    """
    return _PhraseSearch(lattice, beam_width, LM_GAIN_BOUND, nbest_size, trace, threshold).run(-1)


def run_phrase_cube_pruning(
    lattice: Forest,
    pop_limit: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `lattice` as `run_stack_search` does, with at most `pop_limit` pops per stack."""
    return _PhraseSearch(
        lattice, compute_stack_width(pop_limit), CUBE_LM_GAIN_BOUND, nbest_size, trace, threshold
    ).run(pop_limit)


def compute_stack_width(pop_limit: int) -> int:
    """Return how many items a stack keeps for `pop_limit`. Worse items would rarely be popped."""
    return min(pop_limit, max(pop_limit // POPS_PER_ITEM, MIN_BEAM_WIDTH))


class _PhraseSearch(LeftToRightSearch):
    """A bin is a stack, and in `grids` an item's group is its coverage."""

    def __init__(
        self,
        lattice: Forest,
        beam_width: cython.int,
        lm_gain_bound: float,
        nbest_size: int,
        trace: Trace | None,
        threshold: cython.double,
    ) -> None:
        stack_count = len(lattice.input.words) + 1
        super().__init__(
            lattice, stack_count, beam_width, lm_gain_bound, nbest_size, trace, threshold
        )
        self.coverages = Coverages(lattice)
        lm_unit = beam.get_lm_unit(lattice)
        self.grids = Grids(
            self.chart, self.beam.margin + self.lm_gain_bound, CORNER_BONUS * lm_unit
        )
        self.states = IntList()

    def add_initial_item(self) -> cython.int:
        goal_edge, future_score = self.forest.heads.size - 1, self.coverages.future_scores.data[0]
        return self.extend_item(-1, goal_edge, self.rules.sentence_rule, 0, future_score)

    def fill_bin(
        self, cell: cython.int, row_count: cython.int, uses_cubes: cython.bint
    ) -> cython.int:
        for row in range(row_count):
            item, edge, end_rule, score_change = self.grids.get_row(row)
            self.try_rules(cell, item, edge, end_rule, score_change)
        return 0

    def expand_bin(self, cell: cython.int, uses_cubes: cython.bint) -> cython.int:
        """Extend the items of `cell` by each allowed phrase, as grids if `uses_cubes`."""
        grids, coverages = self.grids, self.coverages
        required_edge: cython.int = (
            -1 if self.forest.forced_edges is None else self.forest.forced_edges.data[cell]
        )
        for group_index in range(grids.group_items(cell)):
            item = grids.group_heads.data[group_index]
            for index in range(coverages.find_next_nodes(grids.groups.data[item])):
                edge, score_change = (
                    coverages.next_nodes.data[index],
                    coverages.score_changes.data[index],
                )
                if required_edge >= 0 and edge != required_edge:
                    continue
                target_stack = cell + coverages.spans[2 * edge + 1] - coverages.spans[2 * edge]
                if uses_cubes:
                    estimate = self.estimate_features(item, edge)
                    grids.add_grid(target_stack, item, edge, score_change, estimate)
                    continue
                group_item = item
                while group_item >= 0:
                    self.try_rules(
                        target_stack,
                        group_item,
                        edge,
                        self.forest.edges.end_rules.data[edge],
                        score_change,
                    )
                    group_item = grids.next_items.data[group_item]
        return 0

    def estimate_features(self, item: cython.int, edge: cython.int) -> cython.double:
        """Return the estimated score of `features` for the best rule of `edge` after `item`."""
        if self.features is None:
            return 0
        rule, state = self.forest.edges.first_rules.data[edge], self.feature_states.data[item]
        return self.features.estimate_extension(edge, rule, state)

    def try_rules(
        self,
        stack: cython.int,
        item: cython.int,
        edge: cython.int,
        end_rule: cython.int,
        score_change: cython.double,
    ) -> cython.int:
        """Extend `item` by the rules of `edge` before `end_rule`, while they may enter `stack`."""
        base_score = self.chart.scores.data[item] + score_change
        rule = self.forest.edges.first_rules.data[edge]
        if rule < end_rule or self.trace is not None:
            base_score += self.estimate_features(item, edge)
        while (
            rule < end_rule
            and base_score + self.rules.scores.data[rule] + self.lm_gain_bound
            >= self.beam.thresholds.data[stack]
        ):
            self.extend_item(item, edge, rule, stack, score_change)
            rule += 1
        return (
            0
            if self.trace is None
            else self.chart.record_untried(stack, item, edge, rule, base_score)
        )

    def extend_item(
        self,
        item: cython.int,
        edge: cython.int,
        rule: cython.int,
        stack: cython.int,
        score_change: cython.double,
    ) -> cython.int:
        """Score `rule` after `item` and offer the result to `stack`. `item` is -1 at the start."""
        rules, trace = self.rules, self.trace
        state, lm_correction, score = self.scorer.begin_state, 0.0, rules.scores.data[rule]
        if item >= 0:
            lm_correction, state = rules.score_in_context(self.states.data[item], rule)
            score += self.chart.scores.data[item]
        last_step = rules.step_ends.data[rules.sentence_rule] - 1
        is_complete: cython.bint = stack == self.coverages.source_length
        if is_complete:
            end_score, _ = self.scorer.advance(state, rules.step_words.data[last_step])
            lm_correction, state = (
                lm_correction + end_score - rules.step_estimates.data[last_step],
                0,
            )
        score_change += rules.lm_weight * lm_correction
        feature_state: cython.int = 0
        if self.features is not None:
            if self.features.reads_words and item >= 0:
                scanned_steps = self.features.use.scanned_steps
                for step in range(rules.step_starts.data[rule], rules.step_ends.data[rule]):
                    scanned_steps.append(step)
                if is_complete:
                    scanned_steps.append(last_step)
            feature_score, feature_state = self.score_features(item, edge, rule, is_complete)
            score_change += feature_score
        score += score_change
        self.hypothesis += 1
        coverage: cython.int = 0
        if item >= 0 and (trace is not None or score >= self.beam.thresholds.data[stack]):
            coverage = self.coverages.extend_coverage(self.grids.groups.data[item], edge)
        if trace is not None:
            parent_hypothesis = self.chart.hypotheses.data[item] if item >= 0 else -1
            future_score = self.coverages.future_scores.data[coverage]
            future_score += (
                rules.lm_weight * rules.step_estimates.data[last_step] * (not is_complete)
            )
            trace.record(codes.USE, -1, stack, future_score, parent_hypothesis)
            trace.record(
                codes.PREDICT, self.hypothesis, stack, score, parent_hypothesis, edge, rule
            )
            if self.features is not None:
                self.features.record(self.hypothesis, stack)
        if score < self.beam.thresholds.data[stack]:
            if trace is not None:
                reason = self.beam.get_prune_reason(stack, score)
                trace.record(codes.PRUNE, self.hypothesis, stack, score, reason)
            return 0
        if item >= 0:
            self.chart.add_antecedent(item)
        signature = table.pack_key(coverage, state)
        if feature_state:
            signature = table.extend_digest(table.extend_digest(signature, 0), feature_state)
        new_item = self.chart.offer(stack, signature, edge, rule, score_change, self.hypothesis)
        if new_item >= 0:
            self.beam.update_threshold(stack, score, new_item == self.states.size)
        if new_item == self.states.size:
            self.states.append(state)
            self.feature_states.append(feature_state)
            self.grids.groups.append(coverage)
        return 0
