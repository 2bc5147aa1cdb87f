"""Parsing with items of several spans: linear context-free rewriting, by an agenda.

A production's side is a sequence of steps: words, segments of its children, and gaps. Each new item
is bound to each tail of its symbol and combined with earlier items, and the side is matched left to
right. A tree-adjoining grammar is the case of two spans, around the foot, and takes O(n⁶) when
each tree has two sites.

The caller defines the symbols: categories for a source with gaps, and the source's items for
the target of a pair.
"""

from __future__ import annotations

import cython

from engine.core import table, views
from engine.core.lists import IntList
from engine.core.table import Table
from engine.forest.rules import ScoredRules
from engine.grammar import packing
from engine.parse.items import Items


class MultiMap:
    """A linked list of integers for each key.

    `get_first_link` returns an index into `values`, or -1, and `next_links` has the next index.
    """

    def __init__(self) -> None:
        self.first_links, self.values, self.next_links = Table(), IntList(), IntList()

    def add(self, key: cython.longlong, value: cython.int) -> cython.int:
        self.next_links.append(self.first_links.get(key))
        return self.first_links.put(key, self.values.append(value), 0)

    def get_first_link(self, key: cython.longlong) -> cython.int:
        return self.first_links.get(key)


class SpanParser:
    """An agenda parser for productions whose items have several spans.

    For each production, append its `tails` and `steps` and call `add_production`. Then call
    `parse`.
    """

    def __init__(self, words: views.ReadInts, rules: ScoredRules) -> None:
        self.words, self.items = words, Items(rules)
        self.heads, self.first_rules, self.end_rules = IntList(), IntList(), IntList()
        self.tail_starts, self.tails, self.tail_productions = IntList(1), IntList(), IntList()
        self.step_starts, self.steps = IntList(1), IntList()
        self.active_tails, self.items_by_start, self.item_ids, self.supertypes = (
            MultiMap(),
            MultiMap(),
            Table(),
            Table(),
        )
        # A production is inactive until the symbol of each of its tails has an item.
        self.waiting_tails, self.missing_counts, self.first_items = MultiMap(), IntList(), Table()
        self.max_extents, self.tail_steps, self.items_by_end = IntList(), IntList(), Table()
        self.tail_items, self.boundaries = IntList(), IntList()
        self.in_order = True

    def add_production(
        self, head: cython.int, first_rule: cython.int, end_rule: cython.int, max_extent: cython.int
    ) -> cython.int:
        """Add a production of `head` from the `tails` and `steps` appended since the last one.

        `max_extent` is the maximum number of words that its items may span, gaps included.
        """
        production = self.heads.append(head)
        self.max_extents.append(max_extent)
        self.missing_counts.append(self.tails.size - self.tail_productions.size)
        self.first_rules.append(first_rule)
        self.end_rules.append(end_rule)
        for tail in range(self.tail_productions.size, self.tails.size):
            self.waiting_tails.add(self.tails.data[tail], self.tail_productions.append(production))
            self.tail_items.append(-1)
            self.tail_steps.append(-1)
        for step_index in range(self.step_starts.data[production], self.steps.size):
            step = self.steps.data[step_index]
            if step >= 0 or step == packing.GAP_STEP:
                continue
            if ~step & packing.SEGMENT_MASK:
                self.in_order &= (
                    step + 1 in self.steps.array()[self.step_starts.data[production] : step_index]
                )
            else:
                self.tail_steps.data[self.get_tail(production, step)] = step_index
        self.tail_starts.append(self.tails.size)
        return self.step_starts.append(self.steps.size)

    def discard_production(self) -> None:
        """Discard the `tails` and `steps` that were appended since the last production."""
        self.tails.size = self.tail_starts.data[self.heads.size]
        self.steps.size = self.step_starts.data[self.heads.size]

    def add_supertype(self, symbol: cython.int, supertype: cython.int) -> cython.int:
        """Let the items of `symbol` also fill the variables of `supertype`."""
        return self.supertypes.put(symbol, supertype, 0)

    def parse(self, span_limit: cython.int) -> Items:
        """Deduce and return every item that covers at most `span_limit` words."""
        self.span_limit, self.current_item = span_limit, -1
        for production in range(self.heads.size):
            if self.tail_starts.data[production] == self.tail_starts.data[production + 1]:
                self.production = production
                self.match_segment(self.step_starts.data[production], 0)
        self.current_item = 0
        while self.current_item < self.items.symbols.size:
            symbol = self.items.symbols.data[self.current_item]
            supertype = self.supertypes.get(symbol)
            self.index_item(symbol)
            if supertype >= 0:
                self.index_item(supertype)
                self.combine_item(supertype)
            self.combine_item(symbol)
            self.current_item += 1
        return self.items

    def index_item(self, symbol: cython.int) -> cython.int:
        """Index the current item under `symbol`, and activate the productions waiting for it."""
        items, item = self.items, self.current_item
        for segment in range(
            (items.boundary_starts.data[item + 1] - items.boundary_starts.data[item]) >> 1
        ):
            self.items_by_start.add(
                _make_key(symbol, segment, items.get_start(item, segment)), item
            )
            self.items_by_end.setdefault(
                _make_key(symbol, segment, items.get_end(item, segment)), item
            )
        link = (
            self.waiting_tails.get_first_link(symbol)
            if self.first_items.setdefault(symbol, item) == item
            else -1
        )
        while link >= 0:
            production = self.tail_productions.data[self.waiting_tails.values.data[link]]
            self.missing_counts.data[production] -= 1
            if not self.missing_counts.data[production]:
                for tail in range(
                    self.tail_starts.data[production], self.tail_starts.data[production + 1]
                ):
                    self.active_tails.add(self.tails.data[tail], tail)
            link = self.waiting_tails.next_links.data[link]
        return 0

    def combine_item(self, symbol: cython.int) -> cython.int:
        """Bind the current item to each active tail of `symbol`, and match that production."""
        link = self.active_tails.get_first_link(symbol)
        start, end = (
            self.items.get_start(self.current_item, 0),
            self.items.get_end(self.current_item, 0),
        )
        while link >= 0:
            self.trigger_tail = self.active_tails.values.data[link]
            self.production = self.tail_productions.data[self.trigger_tail]
            step_index = self.tail_steps.data[self.trigger_tail]
            if self.can_match_at(step_index - 1, start, True) and self.can_match_at(
                step_index + 1, end, False
            ):
                self.tail_items.data[self.trigger_tail] = self.current_item
                self.match_segment(self.step_starts.data[self.production], 0)
                self.tail_items.data[self.trigger_tail] = -1
            link = self.active_tails.next_links.data[link]
        return 0

    def can_match_at(
        self, step_index: cython.int, position: cython.int, is_end: cython.bint
    ) -> cython.bint:
        """Return whether the step at `step_index` can start (if `is_end`, end) at `position`.

        An index outside the production always passes. This test rejects most combinations.
        """
        if (
            not self.step_starts.data[self.production]
            <= step_index
            < self.step_starts.data[self.production + 1]
        ):
            return True
        if (step := self.steps.data[step_index]) == packing.GAP_STEP:
            return True
        if step >= 0:
            return (
                0 <= position - is_end < len(self.words) and self.words[position - is_end] == step
            )
        symbol = self.tails.data[self.get_tail(self.production, step)]
        key = _make_key(symbol, ~step & packing.SEGMENT_MASK, position)
        return (
            self.items_by_end.get(key) if is_end else self.items_by_start.get_first_link(key)
        ) >= 0

    def get_tail(self, production: cython.int, step: cython.int) -> cython.int:
        return self.tail_starts.data[production] + (~step >> packing.SEGMENT_BITS)

    def match_segment(self, step_index: cython.int, min_start: cython.int) -> cython.int:
        """Match the segment that begins at `step_index`, from each possible start position."""
        boundary_index = self.boundaries.append(0)
        first: cython.int = min_start if self.in_order else 0
        last: cython.int = len(self.words)
        if boundary_index:
            last = min(last, self.boundaries.data[0] + self.max_extents.data[self.production])
        elif self.in_order and self.current_item >= 0:
            last = self.items.get_start(self.current_item, 0)
        if (fixed_start := self.get_fixed_start(step_index)) >= 0:
            first, last = max(first, fixed_start), min(last, fixed_start)
        for start in range(first, last + 1):
            self.boundaries.data[boundary_index] = start
            self.match_steps(step_index, start)
        self.boundaries.size = boundary_index
        return 0

    def get_fixed_start(self, step_index: cython.int) -> cython.int:
        """Return the start of the step at `step_index` if its tail is bound to an item, else -1."""
        step = (
            self.steps.data[step_index]
            if step_index < self.step_starts.data[self.production + 1]
            else 0
        )
        if step >= 0 or step == packing.GAP_STEP:
            return -1
        item = self.tail_items.data[self.get_tail(self.production, step)]
        return self.items.get_start(item, ~step & packing.SEGMENT_MASK) if item >= 0 else -1

    def match_steps(self, step_index: cython.int, position: cython.int) -> cython.int:
        """Match the current production from `step_index` on, starting at word `position`."""
        end = self.step_starts.data[self.production + 1]
        while step_index < end and self.steps.data[step_index] >= 0:
            if position == len(self.words) or self.words[position] != self.steps.data[step_index]:
                return 0
            step_index, position = step_index + 1, position + 1
        if step_index == end or self.steps.data[step_index] == packing.GAP_STEP:
            self.boundaries.append(position)
            self.complete() if step_index == end else self.match_segment(step_index + 1, position)
            self.boundaries.size -= 1
            return 0
        tail = self.get_tail(self.production, self.steps.data[step_index])
        segment = ~self.steps.data[step_index] & packing.SEGMENT_MASK
        if (item := self.tail_items.data[tail]) >= 0:
            if self.items.get_start(item, segment) == position:
                self.match_steps(step_index + 1, self.items.get_end(item, segment))
            return 0
        link = self.items_by_start.get_first_link(
            _make_key(self.tails.data[tail], segment, position)
        )
        while link >= 0:
            item = self.tail_items.data[tail] = self.items_by_start.values.data[link]
            # If the current item fills several tails, only the first of them triggers the edge.
            if item != self.current_item or tail > self.trigger_tail:
                self.match_steps(step_index + 1, self.items.get_end(item, segment))
            link = self.items_by_start.next_links.data[link]
        self.tail_items.data[tail] = -1
        return 0

    def complete(self) -> cython.int:
        """Add the edge for the matched production, and its head item if that is new."""
        items, production = self.items, self.production
        key: cython.longlong = table.extend_digest(0, self.heads.data[production])
        width: cython.int = 0
        for index in range(self.boundaries.size):
            key = table.extend_digest(key, self.boundaries.data[index])
            width += self.boundaries.data[index] if index & 1 else -self.boundaries.data[index]
        extent = self.boundaries.data[self.boundaries.size - 1] - self.boundaries.data[0]
        if width > self.span_limit or extent > self.max_extents.data[production]:
            return 0
        if (item := self.item_ids.intern_key(key)) == items.symbols.size:
            for index in range(self.boundaries.size):
                items.boundaries.append(self.boundaries.data[index])
            items.add_item(self.heads.data[production])
        for tail in range(self.tail_starts.data[production], self.tail_starts.data[production + 1]):
            items.builder.add_tail(self.tail_items.data[tail])
        return items.add_edge(
            item, self.first_rules.data[production], self.end_rules.data[production]
        )


@cython.cfunc
@cython.exceptval(check=False)
def _make_key(symbol: cython.int, segment: cython.int, position: cython.int) -> cython.longlong:
    return table.pack_key(symbol, position << packing.SEGMENT_BITS | segment)
