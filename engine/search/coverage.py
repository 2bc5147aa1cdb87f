"""Coverage vectors of partial translations, and the future scores of their untranslated words.

A phrase may start at most the distortion limit from where the last one ended. If it leaves an
earlier word untranslated, it must also end within the limit of the first such *gap*, as in Moses.
So every word before the gap is covered, and the bits for those after it fit in one machine word.

In a word lattice, position i stands for everything between nodes i and i + 1, and a distance is the
number of words on the shortest path (Dyer et al. 2008). A coverage whose uncovered spans have no
paths has no future score, which keeps all of a hypothesis's phrases on one path.
"""

from __future__ import annotations

import math

import cython

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.forest.constituents import Constituents
from engine.forest.forest import Forest
from engine.grammar.weights import DISTORTION_FEATURE

_IMPOSSIBLE = cython.declare(cython.double, -math.inf)
_MASK_BITS = cython.declare(cython.const[cython.int], 62)

# The record of a lattice node in `spans`.
_SPAN_START = cython.declare(cython.const[cython.int], 0)
_SPAN_END = cython.declare(cython.const[cython.int], 1)
_SPAN_SIZE = cython.declare(cython.const[cython.int], 2)

# The record of a coverage in `masks`: the two halves of a 64-bit mask.
_MASK_HIGH = cython.declare(cython.const[cython.int], 0)
_MASK_LOW = cython.declare(cython.const[cython.int], 1)
_MASK_SIZE = cython.declare(cython.const[cython.int], 2)


class Coverages:
    """Interns each coverage, with the end of its last phrase, as an integer. The empty one is 0.

    Its *future score* is the sum of the best scores of the untranslated spans (Koehn 2004), minus
    the distortion cost that it can no longer avoid (Moore and Quirk 2007).
    """

    def __init__(self, lattice: Forest) -> None:
        parsed = lattice.input
        assert isinstance(parsed, Constituents)
        self.source_length, self.distortion_limit = len(parsed.words), lattice.distortion_limit
        self.has_distances, self.window = parsed.lattice is not None, max(self.distortion_limit, 1)
        if parsed.lattice is not None:
            self.distances, self.window = parsed.lattice.distances.ravel(), _MASK_BITS
        self.jump_weight = lattice.rules.weights.get(DISTORTION_FEATURE, 0.0)
        self.spans, self.node_starts = parsed.span_bounds.values, IntList()
        for node in range(lattice.root + 1):
            start = (
                self.spans[_SPAN_SIZE * node + _SPAN_START]
                if node < lattice.root
                else self.source_length
            )
            while self.node_starts.size <= start:
                self.node_starts.append(node)
        self.estimate_span_scores(lattice)
        self.coverage_ids, self.gaps, self.ends, self.masks = (
            Table(),
            IntList(),
            IntList(),
            IntList(),
        )
        self.future_scores, self.next_nodes, self.score_changes = (
            FloatList(),
            IntList(),
            FloatList(),
        )
        self.intern_coverage(0, 0, 0)

    def estimate_span_scores(self, lattice: Forest) -> cython.int:
        """Fill `span_scores` with the best score of each source span of `lattice`."""
        row_size = self.source_length + 1
        span_scores = self.span_scores = FloatList(row_size * row_size, _IMPOSSIBLE)
        for start in range(self.source_length, -1, -1):
            span_scores.data[start * row_size + start] = 0
            end_node = self.node_starts.data[min(start + 1, self.source_length)]
            for node in range(self.node_starts.data[start], end_node):
                middle = self.spans[_SPAN_SIZE * node + _SPAN_END]
                for end in range(middle, row_size):
                    score = (
                        lattice.best_scores.data[node] + span_scores.data[middle * row_size + end]
                    )
                    span_scores.data[start * row_size + end] = max(
                        span_scores.data[start * row_size + end], score
                    )
        return 0

    def get_distance(self, first: cython.int, second: cython.int) -> cython.int:
        if self.has_distances:
            return self.distances[
                min(first, second) * (self.source_length + 1) + max(first, second)
            ]
        return abs(first - second)

    def get_mask(self, coverage: cython.int) -> cython.longlong:
        """Return the bit mask of `coverage`. Bit n is set if the word at `gap + n` is covered."""
        offset = _MASK_SIZE * coverage
        return table.pack_key(
            self.masks.data[offset + _MASK_HIGH], self.masks.data[offset + _MASK_LOW]
        )

    def find_next_nodes(self, coverage: cython.int) -> cython.int:
        """Fill `next_nodes` with the nodes that may follow `coverage`, and return their count.

        `score_changes` gets, for each, the change in the future score minus the cost of the jump.
        It excludes the node's own score.
        """
        gap, mask, last_end = (
            self.gaps.data[coverage],
            self.get_mask(coverage),
            self.ends.data[coverage],
        )
        self.next_nodes.size = self.score_changes.size = 0
        for start in range(gap, min(gap + self.window, self.source_length)):
            jump_distance = self.get_distance(last_end, start)
            if mask >> start - gap & 1 or jump_distance > self.distortion_limit:
                continue
            for node in range(self.node_starts.data[start], self.node_starts.data[start + 1]):
                end = self.spans[_SPAN_SIZE * node + _SPAN_END]
                if (start > gap and end - gap > self.window) or mask & _make_bit_range(
                    start - gap, end - gap
                ):
                    break
                if start > gap and self.get_distance(gap, end) > self.distortion_limit:
                    continue
                new_gap, new_mask = _cover_span(gap, mask, start, end)
                if (
                    future_score := self.compute_future_score(new_gap, new_mask, end)
                ) > _IMPOSSIBLE:
                    self.next_nodes.append(node)
                    jump_cost = self.jump_weight * jump_distance
                    self.score_changes.append(
                        future_score - self.future_scores.data[coverage] - jump_cost
                    )
        return self.next_nodes.size

    def extend_coverage(self, coverage: cython.int, node: cython.int) -> cython.int:
        """Return the ID of `coverage` extended by the span of `node`."""
        start, end = (
            self.spans[_SPAN_SIZE * node + _SPAN_START],
            self.spans[_SPAN_SIZE * node + _SPAN_END],
        )
        gap, mask = _cover_span(self.gaps.data[coverage], self.get_mask(coverage), start, end)
        return self.intern_coverage(gap, mask, end if gap < self.source_length else gap)

    def intern_coverage(
        self, gap: cython.int, mask: cython.longlong, end: cython.int
    ) -> cython.int:
        """Return the ID of the coverage with `gap` and `mask` whose last phrase ends at `end`."""
        coverage = self.coverage_ids.intern_key(
            table.extend_digest(table.extend_digest(table.extend_digest(mask, 0), gap), end)
        )
        if coverage == self.gaps.size:
            self.gaps.append(gap)
            self.ends.append(end)
            self.masks.append(mask >> 32)
            self.masks.append(cython.cast(cython.int, mask))
            self.future_scores.append(self.compute_future_score(gap, mask, end))
        return coverage

    def compute_future_score(
        self, gap: cython.int, mask: cython.longlong, end: cython.int
    ) -> cython.double:
        if gap == self.source_length:
            return 0
        row_size, score, jump_distance = self.source_length + 1, 0.0, self.get_distance(end, gap)
        start = gap
        while mask:
            run_start = start
            while not mask & 1:
                mask, run_start = mask >> 1, run_start + 1
            score += self.span_scores.data[start * row_size + run_start]
            start = run_start
            while mask & 1:
                mask, start = mask >> 1, start + 1
            run_length = self.get_distance(run_start, start)
            if run_length > self.distortion_limit and start < self.source_length:
                return _IMPOSSIBLE  # A shortcut led here, but no jump can cross the covered run.
            jump_distance += run_length
        return (
            score
            + self.span_scores.data[start * row_size + self.source_length]
            - self.jump_weight * jump_distance
        )


@cython.cfunc
@cython.exceptval(check=False)
def _make_bit_range(first: cython.int, end: cython.int) -> cython.longlong:
    """Return a mask with the bits from `first` up to, but excluding, `end`."""
    one: cython.longlong = 1
    return (one << min(end, _MASK_BITS)) - (one << first)


@cython.cfunc
@cython.exceptval(check=False)
def _cover_span(
    gap: cython.int, mask: cython.longlong, start: cython.int, end: cython.int
) -> tuple[cython.int, cython.longlong]:
    """Return the new `gap` and `mask` after covering the words from `start` to `end`."""
    if start > gap:
        return gap, mask | _make_bit_range(start - gap, end - gap)
    mask >>= min(end - gap, 63)
    while mask & 1:
        mask, end = mask >> 1, end + 1
    return end, mask
