"""The expansion loop of the searches whose translation grows from left to right.

Items are binned by how much of the source they cover, and every extension leads to a later bin.
Each bin in turn is filled from the grids that lead to it, pruned, and expanded. A plain search has
no grids: its expansion offers items to the later bins directly.
"""

from __future__ import annotations

import cython

from engine.core.lists import IntList
from engine.forest import codes
from engine.forest.chart import Chart
from engine.forest.forest import Forest
from engine.forest.input_features import create_input_features
from engine.forest.trace import Trace
from engine.search import beam
from engine.search.beam import Beam
from engine.search.grids import Grids


class LeftToRightSearch:
    """A subclass sets `grids` and implements `add_initial_item`, `fill_bin` and `expand_bin`.

    Those are called once per bin. The loops over candidates belong to the final subclass, where
    the C compiler can inline their calls.
    """

    def __init__(
        self,
        forest: Forest,
        bin_count: cython.int,
        beam_width: cython.int,
        lm_gain_bound: float,
        nbest_size: int,
        trace: Trace | None,
        threshold: cython.double,
    ) -> None:
        """Create `bin_count` empty bins. `lm_gain_bound` is a log10 probability."""
        self.forest, self.rules, self.scorer = forest, forest.rules, forest.rules.scorer
        self.trace, self.hypothesis, self.skips_empty_bins = trace, -1, False
        self.chart = Chart(forest, bin_count, nbest_size, trace)
        self.beam = Beam(
            bin_count, beam_width, beam.compute_left_to_right_margin(forest, beam_width, threshold)
        )
        self.lm_gain_bound = lm_gain_bound * beam.get_lm_unit(forest)
        self.grids: Grids
        # `feature_states` has the joint state of each item, if there are `features`.
        self.features, self.feature_states = create_input_features(forest, trace), IntList()

    def run(self, pop_limit: cython.int) -> Forest:
        """Fill the bins in order and return the forest. A negative `pop_limit` disables cubes."""
        chart, grids, last_cell = self.chart, self.grids, self.beam.thresholds.size - 1
        uses_cubes: cython.bint = pop_limit >= 0
        self.add_initial_item()
        for cell in range(last_cell + 1):
            if (
                self.skips_empty_bins
                and chart.latest_items.data[cell] < 0
                and grids.list_heads.data[cell] < 0
            ):
                continue
            if self.trace is not None:
                self.trace.record(codes.OPEN, -1, cell, 0)
            self.fill_bin(cell, grids.select_rows(cell, pop_limit), uses_cubes)
            chart.close_cell(cell, self.beam.width, self.beam.margin)
            if cell < last_cell:
                self.expand_bin(cell, uses_cubes)
        result = chart.build_forest(self.hypothesis + 1)
        result.is_chain = True
        return result

    def score_features(
        self, item: cython.int, edge: cython.int, rule: cython.int, is_final: cython.bint
    ) -> tuple[cython.double, cython.int]:
        """Return the score of `features` for `rule` after `item`, and their next joint state."""
        assert self.features is not None
        state = self.feature_states.data[item] if item >= 0 else 0
        return self.features.score_extension(edge, rule, state, is_final)

    def add_initial_item(self) -> cython.int:
        """Offer the item that covers nothing to bin 0."""
        raise NotImplementedError

    def fill_bin(
        self, cell: cython.int, row_count: cython.int, uses_cubes: cython.bint
    ) -> cython.int:
        """Offer to `cell` the extensions in the first `row_count` rows of `grids`."""
        raise NotImplementedError

    def expand_bin(self, cell: cython.int, uses_cubes: cython.bint) -> cython.int:
        """Extend the items of the closed bin `cell`, by adding grids if `uses_cubes`."""
        raise NotImplementedError
