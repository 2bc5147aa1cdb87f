"""The beam width and the pruning margin of each node in a bottom-up search.

A node that only low-scoring derivations use gets a smaller width and margin. A node that starts the
translation, whose items are compared in their true left context, gets larger ones.
"""

from __future__ import annotations

import math

import cython

from engine.core.lists import FloatList
from engine.forest.outside import Outside
from engine.search import beam
from engine.search.combiner import Combiner

SMALL_FOREST_RULE_COUNT = 200
"""In a forest with at most this many rules, as in a toy example, every node gets the full width."""
INITIAL_WIDTH_FACTOR, INITIAL_MARGIN_FACTOR = 2, 1.3
"""The factors for the width and the margin of a node that starts the translation."""
WORD_RUN_BONUS = 0.5
"""The estimated gain of a run of words from its context, in log10 probability."""


class NodeBeamLimits:
    """A node's width halves `halving_count` times as its max-marginal gap grows to the margin."""

    def __init__(
        self,
        combiner: Combiner,
        width: cython.int,
        halving_count: cython.double,
        threshold: cython.double,
    ) -> None:
        forest, self.is_initial, self.width = combiner.forest, combiner.is_initial, width
        self.margin = beam.compute_bottom_up_margin(forest, width, threshold)
        self.is_adaptive = (
            width > 0
            and math.isfinite(self.margin)
            and beam.count_matched_rules(forest) > SMALL_FOREST_RULE_COUNT
        )
        self.halving_gap, self.max_marginal_gaps = (
            self.margin / halving_count,
            FloatList(forest.root + 1),
        )
        self.initial_width_factor, self.initial_margin_factor = (
            INITIAL_WIDTH_FACTOR,
            INITIAL_MARGIN_FACTOR,
        )
        if math.isfinite(self.margin):
            self.max_marginal_gaps = Outside(
                forest, WORD_RUN_BONUS * forest.rules.lm_unit
            ).max_marginal_gaps

    def list_margins(self) -> list[float]:
        """Return the margin of each node."""
        return [self.get_limits(node)[1] for node in range(self.max_marginal_gaps.size)]

    def get_limits(self, node: cython.int) -> tuple[cython.int, cython.double]:
        """Return the beam width of `node`, which is 0 for no limit, and its margin."""
        width: cython.double = self.width
        margin, max_marginal_gap = self.margin, self.max_marginal_gaps.data[node]
        if self.is_adaptive and self.is_initial.data[node]:
            width, margin = width * self.initial_width_factor, margin * self.initial_margin_factor
        if self.is_adaptive:
            width = min(max(width * 0.5 ** (max_marginal_gap / self.halving_gap) + 0.5, 1), 1e9)
        return cython.cast(cython.int, width), max(margin - max_marginal_gap / 2, 0)
