"""The evaluation of all the `RuleFeature`s of a model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import cython

from engine.core import table
from engine.core.lists import FloatList
from engine.core.table import Table
from engine.features import rule_store
from engine.features.interface import RuleFeature, Values
from engine.features.penalties import CountFeature, RuleCounts
from engine.features.rule_store import RuleStore
from engine.features.values import add_values, call_feature, check_values, compute_weighted_sum
from engine.grammar import packing
from engine.grammar.rule import Rule
from engine.grammar.weights import Weights

_RANK_BITS = cython.declare(cython.const[cython.int], 12)


class StatelessFeatures:
    """Scores original rules. Of a binarized rule, the top part carries the values.

    Counting features are evaluated once for each distinct `RuleCounts`, and the others once for
    each rule.
    """

    def __init__(self, features: Sequence[RuleFeature], weights: Weights, store: RuleStore) -> None:
        self.weights, self.is_binarized = weights, store.lineage is not None
        self.count_features = [feature for feature in features if isinstance(feature, CountFeature)]
        self.other_features = [
            feature for feature in features if not isinstance(feature, CountFeature)
        ]
        self.grammar = grammar = store.lineage.original if store.lineage else store.grammar
        if store.lineage:
            self.original_rows = store.lineage.rows
        self.first_rows = grammar.rule_starts
        self.side_starts, self.sources = grammar.sources.starts, grammar.sources.values
        targets = grammar.columns.targets
        self.target_starts, self.targets = targets.starts, targets.values
        self.count_ids, self.count_scores = Table(), FloatList()
        self.count_values: list[Values] = []
        self.row_values: dict[int, Values] = {}

    def score_row(
        self, store: RuleStore, row: cython.int, totals: defaultdict[str, float] | None
    ) -> cython.double:
        """Return the weighted score of `row` of `store`, and add its values to any `totals`."""
        if store.is_structural(row):
            return 0
        if row >= 0 and self.is_binarized and (row := self.original_rows[row]) < 0:
            return 0
        count_id = self.get_count_id(row) if row >= 0 else self.add_rule(store.added_rules[~row])
        score: cython.double = self.count_scores.data[count_id]
        if totals is not None:
            add_values(totals, self.count_values[count_id])
        if self.other_features:
            if (values := self.row_values.get(row)) is None:
                rule = self.grammar[row] if row >= 0 else store.added_rules[~row]
                values = self.row_values[row] = self.evaluate_others(rule)
            score += compute_weighted_sum(values, self.weights)
            if totals is not None:
                add_values(totals, values)
        return score

    def get_count_id(self, row: cython.int) -> cython.int:
        """Return the ID of the counts of the original grammar's rule in `row`."""
        source_word_count: cython.int = 0
        target_word_count: cython.int = 0
        rank: cython.int = 0
        side = rule_store.find_side(self.first_rows, row)
        for offset in range(self.side_starts[side], self.side_starts[side + 1]):
            source_word_count += self.sources[offset] & packing.KIND_MASK == packing.WORD
            rank += self.sources[offset] & packing.KIND_MASK == packing.VARIABLE
        for offset in range(self.target_starts[row], self.target_starts[row + 1]):
            target_word_count += self.targets[offset] & packing.KIND_MASK == packing.WORD
        return self.intern_counts(source_word_count, target_word_count, rank)

    def add_rule(self, rule: Rule) -> cython.int:
        """Return the ID of the counts of `rule`."""
        source_word_count, target_word_count, rank = RuleCounts.from_rule(rule)
        return self.intern_counts(source_word_count, target_word_count, rank)

    def intern_counts(
        self, source_word_count: cython.int, target_word_count: cython.int, rank: cython.int
    ) -> cython.int:
        count_id = self.count_ids.intern_key(
            table.pack_key(source_word_count << _RANK_BITS | rank, target_word_count)
        )
        if count_id == self.count_scores.size:
            counts = RuleCounts(source_word_count, target_word_count, rank)
            totals = defaultdict[str, float](float)
            for feature in self.count_features:
                add_values(totals, feature.score_counts(counts))
            self.count_values.append(totals)
            self.count_scores.append(compute_weighted_sum(totals, self.weights))
        return count_id

    def evaluate_others(self, rule: Rule) -> Values:
        totals = defaultdict[str, float](float)
        for feature in self.other_features:
            values = call_feature(feature, feature.score_rule, rule)
            add_values(totals, check_values(feature, values))
        return totals
