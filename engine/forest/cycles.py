"""Conversion of a cyclic hypergraph to an acyclic one that keeps the valid derivations.

A chain of rules that consumes no input may not repeat a label on one span: no item occurs twice on
a path. So an item on a cycle is copied, once for each set of its component's items that can be its
ancestors. That can take exponential space, which no exact method avoids. A virtual symbol is not a
label of the grammar, and may repeat.
"""

from __future__ import annotations

import math

import cython

from engine.core import views
from engine.core.errors import SearchTooLarge
from engine.core.lists import FloatList, IntList
from engine.forest.forest import Edges, ForestBuilder

ItemSet = frozenset[int]
State = tuple[int, ItemSet]
"""An item, and its ancestors in its own component."""

_UNVISITED = cython.declare(cython.int, -2)
_UNSETTLED = cython.declare(cython.double, -math.inf)


class Components:
    """Tarjan's strongly connected components of the items reachable from `root`.

    `members` has their items, each component after its descendants, and `starts` has the offset of
    each component in `members`.
    """

    def __init__(self, chart: ForestBuilder, root: cython.int) -> None:
        self.chart, item_count = chart, chart.nodes.size
        self.component_ids, self.low_links, self.stack = (
            IntList(item_count, -1),
            IntList(item_count, -1),
            IntList(),
        )
        self.starts, self.members, self.visit_count = IntList(1), IntList(), 0
        self.visit_item(root)

    def visit_item(self, item: cython.int) -> cython.int:
        """Visit `item` and its descendants depth first, and return its low link."""
        if self.low_links.data[item] >= 0:
            return self.low_links.data[item]
        edges: Edges = self.chart.edges
        visit_index = low_link = self.low_links.data[item] = self.visit_count
        self.visit_count += 1
        stack_start = self.stack.append(item)
        edge = self.chart.first_edges.data[item]
        while edge >= 0:
            for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
                tail_low_link = self.visit_item(edges.tails.data[offset])
                if self.component_ids.data[edges.tails.data[offset]] < 0:
                    low_link = min(low_link, tail_low_link)
            edge = self.chart.next_edges.data[edge]
        self.low_links.data[item] = low_link
        if low_link == visit_index:
            for offset in range(stack_start, self.stack.size):
                self.component_ids.data[self.stack.data[offset]] = visit_index
                self.members.append(self.stack.data[offset])
            self.starts.append(self.members.size)
            self.stack.size = stack_start
        return low_link


def cut_cycles(chart: ForestBuilder, root: cython.int) -> None:
    """Remove the cycles under `root` from `chart`, in place.

    The items of each component are settled best first (Knuth 1977), and each loses its edges with
    an unsettled tail. That keeps the best derivation, unless some edge of a cycle scores above 0.
    """
    components = Components(chart, root)
    members, scores = components.members, FloatList(chart.nodes.size, _UNSETTLED)
    for component in range(components.starts.size - 1):
        end = components.starts.data[component + 1]
        for start in range(components.starts.data[component], end):
            best_offset, best_score = start, _UNSETTLED
            for offset in range(start, end):
                if (
                    score := _score_best_edge(chart, members.data[offset], scores, False)
                ) > best_score:
                    best_offset, best_score = offset, score
            item, members.data[best_offset] = members.data[best_offset], members.data[start]
            scores.data[item] = _score_best_edge(chart, item, scores, True)


@cython.cfunc
@cython.exceptval(check=False)
def _score_best_edge(
    builder: ForestBuilder, item: cython.int, scores: FloatList, removes_unsettled: cython.bint
) -> cython.double:
    """Return the best score among the edges of `item` whose tails are settled in `scores`.

    If `removes_unsettled` is true, the other edges are removed from `builder`.
    """
    edges, best_score, previous_edge = builder.edges, _UNSETTLED, -1
    edge = builder.first_edges.data[item]
    while edge >= 0:
        score = builder.rules.scores.data[edges.first_rules.data[edge]]
        for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
            score += scores.data[edges.tails.data[offset]]
        if score > _UNSETTLED or not removes_unsettled:
            best_score, previous_edge = max(best_score, score), edge
        elif previous_edge < 0:
            builder.first_edges.data[item] = builder.next_edges.data[edge]
        else:
            builder.next_edges.data[previous_edge] = builder.next_edges.data[edge]
        edge = builder.next_edges.data[edge]
    return best_score


class Unfolding:
    """An acyclic copy of `chart`, made by visiting at most `max_edges` edges.

    `builder` holds the copies, `originals` the original item of each, and `root` the root's copy.
    If `allowed_states` is given, no other state is copied.
    """

    def __init__(
        self,
        chart: ForestBuilder,
        root: cython.int,
        is_virtual: views.ReadInts,
        max_edges: cython.int,
        allowed_states: set[State] | None,
    ) -> None:
        self.allowed_states = allowed_states
        self.chart, self.is_virtual, self.remaining_edges = chart, is_virtual, max_edges
        self.component_ids, self.stack = Components(chart, root).component_ids, IntList()
        self.builder, self.originals = ForestBuilder(chart.rules), IntList()
        self.entry_copies = IntList(chart.nodes.size, _UNVISITED)
        self.inner_copies: dict[State, int] = {}
        self.root = self.get_entry_copy(root)

    def get_entry_copy(self, item: cython.int) -> cython.int:
        """Return the copy of `item` that has no ancestor in its own component, or -1."""
        if self.entry_copies.data[item] == _UNVISITED:
            copy = self.copy_item(item, frozenset()) if self.is_allowed((item, frozenset())) else -1
            self.entry_copies.data[item] = copy
        return self.entry_copies.data[item]

    def copy_item(self, item: cython.int, ancestors: ItemSet) -> cython.int:
        """Return a new copy of `item` under `ancestors`, or -1 if it has no valid derivation."""
        edges: Edges = self.chart.edges
        new_item: cython.int = -1
        edge = self.chart.first_edges.data[item]
        while edge >= 0:
            stack_start, tail = self.stack.size, 0
            for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
                if (tail := self.get_tail_copy(edges.tails.data[offset], item, ancestors)) < 0:
                    break
                self.stack.append(tail)
            self.remaining_edges -= 1
            if self.remaining_edges < 0:
                raise SearchTooLarge(
                    "there are too many cycles of rules that consume no input for an exact "
                    "search; remove some of those rules, or use the decoder cube with a beam "
                    "above 0"
                )
            if tail >= 0:
                new_item = new_item if new_item >= 0 else self.originals.append(item)
                for offset in range(stack_start, self.stack.size):
                    self.builder.add_tail(self.stack.data[offset])
                first_rule, end_rule = edges.first_rules.data[edge], edges.end_rules.data[edge]
                self.builder.add_edge(new_item, first_rule, end_rule, edges.scores.data[edge], -1)
            self.stack.size = stack_start
            edge = self.chart.next_edges.data[edge]
        return new_item

    def get_tail_copy(self, tail: cython.int, head: cython.int, ancestors: ItemSet) -> cython.int:
        """Return the copy of `tail` for an edge of `head` under `ancestors`, or -1."""
        if self.component_ids.data[tail] != self.component_ids.data[head]:
            return self.get_entry_copy(tail)
        if tail == head or tail in ancestors:
            return -1
        state = (tail, ancestors if self.is_virtual[head] else ancestors | {head})
        if not self.is_allowed(state):
            return -1
        if state not in self.inner_copies:
            self.inner_copies[state] = self.copy_item(tail, state[1])
        return self.inner_copies[state]

    def is_allowed(self, state: State) -> cython.bint:
        return self.allowed_states is None or state in self.allowed_states
