"""Histogram and threshold pruning: the minimum score for a hypothesis to stay in a cell."""

from __future__ import annotations

import math
from collections.abc import Iterable

import cython

from engine.core.heap import Heap
from engine.core.lists import FloatList
from engine.features.interface import Feature
from engine.forest import codes
from engine.forest.forest import Forest

BOTTOM_UP_MARGIN, LEFT_TO_RIGHT_MARGIN = 3.7, 4.5
"""The minimum margins, in log10 probability."""
_REFERENCE_WIDTH = 150


def compute_bottom_up_margin(
    forest: Forest, width: cython.int, threshold: cython.double
) -> cython.double:
    return compute_forest_margin(forest, width, BOTTOM_UP_MARGIN, threshold)


def compute_left_to_right_margin(
    forest: Forest, width: cython.int, threshold: cython.double
) -> cython.double:
    return compute_forest_margin(forest, width, LEFT_TO_RIGHT_MARGIN, threshold)


def compute_margin(
    width: cython.int, lm_weight: cython.double, min_margin: cython.double
) -> cython.double:
    """Return how far below the best score of its cell a hypothesis may lie.

    Only the language model can still change the order, so the margin is in its log10 units, scaled
    by `lm_weight`: `min_margin`, or more for a large `width`.
    """
    if width == 0 or lm_weight == 0:
        return math.inf
    return abs(lm_weight) * (min_margin + 2 * math.log10(max(width / _REFERENCE_WIDTH, 1)))


def compute_forest_margin(
    forest: Forest, width: cython.int, min_margin: cython.double, threshold: cython.double
) -> cython.double:
    """Return the margin for a search of `forest`: `threshold` or, if that is 0, `compute_margin`.

    The default is infinite if `forest` has at most `width` rules and so is cheap to search anyway.
    """
    if threshold:
        return threshold
    if count_matched_rules(forest) <= width:
        return math.inf
    features = forest.rules.features
    functions = () if features is None else features.stateful_features
    return compute_margin(width, get_margin_unit(forest.rules.lm_unit, functions), min_margin)


def get_margin_unit(lm_unit: float, features: Iterable[Feature]) -> float:
    """Return `lm_unit`, or 0 for no margin if one of `features` has unbounded scores."""
    return 0 if any(feature.is_python_stateful for feature in features) else lm_unit


def get_lm_unit(forest: Forest) -> cython.double:
    """Return the model score of one log10 unit of the language models of `forest`."""
    return forest.rules.lm_unit


def count_matched_rules(forest: Forest) -> cython.longlong:
    rule_count: cython.longlong = 0
    for edge in range(forest.heads.size):
        rule_count += forest.edges.end_rules.data[edge] - forest.edges.first_rules.data[edge]
    return rule_count


class Beam:
    """Pruning thresholds for cells that fill concurrently. A `width` of 0 is unlimited.

    A hypothesis below `thresholds[cell]` is pruned on arrival. An item's score can only rise, so a
    threshold only rises too.
    """

    def __init__(self, cell_count: cython.int, width: cython.int, margin: cython.double) -> None:
        self.width, self.margin = width, margin
        self.thresholds, self.best_scores = (
            FloatList(cell_count, -math.inf),
            FloatList(cell_count, -math.inf),
        )
        self.heaps: list[Heap | None] = [None] * cell_count

    def update_threshold(
        self, cell: cython.int, score: cython.double, is_new: cython.bint
    ) -> cython.int:
        """Update the threshold of `cell` for an item with `score`, which `is_new` or improved."""
        self.best_scores.data[cell] = max(self.best_scores.data[cell], score)
        threshold = score - self.margin
        if is_new and self.width:
            min_heap: Heap | None = self.heaps[cell]
            if min_heap is None:
                min_heap = self.heaps[cell] = Heap()
            if min_heap.size < self.width:
                min_heap.push(-score, 0)
            else:
                min_heap.replace(-score, 0)
            if min_heap.size == self.width:
                threshold = max(threshold, -min_heap.scores[0])
        self.thresholds.data[cell] = max(self.thresholds.data[cell], threshold)
        return 0

    def get_prune_reason(self, cell: cython.int, score: cython.double) -> cython.int:
        """Return the trace code for why `score` is below the threshold of `cell`."""
        return (
            codes.BELOW_THRESHOLD
            if score < self.best_scores.data[cell] - self.margin
            else codes.BEAM_FULL
        )
