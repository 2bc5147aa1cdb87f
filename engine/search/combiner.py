"""The inference rule that all bottom-up searches share. They differ in where they apply it.

The items of a node are distinguished by their language-model boundary:

    rule: node -> a child1 b child2 c     [child1, boundary 1]     [child2, boundary 2]
    ---------------------------------------------------------------------------------
                 [node, the boundary of: a . boundary 1 . b . boundary 2 . c]

The state of any other feature functions is part of the boundary. A target with gaps has one
boundary for each of its segments. A node that can only start the translation, as glue does, is
scored after <s> at once, and so needs no left boundary.
"""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.errors import SearchTooLarge
from engine.core.lists import FloatList, IntList
from engine.forest import codes
from engine.forest.chart import Chart
from engine.forest.forest import Forest
from engine.forest.frontier import Frontier
from engine.forest.input_features import create_input_features
from engine.forest.trace import Trace
from engine.grammar import packing

MAX_HYPEREDGES = cython.declare(cython.int, 200_000_000)


@cython.cfunc
def _find_initial_nodes(forest: Forest) -> IntList:
    """Return a flag for each node of `forest`: whether it can only start the translation."""
    if forest.source is not None:  # An item is scored as its node was.
        node_values, source_is_initial = (
            forest.get_source_nodes(),
            _find_initial_nodes(forest.source),
        )
        for node in range(node_values.size):
            node_values.data[node] = source_is_initial.data[node_values.data[node]]
        return node_values
    rules = forest.rules
    is_initial = IntList(forest.root + 1, True)
    for edge in range(forest.heads.size - 1, -1, -1):
        rule = forest.edges.first_rules.data[edge]
        first_reference: cython.int = -1
        if (
            is_initial.data[forest.heads.data[edge]]
            and forest.edges.end_rules.data[edge] == rule + 1
        ):
            first_reference = ~rules.steps.data[rules.step_starts.data[rule]]
        for child in range(forest.get_arity(edge)):
            is_initial.data[forest.get_tail(edge, child)] &= (
                first_reference == child << packing.SEGMENT_BITS
            )
    return is_initial


class Combiner:
    """Scores the candidates of `frontier` and offers them to `chart`.

    A scored candidate is identified by its *candidate index* in `scores`, which is valid until
    `clear_candidates`. If `is_coarse`, each boundary is reduced to that of a bigram model.
    """

    def __init__(
        self, forest: Forest, nbest_size: int, trace: Trace | None, is_coarse: bool
    ) -> None:
        self.forest, self.rules, self.scorer = forest, forest.rules, forest.rules.scorer
        self.trace, self.is_coarse, self.is_initial = trace, is_coarse, _find_initial_nodes(forest)
        self.chart, self.frontier = (
            Chart(forest, forest.root + 1, nbest_size, trace),
            Frontier(forest),
        )
        self.hyperedge_count = self.first_hypothesis = 0
        # For each item, its offset in `boundaries`, which has a prefix and a state per segment.
        self.boundary_starts, self.boundaries = IntList(), IntList()
        # For each candidate index, its offset in `records`. A record holds the candidate, its child
        # items and its boundaries.
        self.record_starts, self.records = IntList(1), IntList()
        self.scores, self.corrections = FloatList(), FloatList()
        self.features = create_input_features(forest, trace)
        # With `features`: the joint state of each item, and that of each candidate index.
        self.item_states, self.candidate_states = IntList(), IntList()

    def start_node(self, node: cython.int) -> cython.int:
        """Begin work on `node`, in a search that has finished all earlier nodes."""
        self.clear_candidates()
        self.frontier.clear()
        self.chart.signatures.clear()
        return 0 if self.trace is None else self.trace.record(codes.OPEN, -1, node, 0)

    def clear_candidates(self) -> None:
        """Remove all scored candidates. Their hypothesis numbers are not reused."""
        self.first_hypothesis += self.scores.size
        self.scores.size = 0
        self.truncate_records()

    def truncate_records(self) -> None:
        """Remove the records and corrections beyond the last entry of `scores`."""
        self.corrections.size, self.record_starts.size = self.scores.size, self.scores.size + 1
        self.records.size = self.record_starts.data[self.scores.size]

    def score_candidate(self, candidate: cython.int) -> cython.int:
        """Score `candidate` with the language model and return its index in `scores`."""
        self.hyperedge_count += 1
        if self.hyperedge_count > MAX_HYPEREDGES:
            raise SearchTooLarge(
                f"the search exceeded {MAX_HYPEREDGES:,} hyperedges; lower the beam"
            )
        rule = self.frontier.get_rule(candidate)
        self.rules.prepare_pieces(rule)
        score, correction = self.join_pieces(candidate, self.rules.piece_ends.data[rule])
        if self.features is not None:
            feature_score, feature_state = self.score_features(self.scores.size)
            correction, self.candidate_states.size = correction + feature_score, self.scores.size
            self.candidate_states.append(feature_state)
        self.record_starts.append(self.records.size)
        self.corrections.append(correction)
        return self.scores.append(score + correction)

    def score_features(self, candidate_index: cython.int) -> tuple[cython.double, cython.int]:
        """Return the score and the joint state of `features` for `candidate_index`."""
        features, candidate = self.features, self.get_candidate(candidate_index)
        assert features is not None
        edge, children_offset = (
            self.frontier.get_edge(candidate),
            self.record_starts.data[candidate_index] + 1,
        )
        features.child_states.size = 0
        for offset in range(children_offset, children_offset + self.forest.get_arity(edge)):
            features.child_states.append(self.item_states.data[self.records.data[offset]])
        is_initial = self.is_initial.data[self.forest.heads.data[edge]]
        return features.score_edge(edge, self.frontier.get_rule(candidate), is_initial)

    def join_pieces(
        self, candidate: cython.int, end_piece: cython.int
    ) -> tuple[cython.double, cython.double]:
        """Append a record for the pieces of `candidate` before `end_piece`.

        Return the total score of the rule and the child items, and the weighted language-model
        correction at the boundaries between the pieces.
        """
        forest, rules, records, scorer = self.forest, self.rules, self.records, self.scorer
        edge, rule = self.frontier.get_edge(candidate), self.frontier.get_rule(candidate)
        first_tail = forest.edges.tail_starts.data[edge]
        arity = forest.edges.tail_starts.data[edge + 1] - first_tail
        children_offset = records.reserve(arity + 1) + 1
        records.data[children_offset - 1] = candidate
        score, correction = rules.scores.data[rule], 0.0
        for child in range(arity):
            tail = forest.edges.tails.data[first_tail + child]
            item = self.chart.get_item(tail, self.frontier.get_rank(candidate, child))
            records.data[children_offset + child] = item
            score += self.chart.scores.data[item]

        node = forest.heads.data[edge]
        left: cython.int = scorer.empty_prefix
        right: cython.int = 0
        if self.is_initial.data[node]:
            left, right = scorer.closed_prefix, scorer.begin_state
        for piece in range(rules.piece_starts.data[rule], end_piece):
            next_left, next_right = rules.piece_lefts.data[piece], rules.piece_rights.data[piece]
            if next_left == packing.GAP_STEP:
                records.append(left)
                records.append(right)
                left, right = scorer.empty_prefix, 0
                continue
            if next_left < 0:
                item = records.data[children_offset + (~next_left >> packing.SEGMENT_BITS)]
                offset = self.boundary_starts.data[item] + 2 * (~next_left & packing.SEGMENT_MASK)
                next_left, next_right = (
                    self.boundaries.data[offset],
                    self.boundaries.data[offset + 1],
                )
            elif self.is_coarse:
                next_left, next_right = scorer.shorten_boundary(next_left, next_right)
            boundary_score, left, right = scorer.combine(left, right, next_left, next_right)
            correction += boundary_score
        offset = records.reserve(2)
        is_goal: cython.bint = node == forest.root and end_piece == rules.piece_ends.data[rule]
        records.data[offset], records.data[offset + 1] = left, 0 if is_goal else right
        return score, rules.lm_weight * correction

    def get_candidate(self, candidate_index: cython.int) -> cython.int:
        return self.records.data[self.record_starts.data[candidate_index]]

    def get_node(self, candidate_index: cython.int) -> cython.int:
        return self.forest.heads.data[self.frontier.get_edge(self.get_candidate(candidate_index))]

    def get_boundary(self, item: cython.int) -> tuple[cython.int, cython.int]:
        """Return the prefix and the state of the first segment of `item`."""
        offset = self.boundary_starts.data[item]
        return self.boundaries.data[offset], self.boundaries.data[offset + 1]

    def offer(self, candidate_index: cython.int, signature: cython.longlong) -> cython.int:
        """Offer the candidate at `candidate_index` to the chart, and return as `Chart.offer` does.

        Hypotheses recombine only if they have the same node, boundaries and `signature`.
        """
        records, candidate = self.records, self.get_candidate(candidate_index)
        edge, rule = self.frontier.get_edge(candidate), self.frontier.get_rule(candidate)
        node, children_offset = (
            self.forest.heads.data[edge],
            self.record_starts.data[candidate_index] + 1,
        )
        boundaries_offset, end_offset = (
            children_offset + self.forest.get_arity(edge),
            self.record_starts.data[candidate_index + 1],
        )
        for offset in range(children_offset, boundaries_offset):
            self.chart.add_antecedent(records.data[offset])
        signature = table.extend_digest(signature, node)
        for offset in range(boundaries_offset, end_offset):
            signature = table.extend_digest(signature, records.data[offset])
        if self.features is not None:
            signature = table.extend_digest(signature, self.candidate_states.data[candidate_index])
        correction, hypothesis = (
            self.corrections.data[candidate_index],
            self.first_hypothesis + candidate_index,
        )
        item = self.chart.offer(node, signature, edge, rule, correction, hypothesis)
        if item == self.boundary_starts.size:
            self.boundary_starts.append(self.boundaries.size)
            if self.features is not None:
                self.item_states.append(self.candidate_states.data[candidate_index])
            for offset in range(boundaries_offset, end_offset):
                self.boundaries.append(records.data[offset])
        return item

    def record_creation(self, candidate_index: cython.int) -> cython.int:
        """Record the creation of the hypothesis at `candidate_index`. A trace is required."""
        assert self.trace is not None
        candidate, hypothesis = (
            self.get_candidate(candidate_index),
            self.first_hypothesis + candidate_index,
        )
        edge, node = self.frontier.get_edge(candidate), self.get_node(candidate_index)
        for child in range(self.forest.get_arity(edge)):
            item = self.records.data[self.record_starts.data[candidate_index] + 1 + child]
            child_hypothesis, rank = (
                self.chart.hypotheses.data[item],
                self.frontier.get_rank(candidate, child),
            )
            self.trace.record(codes.USE, hypothesis, node, 0, child_hypothesis, -1, rank)
        score, rule = self.scores.data[candidate_index], self.frontier.get_rule(candidate)
        self.trace.record(codes.PUSH, hypothesis, node, score, -1, edge, rule)
        if self.features is not None:
            self.score_features(candidate_index)
            self.features.record(hypothesis, node)
        return 0

    def record_event(
        self, kind: cython.int, candidate_index: cython.int, score: cython.double, other: cython.int
    ) -> cython.int:
        """Record a later event of type `kind` for the hypothesis at `candidate_index`."""
        assert self.trace is not None
        return self.trace.record(
            kind,
            self.first_hypothesis + candidate_index,
            self.get_node(candidate_index),
            score,
            other,
        )

    def build_forest(self) -> Forest:
        return self.chart.build_forest(self.hyperedge_count)
