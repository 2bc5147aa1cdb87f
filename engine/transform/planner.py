"""Groups a rule's children according to a strategy, using only their permutation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cython

from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.grammar.blocks import Factorizer
from engine.transform.optimal import find_optimal_joins
from engine.transform.schemes import Strategy

WHOLE = cython.declare(cython.int, Strategy.WHOLE)
SOURCE_ORDER = cython.declare(cython.int, Strategy.SOURCE_ORDER)
TARGET_ORDER = cython.declare(cython.int, Strategy.TARGET_ORDER)
BINARY_BLOCKS = cython.declare(cython.int, Strategy.BINARY_BLOCKS)
BLOCKS = cython.declare(cython.int, Strategy.BLOCKS)
BLOCKS_IN_SOURCE_ORDER = cython.declare(cython.int, Strategy.BLOCKS_IN_SOURCE_ORDER)


class Planner:
    """Groups children. Fill `order` with the children in target order, and call `plan_groups`.

    Then `starts` and `members` hold the groups, each after its members. Child c is node c, and
    group g is node rank + g. If `fixed_groups` is given, it is the plan for every rule.
    """

    def __init__(
        self, strategy: int, target_weight: int = 1, fixed_groups: Ragged | None = None
    ) -> None:
        self.strategy, self.target_weight, self.fixed_groups = strategy, target_weight, fixed_groups
        self.factorizer = Factorizer()
        self.order = self.factorizer.order
        self.starts, self.members = IntList(1), IntList()
        # For each of the factorizer's nodes: its node here, and one of its children.
        self.nodes, self.representatives = IntList(), IntList()

    def compute_groups(self, permutation: Sequence[int]) -> Ragged:
        self.order.size = 0
        for child in permutation:
            self.order.append(child)
        self.plan_groups()
        return Ragged(self.starts.array().copy(), self.members.array().copy())

    def plan_groups(self) -> cython.int:
        """Group the children in `order`, and return the group count: at most 1 if not split."""
        rank, strategy = self.order.size, self.strategy
        self.starts.size, self.members.size = 1, 0
        if self.fixed_groups is not None:
            for group in self.fixed_groups:
                for member in group:
                    self.members.append(member)
                self.close_group()
        elif rank > 1 and strategy in (SOURCE_ORDER, TARGET_ORDER):
            node = 0 if strategy == SOURCE_ORDER else self.order.data[0]
            for index in range(1, rank):
                node = self.join_nodes(
                    node, index if strategy == SOURCE_ORDER else self.order.data[index]
                )
        elif strategy != WHOLE and (self.factorizer.factorize() <= 2 or strategy != BINARY_BLOCKS):
            self.add_blocks()
        elif rank > 1:
            for index in range(rank):
                self.members.append(self.order.data[index])
            self.close_group()
        return self.starts.size - 1

    def add_blocks(self) -> cython.int:
        blocks, nodes, representatives = self.factorizer, self.nodes, self.representatives
        nodes.size = representatives.size = 0
        for child in range(self.order.size):
            nodes.append(representatives.append(child))
        for block in range(blocks.starts.size - 1):
            first, end = blocks.starts.data[block], blocks.starts.data[block + 1]
            representatives.append(representatives.data[blocks.members.data[first]])
            if end - first > 2 and self.strategy != BLOCKS:
                nodes.append(self.binarize_block(blocks.members.array()[first:end]))
                continue
            for offset in range(first, end):
                self.members.append(nodes.data[blocks.members.data[offset]])
            nodes.append(self.close_group())
        return 0

    def binarize_block(self, parts: Any) -> cython.int:
        """Join the `parts` of a block that has no smaller blocks, and return the last node."""
        nodes = self.nodes.array()[parts].tolist()
        in_source_order = self.representatives.array()[parts].argsort()
        if self.strategy == BLOCKS_IN_SOURCE_ORDER:
            node: cython.int = nodes[in_source_order[0]]
            for index in in_source_order[1:]:
                node = self.join_nodes(node, nodes[index])
            return node
        pattern = tuple(in_source_order.argsort().tolist())
        for first, second in find_optimal_joins(pattern, self.target_weight):
            nodes.append(self.join_nodes(nodes[first], nodes[second]))
        return nodes.pop()

    def join_nodes(self, first: cython.int, second: cython.int) -> cython.int:
        self.members.append(first)
        self.members.append(second)
        return self.close_group()

    def close_group(self) -> cython.int:
        """End the current group, and return its node."""
        return self.order.size + self.starts.append(self.members.size) - 1
