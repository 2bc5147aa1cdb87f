"""Lexicalized reordering (Tillmann 2004; Koehn et al. 2005), as Moses scores it.

Two phrases that are consecutive in the translation have an *orientation* in the source: monotone,
swap or discontinuous. The later phrase adds its backward probability of that orientation, and the
earlier one its forward probability. A pair that is not in the table adds nothing.
"""

from __future__ import annotations

from collections import defaultdict

import cython

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.features import rule_store
from engine.features.evaluator import Evaluator, RuleUse
from engine.features.interface import LeftToRightFeature
from engine.features.reordering_table import (
    ORIENTATIONS,
    REORDERING_FEATURE,
    ReorderingTable,
)
from engine.features.rule_store import RuleStore
from engine.grammar import packing
from engine.grammar.categories import COPY
from engine.grammar.grammar import Grammar
from engine.grammar.weights import Weights

_UNKNOWN = cython.declare(cython.const[cython.int], -1)
_ABSENT = cython.declare(cython.const[cython.int], 0)

# The record of a state: the last phrase's span and entry.
_START = cython.declare(cython.const[cython.int], 0)
_END = cython.declare(cython.const[cython.int], 1)
_ENTRY = cython.declare(cython.const[cython.int], 2)
_STATE_SIZE = cython.declare(cython.const[cython.int], 3)


class LexicalReordering(LeftToRightFeature):
    """The features `name`_0, `name`_1 and so on are the columns of `table`."""

    default_weight = 0.06

    def __init__(self, table: ReorderingTable, name: str = REORDERING_FEATURE) -> None:
        self.table, self.name = table, name
        self.feature_names = [f"{name}_{index}" for index in range(table.model.score_count)]

    @property
    def title(self) -> str:
        return self.name

    def get_validation_error(self, grammar: Grammar) -> str | None:
        if grammar.shape.is_phrasal:
            return None
        return f"{self.name} needs phrase pairs, and these rules have variables"

    def create_evaluator(self, weights: Weights) -> Evaluator:
        return ReorderingEvaluator(self, weights)


class ReorderingEvaluator(Evaluator):
    """An *entry* is the offset of a phrase pair's scores in `values` and in `weighted_scores`.

    Entry 0 has zeros, for the pairs that the table lacks.
    """

    def __init__(self, feature: LexicalReordering, weights: Weights) -> None:
        super().__init__()
        pairs, model = feature.table.pairs, feature.table.model
        self.feature_names, self.pairs, self.trie = feature.feature_names, pairs, pairs.trie
        self.name_ids, self.first_rows = pairs.names, pairs.rule_starts
        targets, values = pairs.columns.targets, pairs.columns.feature_values
        self.target_starts, self.targets = targets.starts, targets.values
        self.value_starts, self.table_values = values.starts, values.values
        self.orientation_notes = tuple(
            [f"{feature.name} {name}" for name in ORIENTATIONS[model.orientations]]
        )
        self.orientation_count = len(self.orientation_notes)
        self.is_left_right = model.orientations == "leftright"
        self.has_backward, self.has_forward = model.has_backward, model.has_forward
        self.depends_on_target = model.depends_on_target
        self.forward_offset = self.orientation_count * model.has_backward
        self.weights = FloatList()
        for name in feature.feature_names:
            self.weights.append(weights.get(name, 0.0))
        self.values = FloatList(model.score_count)
        self.weighted_scores = FloatList(model.score_count)
        self.head_token = pairs.names.get(COPY.source, -1) << packing.KIND_BITS | packing.HEAD
        self.rule_entries, self.target_tokens = IntList(), IntList()
        # By the store's IDs: the table's token of a word, and one more than its source side.
        self.word_tokens, self.sides = Table(), Table()
        # Hypotheses recombine if their last phrases have equal spans and forward scores, so one
        # entry represents all those with the same forward scores.
        self.forward_entries, self.representatives = Table(), IntList(1, _ABSENT)
        self.state_ids, self.states = Table(), IntList(_STATE_SIZE)

    def get_cache_size(self) -> cython.int:
        return self.state_ids.size + self.representatives.size

    def score_extension(self, use: RuleUse, state: cython.int) -> tuple[cython.double, cython.int]:
        if use.store.is_structural(use.store.rows.data[use.rule]):
            return 0.0, state
        entry, previous_entry = (
            self.get_entry(use.store, use.rule),
            self.states.data[state + _ENTRY],
        )
        orientation = self.get_orientation(state, use.start, use.end)
        if use.notes is not None:
            use.notes.append(self.orientation_notes[orientation])
        if use.totals is not None and self.has_backward:
            self.add_value(use.totals, entry, orientation)
        if use.totals is not None and self.has_forward:
            self.add_value(use.totals, previous_entry, self.forward_offset + orientation)
        return self.score_pair(previous_entry, entry, orientation), self.intern_state(
            use.start, use.end, self.representatives.data[entry // self.weights.size]
        )

    def estimate_extension(self, use: RuleUse, state: cython.int) -> cython.double:
        return self.score_pair(
            self.states.data[state + _ENTRY],
            self.get_entry(use.store, use.rule),
            self.get_orientation(state, use.start, use.end),
        )

    def score_pair(
        self, previous_entry: cython.int, entry: cython.int, orientation: cython.int
    ) -> cython.double:
        scores, forward_column = self.weighted_scores, self.forward_offset + orientation
        backward_score = scores.data[entry + orientation] if self.has_backward else 0
        return backward_score + (
            scores.data[previous_entry + forward_column] if self.has_forward else 0
        )

    def get_orientation(self, state: cython.int, start: cython.int, end: cython.int) -> cython.int:
        """Return the column of the orientation of the span from `start` to `end` after `state`."""
        previous_start, previous_end = (
            self.states.data[state + _START],
            self.states.data[state + _END],
        )
        if self.is_left_right:
            return start < previous_end
        if start == previous_end:
            return 0
        if end == previous_start or self.orientation_count == 2:
            return 1
        return 3 if self.orientation_count == 4 and start > previous_end else 2

    def add_value(self, totals: defaultdict[str, float], entry: int, column: int) -> None:
        totals[self.feature_names[column]] += self.values.data[entry + column]

    def intern_state(self, start: cython.int, end: cython.int, entry: cython.int) -> cython.int:
        state = self.state_ids.setdefault(
            table.pack_key(entry, start << 16 | end), self.states.size
        )
        if state == self.states.size:
            self.states.append(start)
            self.states.append(end)
            self.states.append(entry)
        return state

    def get_entry(self, store: RuleStore, rule: cython.int) -> cython.int:
        while self.rule_entries.size <= rule:
            self.rule_entries.append(_UNKNOWN)
        if self.rule_entries.data[rule] == _UNKNOWN:
            row = self.find_row(store, rule)
            self.rule_entries.data[rule] = self.add_entry(row) if row >= 0 else _ABSENT
        return self.rule_entries.data[rule]

    def add_entry(self, row: cython.int) -> cython.int:
        entry = self.values.size
        digest: cython.longlong = 0
        for column in range(self.weights.size):
            value = self.table_values[self.value_starts[row] + column]
            self.values.append(value)
            self.weighted_scores.append(self.weights.data[column] * value)
            if self.has_forward and column >= self.forward_offset:
                digest = table.extend_digest(digest, cython.cast(cython.int, value * 1e7))
        self.representatives.append(
            self.forward_entries.setdefault(digest, entry) if self.has_forward else _ABSENT
        )
        return entry

    def find_row(self, store: RuleStore, rule: cython.int) -> cython.int:
        """Return the row of the table that has the phrase pair `rule`, or -1."""
        if (side := self.find_side(store, rule)) < 0:
            return -1
        tokens = self.target_tokens
        tokens.size = 0
        for offset in range(store.step_starts.data[rule], store.step_ends.data[rule]):
            step = store.steps.data[offset]
            if (token := self.word_tokens.get(step)) < 0:
                token = self.word_tokens.put(step, self.get_token(store.get_word(step)), 0)
            tokens.append(token)
        for row in range(self.first_rows[side], self.first_rows[side + 1]):
            if not self.depends_on_target or self.has_target(row):
                return row
        return -1

    def find_side(self, store: RuleStore, rule: cython.int) -> cython.int:
        """Return the table's source side that equals that of `rule`, or -1."""
        row = store.rows.data[rule]
        key = rule_store.find_side(store.first_rows, row) if row >= 0 else row
        if (cached_side := self.sides.get(key)) >= 0:
            return cached_side - 1
        state: cython.int = 0
        for word in store.list_source_words(rule):
            if not (state := self.trie.step(state, self.get_token(word))):
                break
        if state and (state := self.trie.step(state, self.head_token)):
            self.pairs.verify(~state, ~state + 1)
        return self.sides.put(key, ~state + 1, 0) - 1

    def has_target(self, row: cython.int) -> cython.bint:
        """Return whether the target in `row` of the table is `target_tokens`."""
        start, tokens = self.target_starts[row], self.target_tokens
        if self.target_starts[row + 1] - start != tokens.size:
            return False
        index: cython.int = 0
        while index < tokens.size and self.targets[start + index] == tokens.data[index]:
            index += 1
        return index == tokens.size

    def get_token(self, word: str) -> cython.int:
        """Return the table's token for `word`. A word that it lacks gets an unused token."""
        name_id: cython.int = self.name_ids.get(word, len(self.name_ids))
        return name_id << packing.KIND_BITS | packing.WORD
