"""The items that a parser has deduced, and the forest that they form."""

from __future__ import annotations

from collections.abc import Callable

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core.errors import SearchTooLarge
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.forest import cycles
from engine.forest.constituents import Constituents
from engine.forest.cycle_bounds import BestFirstExpansion, InsideBounds
from engine.forest.cycles import State, Unfolding
from engine.forest.forest import Edges, Forest, ForestBuilder
from engine.forest.rules import ScoredRules

MAX_EDGES = cython.declare(cython.int, 20_000_000)


class Items:
    """The items of a chart, each a symbol over one or more spans.

    An item's ID is also its node ID in `builder`, whose edges may form cycles.
    """

    def __init__(self, rules: ScoredRules) -> None:
        self.builder = ForestBuilder(rules)
        self.symbols, self.boundary_starts, self.boundaries = IntList(), IntList(1), IntList()

    def add_item(self, symbol: cython.int) -> cython.int:
        """Add and return an item of `symbol` over the `boundaries` appended since the last item."""
        self.boundary_starts.append(self.boundaries.size)
        return self.symbols.append(symbol)

    def add_span(self, symbol: cython.int, start: cython.int, end: cython.int) -> cython.int:
        self.boundaries.append(start)
        self.boundaries.append(end)
        return self.add_item(symbol)

    def add_edge(
        self, item: cython.int, first_rule: cython.int, end_rule: cython.int
    ) -> cython.int:
        if self.builder.edges.origins.size == MAX_EDGES:
            raise SearchTooLarge(f"the chart exceeded {MAX_EDGES:,} edges; set a span limit")
        return self.builder.add_edge(item, first_rule, end_rule, 0, -1)

    def get_start(self, item: cython.int, segment: cython.int) -> cython.int:
        return self.boundaries.data[self.boundary_starts.data[item] + 2 * segment]

    def get_end(self, item: cython.int, segment: cython.int) -> cython.int:
        return self.boundaries.data[self.boundary_starts.data[item] + 2 * segment + 1]

    def find_item(self, symbol: cython.int, length: cython.int) -> cython.int:
        """Return the item of the one-segment `symbol` that covers all `length` words, or -1."""
        for item in range(self.symbols.size - 1, -1, -1):
            if (
                self.symbols.data[item] == symbol
                and self.get_end(item, 0) - self.get_start(item, 0) == length
            ):
                return item
        return -1

    def add_glue_edges(
        self,
        symbol: cython.int,
        length: cython.int,
        get_glue_rules: Callable[[int], tuple[int, ...]],
        backwards: cython.bint,
    ) -> None:
        """Add S -> X and S -> S X from the first word or, if `backwards`, S -> X S from the last.

        S is `symbol`, and the sentence has `length` words. `get_glue_rules` returns those two rules
        for a symbol X, or an empty tuple if X cannot be glued.
        """
        last_items, previous_items = IntList(length + 1, -1), IntList(self.symbols.size)
        for item in range(self.symbols.size - 1, -1, -1):
            if self.get_start(item, 0) < self.get_end(item, 0):
                extent = length - self.get_start(item, 0) if backwards else self.get_end(item, 0)
                previous_items.data[item], last_items.data[extent] = last_items.data[extent], item
        glue_items = IntList(length + 1, -1)
        for extent in range(1, length + 1):
            item = last_items.data[extent]
            while item >= 0:
                remainder = extent - (self.get_end(item, 0) - self.get_start(item, 0))
                rules = get_glue_rules(self.symbols.data[item])
                if rules and (remainder == 0 or glue_items.data[remainder] >= 0):
                    if glue_items.data[extent] < 0:
                        start = length - extent if backwards else 0
                        glue_items.data[extent] = self.add_span(symbol, start, start + extent)
                    if remainder and not backwards:
                        self.builder.add_tail(glue_items.data[remainder])
                    self.builder.add_tail(item)
                    if remainder and backwards:
                        self.builder.add_tail(glue_items.data[remainder])
                    rule: cython.int = rules[remainder > 0]
                    self.add_edge(glue_items.data[extent], rule, rule + 1)
                item = previous_items.data[item]

    def get_reachable_edges(self, root: cython.int) -> tuple[Edges, IntList]:
        """Return all edges, and the head of each, or -1 if it is unreachable from `root`."""
        builder = self.builder
        heads, reached = IntList(builder.next_edges.size, -1), builder.mark_reachable(root)
        for item in range(reached.size):
            edge = builder.first_edges.data[item] if reached.data[item] else -1
            while edge >= 0:
                heads.data[edge], edge = item, builder.next_edges.data[edge]
        return builder.edges, heads

    def get_spans(self) -> Ragged:
        return Ragged(self.boundary_starts.array(), self.boundaries.array())

    def cut_cycles(self, root: cython.int) -> None:
        cycles.cut_cycles(self.builder, root)

    def start_expansion(self, root: int, is_virtual: NDArray[np.int32]) -> BestFirstExpansion:
        return BestFirstExpansion(InsideBounds(self.builder, root, is_virtual), root)

    def build_forest(self, root: cython.int, parsed: Constituents) -> Forest:
        """Return the forest under `root`, narrowest items first. It must have no cycle."""
        original_items = np.arange(self.symbols.size + 1, dtype=np.int32)
        return _build_with_goal(self.builder, root, original_items, parsed)

    def build_lattice(self, parsed: Constituents, distortion_limit: cython.int) -> Forest:
        """Return a phrase lattice in which every item but the last is a node with the same ID."""
        builder, goal = self.builder, self.symbols.size
        builder.add_edge(goal, builder.rules.sentence_rule, builder.rules.sentence_rule + 1, 0, -1)
        forest = Forest(builder.rules)
        for item in range(goal - 1):
            builder.copy_node(item, forest)
        forest.root, forest.input = builder.copy_node(goal, forest), parsed
        forest.distortion_limit = distortion_limit
        return forest

    def build_unfolded_forest(
        self,
        root: cython.int,
        parsed: Constituents,
        is_virtual: NDArray[np.int32],
        extra_edges: int,
        allowed_states: set[State] | None = None,
    ) -> Forest:
        """Return the forest under `root`, with its cycles unfolded.

        The result may have four times as many edges as the chart, plus `extra_edges`.
        """
        max_edges = extra_edges + 4 * self.builder.edges.origins.size
        unfolding = Unfolding(self.builder, root, is_virtual, max_edges, allowed_states)
        unfolding.originals.append(self.symbols.size)
        return _build_with_goal(
            unfolding.builder, unfolding.root, unfolding.originals.array(), parsed
        )


def _build_with_goal(
    builder: ForestBuilder,
    root: cython.int,
    original_items: NDArray[np.int32],
    parsed: Constituents,
) -> Forest:
    """Add a goal node above `root`, and return the forest of `builder`.

    `original_items` has the item of each builder node, followed by that of the goal.
    """
    goal = len(original_items) - 1
    builder.add_tail(root)
    builder.add_edge(goal, builder.rules.sentence_rule, builder.rules.sentence_rule + 1, 0, -1)
    forest = builder.build_in_order(goal, _sort_by_width(parsed, original_items[:goal]))
    forest.node_keys.array()[:] = original_items[forest.node_keys.array()]
    forest.input = parsed
    return forest


def _sort_by_width(parsed: Constituents, items: NDArray[np.int32]) -> NDArray[np.int32]:
    starts = parsed.span_bounds.values[parsed.span_bounds.starts[items]]
    return np.lexsort((starts, parsed.widths[items])).astype(np.int32)
