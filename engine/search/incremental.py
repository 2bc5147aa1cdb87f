"""Incremental tree-to-string decoding (Huang and Mi 2010).

The translation grows left to right, as in phrase-based decoding. An item is a stack of dotted
target sides, whose variables are bound to tree nodes, and the output so far:

    predict    ... [a . node b]        =>  ... [a . node b] [. target of a rule at node]
    scan       ... [a . word b]        =>  ... [a word . b], and word is output
    complete   ... [a . node b] [c .]  =>  ... [a node . b]

Scan and complete are forced, so they follow each predict at once. Items are binned by the number of
tree nodes covered, and compared by their score plus an estimate for the rest: the best score of
each node that is still on the stack, and the context-free estimate of each word. Two items
recombine if the same symbols remain on their stacks and their language-model states agree. A
sentence's forest has no tree, so its bins count the steps of its longest derivation.

The plain search tries each rule on each item, in time O(nodes x rules a node x beam). With cube
pruning, the items with the same node after the dot form a grid with each of its edges, and a bin
has a limit on its pops: O(nodes x pops).
"""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.forest import codes
from engine.forest.forest import Forest
from engine.forest.trace import Trace
from engine.grammar import packing
from engine.search import beam
from engine.search.grids import Grids
from engine.search.left_to_right import LeftToRightSearch

# An item's record holds its state; its top dotted rule; the parent item, whose top rule is next on
# the stack; and the two halves of a hash of the symbols after its next node.
_STATE = cython.declare(cython.const[cython.int], 0)
_EDGE = cython.declare(cython.const[cython.int], 1)
_DOT = cython.declare(cython.const[cython.int], 2)
_END = cython.declare(cython.const[cython.int], 3)
_PARENT = cython.declare(cython.const[cython.int], 4)
_SUFFIX_HASH = cython.declare(cython.const[cython.int], 5)
_FIELD_COUNT = cython.declare(cython.const[cython.int], 7)

LM_GAIN_BOUND, CUBE_LM_GAIN_BOUND = 1.0, 2.0
"""A rule is tried if its estimate plus this log10 probability reaches the beam threshold."""
CORNER_BONUS = 0.5
"""The bonus for the corner of a grid, in log10 probability."""
POPS_PER_ITEM, MIN_BEAM_WIDTH = 5, 10


def run_incremental_search(
    forest: Forest,
    beam_width: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `forest` from left to right and return the forest of the resulting items.

    With a `beam_width` of 0 and no `threshold`, nothing is pruned and the search is exact.
    """
    return _IncrementalSearch(forest, beam_width, LM_GAIN_BOUND, nbest_size, trace, threshold).run(
        -1
    )


def run_incremental_cube_pruning(
    forest: Forest,
    pop_limit: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `forest` as `run_incremental_search` does, with at most `pop_limit` pops per bin."""
    beam_width = compute_bin_width(pop_limit)
    return _IncrementalSearch(
        forest, beam_width, CUBE_LM_GAIN_BOUND, nbest_size, trace, threshold
    ).run(pop_limit)


def compute_bin_width(pop_limit: int) -> int:
    """Return how many items a bin keeps for `pop_limit`."""
    return min(pop_limit, max(pop_limit // POPS_PER_ITEM, MIN_BEAM_WIDTH))


@cython.cfunc
def _compute_max_derivation_sizes(forest: Forest) -> IntList:
    """Return the number of steps in the longest derivation of each node of `forest`.

    For a sentence, these replace the subtree sizes, so that each edge leads to a later bin.
    """
    sizes = IntList(forest.root + 1)
    for edge in range(forest.heads.size):
        head = forest.heads.data[edge]
        size: cython.int = head != forest.root
        for child in range(forest.get_arity(edge)):
            size += sizes.data[forest.get_tail(edge, child)]
        sizes.data[head] = max(sizes.data[head], size)
    return sizes


class _IncrementalSearch(LeftToRightSearch):
    """In `grids`, an item's group is the node after its dot."""

    def __init__(
        self,
        forest: Forest,
        beam_width: cython.int,
        lm_gain_bound: float,
        nbest_size: int,
        trace: Trace | None,
        threshold: cython.double,
    ) -> None:
        sizes = forest.sizes if forest.sizes is not None else _compute_max_derivation_sizes(forest)
        bin_count = sizes.data[forest.root] + 1
        super().__init__(forest, bin_count, beam_width, lm_gain_bound, nbest_size, trace, threshold)
        self.grids = Grids(self.chart, self.beam.margin, CORNER_BONUS * beam.get_lm_unit(forest))
        self.skips_empty_bins, self.items = True, IntList()
        # For each edge: the number of tree nodes that it covers, and its change to the estimate.
        self.edge_sizes, self.edge_changes = IntList(), FloatList()
        for edge in range(forest.heads.size):
            head = forest.heads.data[edge]
            size = sizes.data[head]
            score_change = 0.0 if head == forest.root else -forest.best_scores.data[head]
            for child in range(forest.get_arity(edge)):
                size -= sizes.data[forest.get_tail(edge, child)]
                score_change += forest.best_scores.data[forest.get_tail(edge, child)]
            self.edge_sizes.append(size)
            self.edge_changes.append(score_change)

    def add_initial_item(self) -> cython.int:
        return self.predict(-1, self.forest.heads.size - 1, self.rules.sentence_rule, 0)

    def fill_bin(
        self, cell: cython.int, row_count: cython.int, uses_cubes: cython.bint
    ) -> cython.int:
        grids = self.grids
        for row in range(row_count):
            item, edge, end_rule, _ = grids.get_row(row)
            self.try_rules(item, edge, end_rule, cell)
        if uses_cubes:
            self.chart.signatures.clear()
        return 0

    def expand_bin(self, cell: cython.int, uses_cubes: cython.bint) -> cython.int:
        """Extend the items of `cell` by each edge of their next node, as grids if `uses_cubes`."""
        forest, grids = self.forest, self.grids
        for rank in range(
            grids.group_items(cell) if uses_cubes else self.chart.get_item_count(cell)
        ):
            item = grids.group_heads.data[rank] if uses_cubes else self.chart.get_item(cell, rank)
            node = grids.groups.data[item]
            for edge in range(forest.edge_starts.data[node], forest.edge_starts.data[node + 1]):
                target_cell = cell + self.edge_sizes.data[edge]
                if uses_cubes:
                    grids.add_grid(target_cell, item, edge, self.edge_changes.data[edge], 0)
                else:
                    self.try_rules(item, edge, forest.edges.end_rules.data[edge], target_cell)
        return 0

    def try_rules(
        self, item: cython.int, edge: cython.int, end_rule: cython.int, cell: cython.int
    ) -> cython.int:
        """Predict the rules of `edge` before `end_rule` on `item`, while they may enter `cell`."""
        base_score = self.chart.scores.data[item] + self.edge_changes.data[edge]
        rule, scores = self.forest.edges.first_rules.data[edge], self.rules.scores
        while (
            rule < end_rule
            and base_score + scores.data[rule] + self.lm_gain_bound
            >= self.beam.thresholds.data[cell]
        ):
            self.predict(item, edge, rule, cell)
            rule += 1
        return (
            0
            if self.trace is None
            else self.chart.record_untried(cell, item, edge, rule, base_score)
        )

    def predict(
        self, item: cython.int, edge: cython.int, rule: cython.int, cell: cython.int
    ) -> cython.int:
        """Push `rule` on the stack of `item`, scan and complete, and offer the result to `cell`."""
        rules, trace, items = self.rules, self.trace, self.items
        self.hypothesis += 1
        score = self.edge_changes.data[edge] + rules.scores.data[rule]
        state = self.scorer.begin_state
        if item >= 0:
            score, state = (
                score + self.chart.scores.data[item],
                items.data[_FIELD_COUNT * item + _STATE],
            )
        if trace is not None:
            parent_hypothesis = self.chart.hypotheses.data[item] if item >= 0 else -1
            trace.record(codes.PREDICT, self.hypothesis, cell, score, parent_hypothesis, edge, rule)

        top_edge, dot, end_step, parent_item = (
            edge,
            rules.step_starts.data[rule],
            rules.step_ends.data[rule],
            item,
        )
        score_change = 0.0
        # Once the state equals that of the rule's words alone, their estimates are exact.
        is_state_converged: cython.bint = False
        while rules.steps.data[dot] >= 0 if dot < end_step else parent_item >= 0:
            if dot == end_step:
                offset = _FIELD_COUNT * parent_item
                top_edge, dot = items.data[offset + _EDGE], items.data[offset + _DOT] + 1
                end_step, parent_item, is_state_converged = (
                    items.data[offset + _END],
                    items.data[offset + _PARENT],
                    False,
                )
                if trace is not None:
                    trace.record(codes.COMPLETE, self.hypothesis, cell, 0)
                continue
            if is_state_converged:
                word_score, state = rules.step_estimates.data[dot], rules.step_states.data[dot]
            else:
                word_score, state = self.scorer.advance(state, rules.step_words.data[dot])
                score_change += word_score - rules.step_estimates.data[dot]
                is_state_converged = state == rules.step_states.data[dot]
            if self.features is not None and self.features.reads_words:
                self.features.use.scanned_steps.append(dot)
            dot += 1
            if trace is not None:
                trace.record(codes.SCAN, self.hypothesis, cell, word_score)
        score_change *= rules.lm_weight
        feature_state: cython.int = 0
        if self.features is not None:
            feature_score, feature_state = self.score_features(item, edge, rule, dot == end_step)
            score_change += feature_score
            if trace is not None:
                self.features.record(self.hypothesis, cell)
        score += score_change
        if score < self.beam.thresholds.data[cell]:
            if trace is not None:
                reason = self.beam.get_prune_reason(cell, score)
                trace.record(codes.PRUNE, self.hypothesis, cell, score, reason)
            return 0

        suffix_hash = self.hash_suffix(top_edge, dot + 1, end_step, parent_item)
        node = self.get_step_node(top_edge, dot) if dot < end_step else 0
        signature = (
            table.extend_digest(table.extend_digest(suffix_hash, node), state)
            if dot < end_step
            else 0
        )
        if feature_state:
            signature = table.extend_digest(signature, feature_state)
        if item >= 0:
            self.chart.add_antecedent(item)
        score_change += self.edge_changes.data[edge]
        new_item = self.chart.offer(cell, signature, edge, rule, score_change, self.hypothesis)
        if new_item >= 0:
            offset = _FIELD_COUNT * new_item
            self.beam.update_threshold(cell, score, offset == items.size)
            if offset == items.size:
                items.reserve(_FIELD_COUNT)
                self.grids.groups.append(node)
                self.feature_states.append(feature_state)
            items.data[offset + _STATE], items.data[offset + _EDGE] = state, top_edge
            items.data[offset + _DOT], items.data[offset + _END], items.data[offset + _PARENT] = (
                dot,
                end_step,
                parent_item,
            )
            items.data[offset + _SUFFIX_HASH] = suffix_hash >> 32
            items.data[offset + _SUFFIX_HASH + 1] = cython.cast(cython.int, suffix_hash)
        return 0

    def get_step_node(self, edge: cython.int, step: cython.int) -> cython.int:
        return self.forest.get_tail(edge, ~self.rules.steps.data[step] >> packing.SEGMENT_BITS)

    def hash_suffix(
        self,
        edge: cython.int,
        first_step: cython.int,
        end_step: cython.int,
        parent_item: cython.int,
    ) -> cython.longlong:
        """Return a hash of some steps of a rule of `edge`, and of the rest of the stack.

        The steps run from `first_step` up to `end_step`. The rest of the stack is what follows the
        next node of `parent_item`.
        """
        rules, offset = self.rules, _FIELD_COUNT * parent_item + _SUFFIX_HASH
        suffix_hash = (
            table.pack_key(self.items.data[offset], self.items.data[offset + 1])
            if parent_item >= 0
            else 0
        )
        for step in range(end_step - 1, first_step - 1, -1):
            if rules.steps.data[step] < 0:
                suffix_hash = table.extend_digest(suffix_hash, -2 - self.get_step_node(edge, step))
            else:
                # Scores hold each word's estimate, which depends on whether a word comes before it.
                starts_run: cython.bint = rules.steps.data[step - 1] < 0
                # Words that the first language model lacks may differ for other features.
                word = (rules.step_words if self.features is None else rules.steps).data[step]
                suffix_hash = table.extend_digest(suffix_hash, word << 1 | starts_run)
        return suffix_hash
