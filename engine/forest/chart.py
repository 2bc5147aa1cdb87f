"""The items of a search, by cell, and the forest that is built from them.

Hypotheses enter through `offer`. Two with the same signature have the same continuations, so they
are recombined into one item, which has the better score and keeps both as edges if a k-best list is
requested.
"""

from __future__ import annotations

import cython

from engine.core.errors import SearchTooLarge
from engine.core.heap import Heap
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.forest import codes
from engine.forest.events import Work
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.trace import Trace

MAX_OFFERS = cython.declare(cython.int, 10_000_000)
_RELEASED = cython.declare(cython.int, -2)


class Chart:
    """The items of a search of `source`. `hypotheses` has the best hypothesis of each item.

    A cell's items are ranked all at once by `close_cell`, or one at a time by `release_item`.
    """

    def __init__(
        self, source: Forest, cell_count: cython.int, result_count: int, trace: Trace | None
    ) -> None:
        self.keeps_all_edges, self.offer_count = result_count > 1, 0
        self.source, self.trace = source, trace
        self.builder = ForestBuilder(source.rules)
        self.signatures, self.heap = Table(), Heap()
        self.scores, self.hypotheses = FloatList(), IntList()
        # A cell's items are a linked list, and the ranked ones are a range of `ranked_items`.
        self.previous_items, self.latest_items = IntList(), IntList(cell_count, -1)
        self.ranked_items, self.ranked_starts = IntList(), IntList(cell_count)
        self.ranked_counts = IntList(cell_count)

    def add_antecedent(self, item: cython.int) -> cython.int:
        """Append `item` to the antecedents of the next hypothesis that is offered."""
        return self.builder.add_tail(item)

    def offer(
        self,
        cell: cython.int,
        signature: cython.longlong,
        edge: cython.int,
        rule: cython.int,
        correction: cython.double,
        hypothesis: cython.int,
    ) -> cython.int:
        """Add `hypothesis` to `cell`, and recombine it with any item that has the same `signature`.

        It applies `rule` of the source forest's `edge` to the pending antecedents, and `correction`
        is added to its score. Return its item if it is now that item's best hypothesis, or else -1.
        """
        edges = self.builder.edges
        self.offer_count += 1
        if self.offer_count > MAX_OFFERS:
            raise SearchTooLarge(f"the search exceeded {MAX_OFFERS:,} hypotheses; lower the beam")
        # The forest sums in this order too, so the two best scores are bitwise equal.
        score = self.source.rules.scores.data[rule] + correction
        for offset in range(edges.tail_starts.data[edges.origins.size], edges.tails.size):
            score += self.scores.data[edges.tails.data[offset]]

        item = self.signatures.setdefault(signature, self.scores.size)
        if item < self.scores.size and self.is_released(item) and score > self.scores.data[item]:
            # Other items depend on the released item's score, so create a new item.
            item = self.signatures.put(signature, self.scores.size, 0)
        incumbent: cython.int = -1
        if item == self.scores.size:
            self.scores.append(score)
            self.hypotheses.append(hypothesis)
            self.previous_items.append(self.latest_items.data[cell])
            self.latest_items.data[cell] = item
        else:
            incumbent = self.hypotheses.data[item]

        is_best: cython.bint = incumbent < 0 or score > self.scores.data[item]
        if is_best or self.keeps_all_edges:
            self.builder.add_edge(item, rule, rule + 1, correction, edge)
        else:
            edges.tails.size = edges.tail_starts.data[edges.origins.size]
        if self.trace is not None:
            kind = codes.KEEP if incumbent < 0 else codes.REPLACE if is_best else codes.MERGE
            self.trace.record(kind, hypothesis, cell, score, incumbent)
        if not is_best:
            return -1
        self.scores.data[item], self.hypotheses.data[item] = score, hypothesis
        return item

    def close_cell(self, cell: cython.int, width: cython.int, margin: cython.double) -> cython.int:
        """Rank the items of `cell`, keeping the best `width` (0 for all) within `margin` of the
        top.
        """
        item = self.latest_items.data[cell]
        while item >= 0:
            self.heap.push(self.scores.data[item], item)
            item = self.previous_items.data[item]
        min_score = self.heap.scores[0] - margin if self.heap.size else 0
        self.ranked_starts.data[cell] = self.ranked_items.size
        for _ in range(min(width, self.heap.size) if width else self.heap.size):
            if self.heap.scores[0] >= min_score:
                self.ranked_items.append(self.heap.pop())
        while self.trace is not None and self.heap.size:
            item = self.heap.pop()
            score, hypothesis = self.scores.data[item], self.hypotheses.data[item]
            reason = codes.BELOW_THRESHOLD if score < min_score else codes.EVICTED
            self.trace.record(codes.PRUNE, hypothesis, cell, score, reason)
        self.heap.size = 0
        self.ranked_counts.data[cell] = self.ranked_items.size - self.ranked_starts.data[cell]
        return 0

    def release_item(self, cell: cython.int, item: cython.int) -> cython.int:
        """Give `item` the next rank in `cell`, and return that rank.

        When the cell's range of `ranked_items` is full, it moves to one of twice the capacity.
        """
        ranked_items, start, count = (
            self.ranked_items,
            self.ranked_starts.data[cell],
            self.get_item_count(cell),
        )
        if count & count - 1 == 0:
            new_start = self.ranked_starts.data[cell] = ranked_items.reserve(max(2 * count, 1))
            for rank in range(count):
                ranked_items.data[new_start + rank] = ranked_items.data[start + rank]
        ranked_items.data[self.ranked_starts.data[cell] + count] = item
        self.ranked_counts.data[cell] += 1
        self.previous_items.data[item] = _RELEASED
        return count

    def is_released(self, item: cython.int) -> cython.bint:
        return self.previous_items.data[item] == _RELEASED

    def record_untried(
        self,
        cell: cython.int,
        item: cython.int,
        edge: cython.int,
        rule: cython.int,
        base_score: cython.double,
    ) -> cython.int:
        """Record that the rules of `edge` from `rule` on were not applied to `item` in `cell`.

        Each would have added its score to `base_score`.
        """
        assert self.trace is not None
        if untried_count := self.source.edges.end_rules.data[edge] - rule:
            score, parent = (
                base_score + self.source.rules.scores.data[rule],
                self.hypotheses.data[item],
            )
            self.trace.record(codes.SKIP, parent, cell, score, untried_count, edge, rule)
        return 0

    def get_item_count(self, cell: cython.int) -> cython.int:
        """Return the number of ranked items in `cell`."""
        return self.ranked_counts.data[cell]

    def get_item(self, cell: cython.int, rank: cython.int) -> cython.int:
        return self.ranked_items.data[self.ranked_starts.data[cell] + rank]

    def get_score(self, cell: cython.int, rank: cython.int) -> cython.double:
        return self.scores.data[self.get_item(cell, rank)]

    def build_forest(self, hyperedge_count: cython.longlong) -> Forest:
        """Return the forest under the best item of the last cell.

        `hyperedge_count` is the number of hypotheses that the search scored.
        """
        cell = self.latest_items.size - 1
        assert self.get_item_count(cell), "the search must reach its goal"
        goal = self.get_item(cell, 0)
        if self.trace is not None:
            self.trace.record(codes.GOAL, self.hypotheses.data[goal], cell, self.scores.data[goal])
        forest = self.builder.build(goal)
        forest.source, forest.work = self.source, Work(self.scores.size, (hyperedge_count,))
        return forest
