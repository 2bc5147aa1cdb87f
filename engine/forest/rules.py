"""A grammar under one set of weights: the rules that have matched so far, scored and sorted.

A source side's rules are scored when it first matches, and are then stored contiguously, best
first, so that a forest's edge is a range of them. A rule's score includes the language model's
estimate for its words with no context; a search adds the correction when the context is known.

A rule's target is stored in two representations. Its *steps* are single words and children, for
left-to-right search. Its *pieces* are children and whole runs of words, each a prefix and a state,
for bottom-up search. Both encode children and gaps as `RuleStore` describes.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence

import cython
import numpy as np

from engine.core import views
from engine.core.errors import EspalierError
from engine.core.heap import Heap
from engine.core.lists import FloatList, IntList
from engine.core.ragged import Ragged
from engine.core.table import Table
from engine.features.feature_set import FeatureSet
from engine.features.interface import Feature
from engine.features.renaming import add_original_weights
from engine.features.rule_store import RuleStore
from engine.features.values import add_values, compute_weighted_sum
from engine.grammar import packing
from engine.grammar.conventions import TABLE_FEATURE
from engine.grammar.grammar import Grammar
from engine.grammar.restoration import Restoration
from engine.grammar.rule import GAP, Rule, Side, Variable
from engine.grammar.virtual import PART
from engine.grammar.weights import FALLBACK_FEATURE, MAX_MAGNITUDE, Weights
from engine.lm.model import BEGIN, END
from engine.lm.scorer import Scorer

_MAX_INITIAL_CAPACITY = 1_000_000
_MAX_SCORE = cython.declare(cython.double, MAX_MAGNITUDE)
_TIE_BREAK = 1e-12
"""A penalty, so that a fallback rule loses ties with the grammar's rules even with weight 0."""

_ROOT = Variable(0, "root")
SENTENCE_RULE = Rule(Side("goal", (_ROOT,)), Side("goal", (BEGIN, _ROOT, END)))
"""The root rule of every forest, so that sentence boundaries are scored like any other words."""
VIRTUAL_RULE = Rule(Side(PART, ()), Side(PART, ()))
"""The placeholder for each virtual rule that results from binarizing a forest's edges."""


class ScoredRules(RuleStore):
    """If `groups` of grammar rows are given, a *side* is one of those groups and not a source side.

    `features` is None for a model with no feature function but its first language model. `lm_unit`
    is the model score of one log10 unit of all its language models.
    """

    def __init__(
        self,
        grammar: Grammar,
        weights: Weights,
        scorer: Scorer,
        groups: Ragged | None = None,
        lineage: Restoration | None = None,
        features: Sequence[Feature] = (),
    ) -> None:
        rule_capacity = min(2 * len(grammar), _MAX_INITIAL_CAPACITY)
        step_capacity = min(2 * len(grammar.columns.targets.values), 4 * _MAX_INITIAL_CAPACITY)
        super().__init__(grammar, lineage, rule_capacity, step_capacity)
        self.is_grouped = groups is not None
        self.rule_starts = grammar.rule_starts
        if groups is not None:
            grammar.verify_all()
            self.rule_starts, self.grouped_rows = groups.starts, groups.values
        self.weights = weights = add_original_weights(weights, features)
        self.scorer = scorer
        self.features = FeatureSet(features, weights, self) if features else None
        self.lm_weight = weights.get("lm", 0.0)
        self.unknown_weight = weights.get("lmunk", 0.0) if scorer.model else 0.0
        columns = grammar.columns
        self.target_starts, self.targets = columns.targets.starts, columns.targets.values
        self.feature_starts, self.feature_ids = (
            columns.feature_ids.starts,
            columns.feature_ids.values,
        )
        self.feature_values = columns.feature_values.values
        self.feature_weights: views.Floats = np.array(
            [weights.get(name, 0.0) for name in grammar.feature_names], float
        )
        self.lm_unit = abs(self.lm_weight) if scorer.model else 0
        self.lm_unit += 0 if self.features is None else self.features.lm_unit
        self.load_conventions()
        self.added_rule_ids: dict[Rule, int] = {}
        self.extra_ends: list[int] = []
        self.extra_values: list[tuple[int, Mapping[str, float]]] = []
        self.side_offsets, self.side_ranges = Table(), IntList()
        self.heap, self.pending_step_starts = Heap(), IntList()
        self.lm_words = IntList(len(self.token_texts), -1)
        self.scores = FloatList(capacity=rule_capacity)
        self.step_words = IntList(capacity=step_capacity)
        self.step_estimates, self.step_states = (
            FloatList(capacity=step_capacity),
            IntList(capacity=step_capacity),
        )
        self.piece_starts, self.piece_ends = (
            IntList(capacity=rule_capacity),
            IntList(capacity=rule_capacity),
        )
        self.piece_lefts, self.piece_rights = (
            IntList(capacity=rule_capacity),
            IntList(capacity=rule_capacity),
        )
        self.open_sites = IntList()
        self.lm_state = 0
        self.sentence_rule = self.add(SENTENCE_RULE)
        self.virtual_rule = self.add(VIRTUAL_RULE)

    def load_conventions(self) -> None:
        grammar, conventions = self.grammar, self.grammar.provenance.conventions
        has_tables = conventions.tables and TABLE_FEATURE in grammar.feature_names
        self.table_feature = grammar.feature_names.index(TABLE_FEATURE) if has_tables else -1
        self.rule_limits, self.remaining_rules = IntList(), IntList()
        for limits in conventions.tables:
            self.rule_limits.append(limits.rule_limit or 2**31 - 1)
            self.remaining_rules.append(0)
        self.begin_marker = self.end_marker = -1
        if conventions.has_sentence_markers:
            self.begin_marker = grammar.names.get(BEGIN, -1)
            self.end_marker = grammar.names.get(END, -1)

    def get_rule_range(self, side: cython.int) -> tuple[cython.int, cython.int]:
        """Return the range of IDs of the rules of `side`, scoring them on first use."""
        offset = self.side_offsets.get(side)
        if offset < 0:
            first_rule = self.rows.size
            self.score_side(side)
            offset = self.side_offsets.put(side, self.side_ranges.append(first_rule), 0)
            self.side_ranges.append(self.rows.size)
        return self.side_ranges.data[offset], self.side_ranges.data[offset + 1]

    def score_side(self, side: cython.int) -> cython.int:
        """Add the rules of `side`, best first, up to the rule limit of each table."""
        first_row, end_row = self.rule_starts[side], self.rule_starts[side + 1]
        if not self.is_grouped:
            self.grammar.verify(side, side + 1)
        self.heap.size = self.pending_step_starts.size = 0
        for offset in range(first_row, end_row):
            row = self.get_row(offset)
            index = self.pending_step_starts.append(self.steps.size)
            score = self.read_row(row)
            if self.features is not None:
                score += self.features.prepare_steps(self) + self.features.score_row(self, row)
            if not -_MAX_SCORE < score < _MAX_SCORE:
                raise EspalierError(f"the rule {self.grammar[row]} has a score out of range")
            self.heap.push(score, index)
        self.pending_step_starts.append(self.steps.size)
        for table_index in range(self.rule_limits.size):
            self.remaining_rules.data[table_index] = self.rule_limits.data[table_index]
        while self.heap.size:
            score = self.heap.scores[0]
            index = self.heap.pop()
            row = self.get_row(first_row + index)
            if self.rule_limits.size:
                table_index = self.get_table(row)
                if not self.remaining_rules.data[table_index]:
                    continue
                self.remaining_rules.data[table_index] -= 1
            self.add_entry(
                row,
                score,
                self.pending_step_starts.data[index],
                self.pending_step_starts.data[index + 1],
            )
        return 0

    def take_table(
        self, first_rule: cython.int, end_rule: cython.int, table_index: cython.int
    ) -> tuple[cython.int, cython.int]:
        """Return a range with the rules from `first_rule` up to `end_rule` that are in one table.

        The range has copies, unless they all are.
        """
        count: cython.int = 0
        for rule in range(first_rule, end_rule):
            count += self.get_table(self.rows.data[rule]) == table_index
        if count in (0, end_rule - first_rule):
            return first_rule, first_rule + count
        for rule in range(first_rule, end_rule):
            if self.get_table(self.rows.data[rule]) == table_index:
                self.copy_rule(rule, 0)
        return self.rows.size - count, self.rows.size

    def copy_rule(self, rule: cython.int, score_change: cython.double) -> cython.int:
        return self.add_entry(
            self.rows.data[rule],
            self.scores.data[rule] + score_change,
            self.step_starts.data[rule],
            self.step_ends.data[rule],
        )

    def get_table(self, row: cython.int) -> cython.int:
        """Return the index of the table of `row`, in a grammar whose conventions have tables."""
        for offset in range(self.feature_starts[row + 1] - 1, self.feature_starts[row] - 1, -1):
            if self.feature_ids[offset] == self.table_feature:
                last_table = self.rule_limits.size - 1
                return cython.cast(cython.int, min(max(self.feature_values[offset], 0), last_table))
        return 0

    def get_row(self, offset: cython.int) -> cython.int:
        return self.grouped_rows[offset] if self.is_grouped else offset

    def add(self, rule: Rule) -> cython.int:
        """Return the ID of `rule`, which is from outside the grammar, and add it if it is new."""
        if rule in self.added_rule_ids:
            return self.added_rule_ids[rule]
        score: cython.double = compute_weighted_sum(rule.features, self.weights)
        score -= _TIE_BREAK * (FALLBACK_FEATURE in rule.features)
        first_step = self.steps.size
        self.lm_state = 0
        # <s> is a context and never a word to score, so the searches start from its state.
        for leaf in rule.target.leaves[rule is SENTENCE_RULE :]:
            if isinstance(leaf, Variable):
                self.add_step(~(leaf.child << packing.SEGMENT_BITS | leaf.segment))
            elif leaf is GAP:
                self.add_step(packing.GAP_STEP)
            else:
                self.added_words.append(leaf)
                score += self.add_step(self.lm_words.append(-1))
        self.added_rules.append(rule)
        if self.features is not None:
            score += self.features.prepare_steps(self)
            score += self.features.score_row(self, -len(self.added_rules))
        self.added_rule_ids[rule] = self.add_entry(
            -len(self.added_rules), score, first_step, self.steps.size
        )
        return self.added_rule_ids[rule]

    def add_with_features(
        self, first_rule: cython.int, end_rule: cython.int, values: Mapping[str, float]
    ) -> cython.int:
        """Copy the rules from `first_rule` up to `end_rule`, add the feature `values` to each copy,
        and return the ID of the first. This is how the costs of an ambiguous input enter an edge.
        """
        first_copy = self.rows.size
        score: cython.double = compute_weighted_sum(values, self.weights)
        for rule in range(first_rule, end_rule):
            self.copy_rule(rule, score)
        self.extra_values.append((first_copy, values))
        self.extra_ends.append(self.rows.size)
        return first_copy

    def get_extra_values(self, rule: cython.int) -> Mapping[str, float] | None:
        """Return the values that `add_with_features` gave `rule`, if any."""
        index = bisect_right(self.extra_ends, rule) if self.extra_ends else 0
        if index == len(self.extra_ends) or self.extra_values[index][0] > rule:
            return None
        return self.extra_values[index][1]

    def add_steps(self, steps: IntList, rule: cython.int) -> cython.int:
        """Add a rule with the target `steps` and the row and features of `rule`, and return its ID.

        Its score is only the language models' estimate for its words.
        """
        first_step, score, self.lm_state = self.steps.size, 0.0, 0
        for index in range(steps.size):
            score += self.add_step(steps.data[index])
        if self.features is not None:
            score += self.features.prepare_steps(self)
        if (values := self.get_extra_values(rule)) is not None:
            self.extra_values.append((self.rows.size, values))
            self.extra_ends.append(self.rows.size + 1)
        return self.add_entry(self.rows.data[rule], score, first_step, self.steps.size)

    def score_in_context(
        self, state: cython.int, rule: cython.int
    ) -> tuple[cython.double, cython.int]:
        """Return the correction to the estimate of `rule` after `state`, and the resulting state.

        `rule` must have only words. Once the state equals the one computed without context, the
        remaining words need no correction.
        """
        correction, end = 0.0, self.step_ends.data[rule]
        for step in range(self.step_starts.data[rule], end):
            score, state = self.scorer.advance(state, self.step_words.data[step])
            correction += score - self.step_estimates.data[step]
            if state == self.step_states.data[step]:
                return correction, self.step_states.data[end - 1]
        return correction, state

    def get_lm_estimate(self, rule: cython.int) -> cython.double:
        """Return the language model's part of the score of `rule`."""
        total: cython.double = 0
        for step in range(self.step_starts.data[rule], self.step_ends.data[rule]):
            total += self.lm_weight * self.step_estimates.data[step]
            total += self.unknown_weight * (self.step_words.data[step] == self.scorer.unknown_word)
        return total

    def prepare_pieces(self, rule: cython.int) -> cython.int:
        """Return the first piece of `rule`. Pieces are built lazily, as most rules are never
        popped.
        """
        if self.piece_starts.data[rule] >= 0:
            return self.piece_starts.data[rule]
        scorer = self.scorer
        first_piece = self.piece_lefts.size
        step, end = self.step_starts.data[rule], self.step_ends.data[rule]
        while step < end:
            left: cython.int = scorer.empty_prefix
            right: cython.int = 0
            if self.steps.data[step] < 0:
                left = self.steps.data[step]
                step += 1
            while left >= 0 and step < end and self.steps.data[step] >= 0:
                _, left, right = scorer.append(left, right, self.step_words.data[step])
                step += 1
            self.piece_lefts.append(left)
            self.piece_rights.append(right)
        self.piece_starts.data[rule], self.piece_ends.data[rule] = (
            first_piece,
            self.piece_lefts.size,
        )
        return first_piece

    def get_piece_child(self, piece: cython.int) -> cython.int:
        """Return the child whose first segment is `piece`, or -1."""
        left = self.piece_lefts.data[piece]
        is_first: cython.bint = (
            left < 0 and left != packing.GAP_STEP and not ~left & packing.SEGMENT_MASK
        )
        return ~left >> packing.SEGMENT_BITS if is_first else -1

    def has_gaps(self, rule: cython.int) -> cython.bint:
        """Return whether `rule` or one of its children has a gap. Its pieces must be prepared."""
        for piece in range(self.piece_starts.data[rule], self.piece_ends.data[rule]):
            if self.piece_lefts.data[piece] < 0 and self.get_piece_child(piece) < 0:
                return True
        return False

    def get_cache_size(self) -> int:
        """Return the number of rules, scores and states that are cached."""
        feature_size = 0 if self.features is None else self.features.get_cache_size()
        return self.rows.size + self.scorer.get_cache_size() + feature_size + len(self.extra_ends)

    def add_features(self, rule: cython.int, totals: defaultdict[str, float]) -> cython.int:
        """Add the feature values of `rule` to `totals`."""
        row = self.rows.data[rule]
        if self.features is not None and self.features.stateless is not None:
            self.features.stateless.score_row(self, row, totals)
        if (values := self.get_extra_values(rule)) is not None:
            add_values(totals, values)
        if row < 0:
            add_values(totals, self.added_rules[~row].features)
            return 0
        names = self.grammar.feature_names
        for offset in range(self.feature_starts[row], self.feature_starts[row + 1]):
            totals[names[self.feature_ids[offset]]] += self.feature_values[offset]
        return 0

    def read_row(self, row: cython.int) -> cython.double:
        """Append the steps of the grammar's rule in `row`, and return its score."""
        score = 0.0
        for offset in range(self.feature_starts[row], self.feature_starts[row + 1]):
            score += self.feature_weights[self.feature_ids[offset]] * self.feature_values[offset]
        self.lm_state = 0
        site: cython.int = -1
        for offset in range(self.target_starts[row], self.target_starts[row + 1]):
            kind, payload = (
                self.targets[offset] & packing.KIND_MASK,
                self.targets[offset] >> packing.KIND_BITS,
            )
            if kind == packing.WORD:
                if payload != self.begin_marker and payload != self.end_marker:
                    score += self.add_step(payload)
            elif kind == packing.REFERENCE:
                self.add_step(~payload)
                if site >= 0:
                    self.open_sites.data[site], site = payload, -1
            elif kind == packing.GAP:
                self.add_step(packing.GAP_STEP)
            elif kind == packing.SITE:
                site = self.open_sites.append(-1)
            elif kind == packing.OPEN:
                self.open_sites.append(-1)
            elif kind == packing.CLOSE:
                self.open_sites.size -= 1
                if (reference := self.open_sites.data[self.open_sites.size]) >= 0:
                    self.add_step(~(reference + 1))
        return score

    def add_step(self, step: cython.int) -> cython.double:
        """Append `step` to the current rule, and return its contribution to the score."""
        self.steps.append(step)
        if step < 0:
            self.lm_state = 0
            self.step_words.append(-1)
            self.step_estimates.append(0)
            self.step_states.append(0)
            return 0
        if self.lm_words.data[step] < 0:
            self.lm_words.data[step] = self.scorer.get_word_id(self.get_word(step))
        word = self.lm_words.data[step]
        estimate, self.lm_state = self.scorer.advance(self.lm_state, word)
        self.step_words.append(word)
        self.step_estimates.append(estimate)
        self.step_states.append(self.lm_state)
        return self.lm_weight * estimate + self.unknown_weight * (word == self.scorer.unknown_word)

    def add_entry(
        self, row: cython.int, score: cython.double, first_step: cython.int, end_step: cython.int
    ) -> cython.int:
        self.scores.append(score)
        self.step_starts.append(first_step)
        self.step_ends.append(end_step)
        self.piece_starts.append(-1)
        self.piece_ends.append(-1)
        return self.rows.append(row)
