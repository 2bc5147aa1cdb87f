"""The states of a grammar's trie, as CKY caches them from one sentence to the next."""

from __future__ import annotations

import math

import cython

from engine.core import views
from engine.core.heap import Heap
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.forest.rules import ScoredRules
from engine.grammar import packing
from engine.grammar.trie import Trie
from engine.parse import state_fields
from engine.parse.table_spans import NO_LIMIT, TableSpans


class States:
    """The trie states that have been reached, with their non-word arcs indexed separately.

    `state_fields` gives the layout of `records`.
    """

    def __init__(
        self,
        trie: Trie,
        rules: ScoredRules,
        category_count: cython.int,
        table_spans: TableSpans | None = None,
    ) -> None:
        self.trie, self.rules, self.table_spans = trie, rules, table_spans
        # For each table: its span limit, and the last word at which its rules may start.
        self.span_limits, self.start_limits = IntList(), IntList()
        # For each table, the span limit of its variables. It is empty if no table has one.
        self.variable_limits = IntList()
        tables = rules.grammar.provenance.conventions.tables
        if any(table.variable_span_limit for table in tables):
            for table in tables:
                self.variable_limits.append(table.variable_span_limit or NO_LIMIT)
        if table_spans is not None:
            for span_limit, starts_sentence in zip(
                table_spans.span_limits, table_spans.starts_sentence, strict=True
            ):
                self.span_limits.append(span_limit)
                self.start_limits.append(0 if starts_sentence else NO_LIMIT)
        self.records, self.state_offsets, self.is_restricted = IntList(), Table(), False
        # Scratch arrays that the charts share. For each category: its item in the current cell,
        # its item in the cell to the right of a path, and the minimum score of a completion.
        self.current_items, self.right_items = (
            IntList(category_count, -1),
            IntList(category_count, -1),
        )
        self.thresholds = FloatList(category_count, -math.inf)

    def restrict_patterns(self, trie: Trie, patterns: views.ReadInts) -> None:
        """Clear the cache and switch to `trie`, which contains only `patterns`."""
        self.trie, self.patterns, self.is_restricted = trie, patterns, True
        self.records.size, self.state_offsets = 0, Table()

    def get_state(self, trie_state: cython.int) -> cython.int:
        """Return the offset of the record for `trie_state`, creating the record on first use."""
        if (state := self.state_offsets.get(trie_state)) >= 0:
            return state
        trie, records = self.trie, self.records
        state = records.reserve(state_fields.ARCS)
        (
            records.data[state + state_fields.TRIE_STATE],
            records.data[state + state_fields.HAS_WORDS],
        ) = trie_state, False
        spans = self.table_spans
        records.data[state + state_fields.SPAN_LIMIT] = (
            NO_LIMIT if spans is None else spans.state_limits.get(trie_state, spans.default_limit)
        )
        for arc in range(trie.starts[trie_state], trie.starts[trie_state + 1]):
            records.data[state + state_fields.HAS_WORDS] |= (
                trie.tokens[arc] & packing.KIND_MASK == packing.WORD
            )
            if trie.tokens[arc] & packing.KIND_MASK == packing.VARIABLE:
                self.append_triple(trie.tokens[arc] >> packing.KIND_BITS, trie.targets[arc], -1)
        records.data[state + state_fields.ARCS_END] = records.size
        for arc in range(trie.starts[trie_state], trie.starts[trie_state + 1]):
            if trie.tokens[arc] & packing.KIND_MASK == packing.HEAD:
                side = ~trie.targets[arc]
                first_rule, end_rule = self.rules.get_rule_range(
                    self.patterns[side] if self.is_restricted else side
                )
                self.append_heads(trie.tokens[arc] >> packing.KIND_BITS, first_rule, end_rule)
        first_head = records.data[state + state_fields.ARCS_END]
        if self.span_limits.size and records.size - first_head > 3:
            self.share_rule_limits(first_head)
        records.data[state + state_fields.HEADS_END] = records.size
        return self.state_offsets.put(trie_state, state, 0)

    def append_heads(
        self, category: cython.int, first_rule: cython.int, end_rule: cython.int
    ) -> cython.int:
        """Append a head for the rules from `first_rule` up to `end_rule`, or one per table."""
        if self.span_limits.size < 2:
            return self.append_triple(category, first_rule, end_rule)
        for table_index in range(self.span_limits.size):
            first, end = self.rules.take_table(first_rule, end_rule, table_index)
            if first < end:
                self.append_triple(category, first, end)
        return 0

    def share_rule_limits(self, first_head: cython.int) -> cython.int:
        """Apply each table's rule limit to all the heads from `first_head` on together.

        The toolkits count the targets of a source side whatever their left-hand sides.
        """
        records, rules, heap = self.records, self.rules, Heap()
        for head in range(first_head, records.size, 3):
            first_rule = records.data[head + state_fields.FIRST_RULE]
            for rule in range(first_rule, records.data[head + state_fields.END_RULE]):
                heap.push(rules.scores.data[rule], head)
            records.data[head + state_fields.END_RULE] = first_rule
        kept_counts = IntList(rules.rule_limits.size)
        while heap.size:
            head = heap.pop()
            first_rule = records.data[head + state_fields.FIRST_RULE]
            table_index = rules.get_table(rules.rows.data[first_rule])
            if kept_counts.data[table_index] < rules.rule_limits.data[table_index]:
                kept_counts.data[table_index] += 1
                records.data[head + state_fields.END_RULE] += 1
        end_head, records.size = records.size, first_head
        for head in range(first_head, end_head, 3):
            first_rule = records.data[head + state_fields.FIRST_RULE]
            if first_rule < (end_rule := records.data[head + state_fields.END_RULE]):
                self.append_triple(records.data[head + state_fields.CATEGORY], first_rule, end_rule)
        return 0

    def allows_span(self, rule: cython.int, start: cython.int, length: cython.int) -> cython.bint:
        """Return whether the table of `rule`, if any, applies to `length` words from `start`."""
        if self.span_limits.size == 0:
            return True
        table_index = self.rules.get_table(self.rules.rows.data[rule])
        return (
            length <= self.span_limits.data[table_index]
            and start <= self.start_limits.data[table_index]
        )

    def has_word_rule(self, word: cython.int) -> cython.bint:
        """Return whether some rule's source side is only `word`, a name ID or -1."""
        token = word << packing.KIND_BITS | packing.WORD
        state = self.follow_token(self.get_state(0), token) if word >= 0 else -1
        return (
            state >= 0
            and self.records.data[state + state_fields.ARCS_END]
            < self.records.data[state + state_fields.HEADS_END]
        )

    def append_triple(
        self, category: cython.int, second: cython.int, third: cython.int
    ) -> cython.int:
        self.records.append(category)
        self.records.append(second)
        return self.records.append(third)

    def follow_token(self, state: cython.int, token: cython.int) -> cython.int:
        """Return the state that `token` leads to from `state`, or -1."""
        trie_state = self.trie.step(self.records.data[state + state_fields.TRIE_STATE], token)
        return self.get_state(trie_state) if trie_state else -1

    def follow_arc(self, arc: cython.int) -> cython.int:
        """Return the state that the arc at offset `arc` leads to, and cache it in the arc."""
        if self.records.data[arc + state_fields.ARC_STATE] < 0:
            state = self.get_state(self.records.data[arc + state_fields.ARC_TRIE_STATE])
            self.records.data[arc + state_fields.ARC_STATE] = state
        return self.records.data[arc + state_fields.ARC_STATE]
