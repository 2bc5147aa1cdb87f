"""Cube pruning for the searches that go from left to right (Huang and Chiang 2007).

A bin's items fall into *groups* that can take the same edges. A group and an edge make a *grid*,
with the items down one axis and the rules along the other, both best first. A bin takes the k best
points of all the grids that lead to it, and only those are scored in context.

Out of context both axes are sorted, so those points are the ones above some threshold, and no heap
is needed to pop them. Counting points into narrow *buckets* of score finds the threshold.
"""

from __future__ import annotations

import cython

from engine.core.heap import Heap
from engine.core.lists import FloatList, IntList
from engine.forest.chart import Chart

_BUCKET_COUNT = cython.declare(cython.int, 256)

# The record of a grid in `links`.
_GRID_ITEM = cython.declare(cython.const[cython.int], 0)
_GRID_EDGE = cython.declare(cython.const[cython.int], 1)
_NEXT_GRID = cython.declare(cython.const[cython.int], 2)
_GRID_SIZE = cython.declare(cython.const[cython.int], 3)

# The record of a row in `rows`.
_ROW_ITEM = cython.declare(cython.const[cython.int], 0)
_ROW_EDGE = cython.declare(cython.const[cython.int], 1)
_ROW_END_RULE = cython.declare(cython.const[cython.int], 2)
_ROW_SIZE = cython.declare(cython.const[cython.int], 3)


class Grids:
    """The grids of each bin. The search fills `groups` with the group of each item.

    A *row* is an item, an edge, and the end of the range of the edge's rules selected for the item.
    Its entry in `row_changes` is what the extension adds to the scores of the item and the rule.
    """

    def __init__(self, chart: Chart, margin: cython.double, corner_bonus: cython.double) -> None:
        """Create empty grids for the bins of `chart`, with buckets that span `margin`.

        A grid's corner is more likely to survive than a later point with the same score, so it gets
        `corner_bonus`.
        """
        self.chart, self.rules, self.edges = chart, chart.source.rules, chart.source.edges
        self.margin, self.corner_bonus = margin, corner_bonus
        self.groups, self.next_items, self.best_items = IntList(), IntList(), IntList()
        self.group_heads = IntList()
        # `list_heads` has the latest grid of each bin. For each grid, `links` has its best item,
        # its edge and the bin's next grid, and `grid_changes` has its score change.
        self.list_heads, self.links, self.grid_changes = (
            IntList(chart.ranked_counts.size, -1),
            IntList(),
            FloatList(),
        )
        self.heap, self.sorted_grids, self.bucket_counts = Heap(), IntList(), IntList(_BUCKET_COUNT)
        self.rows, self.row_changes, self.grid_priorities = IntList(), FloatList(), FloatList()

    def group_items(self, cell: cython.int) -> cython.int:
        """Link the items of the closed bin `cell` by group, and return the number of groups.

        `group_heads` gets the best item of each group, best first.
        """
        chart = self.chart
        self.next_items.reserve(self.groups.size - self.next_items.size)
        for rank in range(chart.get_item_count(cell) - 1, -1, -1):
            item = chart.get_item(cell, rank)
            group = self.groups.data[item]
            while self.best_items.size <= group:
                self.best_items.append(-1)
            self.next_items.data[item] = self.best_items.data[group]
            self.best_items.data[group] = item
        self.group_heads.size = 0
        for rank in range(chart.get_item_count(cell)):
            item = chart.get_item(cell, rank)
            if self.best_items.data[self.groups.data[item]] == item:
                self.best_items.data[self.groups.data[item]] = -1
                self.group_heads.append(item)
        return self.group_heads.size

    def add_grid(
        self,
        cell: cython.int,
        item: cython.int,
        edge: cython.int,
        score_change: cython.double,
        estimate: cython.double,
    ) -> cython.int:
        """Add to `cell` the grid of `edge` and the group whose best item is `item`.

        `estimate` is the expected score of the feature functions. It only affects the selection.
        """
        self.grid_priorities.append(score_change + estimate)
        offset = self.links.reserve(_GRID_SIZE)
        self.links.data[offset + _GRID_ITEM], self.links.data[offset + _GRID_EDGE] = item, edge
        self.links.data[offset + _NEXT_GRID], self.list_heads.data[cell] = (
            self.list_heads.data[cell],
            offset // _GRID_SIZE,
        )
        return self.grid_changes.append(score_change)

    def select_rows(self, cell: cython.int, pop_limit: cython.int) -> cython.int:
        """Fill `rows` with the best `pop_limit` points of `cell`, and return the row count.

        A `pop_limit` of 0 is unlimited.
        """
        heap, links, grid = self.heap, self.links, self.list_heads.data[cell]
        self.rows.size = self.row_changes.size = self.sorted_grids.size = 0
        if grid < 0:
            return 0
        while grid >= 0:
            rule = self.edges.first_rules.data[links.data[_GRID_SIZE * grid + _GRID_EDGE]]
            heap.push(
                self.get_base_score(grid, links.data[_GRID_SIZE * grid + _GRID_ITEM])
                + self.rules.scores.data[rule],
                grid,
            )
            grid = links.data[_GRID_SIZE * grid + _NEXT_GRID]
        self.top_score = heap.scores[0] + self.corner_bonus
        while heap.size:
            lowest_score = heap.scores[0]
            self.sorted_grids.append(heap.pop())
        # With no margin, the last bucket takes all that lies beyond the others.
        has_margin: cython.bint = self.margin < 1e300
        self.bucket_scale = (_BUCKET_COUNT - 1) / (
            self.margin if has_margin else 4 * (self.top_score - lowest_score) + 1
        )
        self.last_bucket, self.remaining_pops = (
            _BUCKET_COUNT - 1 - has_margin,
            pop_limit or 2**31 - 1,
        )
        self.count_points()
        return self.build_rows()

    def count_points(self) -> cython.int:
        """Find the `last_bucket` within the pop limit, and the `remaining_pops` for that bucket."""
        bucket_counts, scores = self.bucket_counts, self.rules.scores
        for bucket in range(_BUCKET_COUNT):
            bucket_counts.data[bucket] = 0
        for index in range(self.sorted_grids.size):
            grid = self.sorted_grids.data[index]
            item, edge, corner_bonus = (
                self.links.data[_GRID_SIZE * grid + _GRID_ITEM],
                self.links.data[_GRID_SIZE * grid + _GRID_EDGE],
                self.corner_bonus,
            )
            first_rule, end_rule = (
                self.edges.first_rules.data[edge],
                self.edges.end_rules.data[edge],
            )
            while item >= 0 and first_rule < end_rule:
                base_score = self.get_base_score(grid, item)
                for rule in range(first_rule, end_rule):
                    bucket, corner_bonus = (
                        self.get_bucket(base_score + scores.data[rule] + corner_bonus),
                        0,
                    )
                    if bucket > self.last_bucket:
                        end_rule = rule
                        break
                    bucket_counts.data[bucket] += 1
                    self.remaining_pops -= bucket < self.last_bucket
                    while self.remaining_pops <= 0:
                        self.last_bucket -= 1
                        self.remaining_pops += bucket_counts.data[self.last_bucket]
                item = self.next_items.data[item]
        return 0

    def build_rows(self) -> cython.int:
        """Fill `rows` with the points up to `last_bucket`, and return the row count.

        Each grid ends with a row of no rules, unless its items are exhausted.
        """
        rows, scores = self.rows, self.rules.scores
        for index in range(self.sorted_grids.size):
            grid = self.sorted_grids.data[index]
            item, edge, corner_bonus = (
                self.links.data[_GRID_SIZE * grid + _GRID_ITEM],
                self.links.data[_GRID_SIZE * grid + _GRID_EDGE],
                self.corner_bonus,
            )
            first_rule, end_rule = (
                self.edges.first_rules.data[edge],
                self.edges.end_rules.data[edge],
            )
            while item >= 0 and first_rule < end_rule:
                base_score = self.get_base_score(grid, item)
                for rule in range(first_rule, end_rule):
                    bucket, corner_bonus = (
                        self.get_bucket(base_score + scores.data[rule] + corner_bonus),
                        0,
                    )
                    if bucket > self.last_bucket or (
                        bucket == self.last_bucket and self.remaining_pops == 0
                    ):
                        end_rule = rule
                        break
                    self.remaining_pops -= bucket == self.last_bucket
                offset = rows.reserve(_ROW_SIZE)
                (
                    rows.data[offset + _ROW_ITEM],
                    rows.data[offset + _ROW_EDGE],
                    rows.data[offset + _ROW_END_RULE],
                ) = (
                    item,
                    edge,
                    end_rule,
                )
                self.row_changes.append(self.grid_changes.data[grid])
                item = self.next_items.data[item]
        return self.row_changes.size

    def get_row(self, row: cython.int) -> tuple[cython.int, cython.int, cython.int, cython.double]:
        """Return the item, the edge, the end of the rule range and the score change of `row`."""
        rows, offset = self.rows, _ROW_SIZE * row
        return (
            rows.data[offset + _ROW_ITEM],
            rows.data[offset + _ROW_EDGE],
            rows.data[offset + _ROW_END_RULE],
            self.row_changes.data[row],
        )

    def get_base_score(self, grid: cython.int, item: cython.int) -> cython.double:
        return self.chart.scores.data[item] + self.grid_priorities.data[grid]

    def get_bucket(self, score: cython.double) -> cython.int:
        bucket_position: cython.double = min(
            (self.top_score - score) * self.bucket_scale, _BUCKET_COUNT - 1
        )
        return cython.cast(cython.int, bucket_position)
