"""Hooks as lists that are sorted on demand, for cube pruning in the true order.

A hook represents the suffix of a target that starts at one child, after a given state. It ranks
that child's items by the best score that the suffix can have with each:

    value(item) = its score + boundary scores up to the next child + best value of that child's hook

Rules whose targets have the same suffix share their hooks. Values are computed in the order of the
items' own scores, and only while an item's bound shows that it could be the next entry.
"""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.search.combiner import Combiner

# A hook is the offset of its record in `fields`. The record holds the edge, the child's piece and
# the end piece of the first rule that needed it; the state; the numbers of scored and of sorted
# entries; and the index of the first entry.
_EDGE = cython.declare(cython.const[cython.int], 0)
_PIECE = cython.declare(cython.const[cython.int], 1)
_END_PIECE = cython.declare(cython.const[cython.int], 2)
_STATE = cython.declare(cython.const[cython.int], 3)
_SCORED_COUNT = cython.declare(cython.const[cython.int], 4)
_SORTED_COUNT = cython.declare(cython.const[cython.int], 5)
_FIRST_ENTRY = cython.declare(cython.const[cython.int], 6)
_FIELD_COUNT = cython.declare(cython.const[cython.int], 7)


class Hooks:
    """The hooks of a search. An *entry* has a value, an item's rank, and the next hook or -1."""

    def __init__(self, combiner: Combiner, lm_gain_bound: cython.double) -> None:
        self.combiner, self.forest, self.rules = combiner, combiner.forest, combiner.rules
        self.chart, self.scorer, self.lm_gain_bound = combiner.chart, combiner.scorer, lm_gain_bound
        self.hook_offsets, self.fields, self.step_count = Table(10), IntList(), 0
        # The value before a hook's first entry is the bound on what the suffix adds to an item.
        self.values, self.ranks, self.next_hooks = FloatList(), IntList(), IntList()

    def score_suffix(
        self, edge: cython.int, piece: cython.int, end_piece: cython.int, state: cython.int
    ) -> tuple[cython.double, cython.int]:
        """Score the pieces of `edge` from `piece` up to `end_piece`, after `state`.

        Return the best score that they can add, and the hook of their first child or -1.
        """
        rules, correction = self.rules, 0.0
        while piece < end_piece and rules.get_piece_child(piece) < 0:
            left, right = rules.piece_lefts.data[piece], rules.piece_rights.data[piece]
            if left >= 0:
                boundary_score, state = self.scorer.apply_context(state, left, right)
                correction += boundary_score
            else:  # A gap, or a child's later segment.
                state = 0
            piece += 1
        if piece == end_piece:
            return rules.lm_weight * correction, -1
        key = table.extend_digest(0, state)
        for later_piece in range(piece, end_piece):
            if self.rules.get_piece_child(later_piece) >= 0:
                key = table.extend_digest(key, -2 - self.get_tail(edge, later_piece))
            else:
                key = table.extend_digest(
                    table.extend_digest(key, rules.piece_lefts.data[later_piece]),
                    rules.piece_rights.data[later_piece],
                )
        hook = self.hook_offsets.setdefault(key, self.fields.size)
        if hook == self.fields.size:
            self.add_hook(edge, piece, end_piece, state)
        first_entry = self.get_entry(hook, 0)
        return rules.lm_weight * correction + self.values.data[first_entry], hook

    def get_tail(self, edge: cython.int, piece: cython.int) -> cython.int:
        return self.forest.get_tail(edge, self.rules.get_piece_child(piece))

    def add_hook(
        self, edge: cython.int, piece: cython.int, end_piece: cython.int, state: cython.int
    ) -> cython.int:
        boundary_count: cython.int = end_piece - piece - (state == 0)
        suffix_bound = self.lm_gain_bound * boundary_count
        for later_piece in range(piece + 1, end_piece):
            if self.rules.get_piece_child(later_piece) >= 0:
                suffix_bound += self.chart.get_score(self.get_tail(edge, later_piece), 0)
        capacity = self.chart.get_item_count(self.get_tail(edge, piece))
        first_entry = self.values.append(suffix_bound) + 1
        self.values.reserve(capacity)
        self.ranks.reserve(capacity + 1)
        self.next_hooks.reserve(capacity + 1)
        fields, hook = self.fields, self.fields.reserve(_FIELD_COUNT)
        fields.data[hook + _EDGE], fields.data[hook + _PIECE], fields.data[hook + _END_PIECE] = (
            edge,
            piece,
            end_piece,
        )
        fields.data[hook + _STATE], fields.data[hook + _FIRST_ENTRY] = state, first_entry
        fields.data[hook + _SCORED_COUNT] = fields.data[hook + _SORTED_COUNT] = 0
        return hook

    def get_entry(self, hook: cython.int, position: cython.int) -> cython.int:
        """Return the entry at `position` in the sorted order of `hook`, or -1 past its end.

        `position` must be at most one more than the highest position requested so far.
        """
        fields, values, chart = self.fields, self.values, self.chart
        first_entry = fields.data[hook + _FIRST_ENTRY]
        entry = first_entry + position
        if position < fields.data[hook + _SORTED_COUNT]:
            return entry
        edge, piece = fields.data[hook + _EDGE], fields.data[hook + _PIECE]
        node, scored_count = self.get_tail(edge, piece), fields.data[hook + _SCORED_COUNT]
        item_count = chart.get_item_count(node)
        if position == item_count:
            return -1
        best_entry = entry
        for other_entry in range(entry + 1, first_entry + scored_count):
            best_entry = (
                other_entry if values.data[other_entry] > values.data[best_entry] else best_entry
            )
        state, end_piece, suffix_bound = (
            fields.data[hook + _STATE],
            fields.data[hook + _END_PIECE],
            values.data[first_entry - 1],
        )
        while scored_count < item_count:
            item = chart.get_item(node, scored_count)
            value = chart.scores.data[item]
            if scored_count > position and value + suffix_bound < values.data[best_entry]:
                break
            left, right = self.combiner.get_boundary(item)
            boundary_score, right = self.scorer.apply_context(state, left, right)
            value += self.rules.lm_weight * boundary_score
            next_hook: cython.int = -1
            if piece + 1 < end_piece:
                suffix_score, next_hook = self.score_suffix(edge, piece + 1, end_piece, right)
                value += suffix_score
            new_entry = first_entry + scored_count
            values.data[new_entry], self.ranks.data[new_entry], self.next_hooks.data[new_entry] = (
                value,
                scored_count,
                next_hook,
            )
            best_entry = new_entry if value > values.data[best_entry] else best_entry
            scored_count += 1
        self.step_count += scored_count - fields.data[hook + _SCORED_COUNT]
        fields.data[hook + _SCORED_COUNT], fields.data[hook + _SORTED_COUNT] = (
            scored_count,
            position + 1,
        )
        values.data[entry], values.data[best_entry] = values.data[best_entry], values.data[entry]
        ranks, next_hooks = self.ranks, self.next_hooks
        ranks.data[entry], ranks.data[best_entry] = ranks.data[best_entry], ranks.data[entry]
        next_hooks.data[entry], next_hooks.data[best_entry] = (
            next_hooks.data[best_entry],
            next_hooks.data[entry],
        )
        return entry
