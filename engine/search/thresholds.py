"""The pruning threshold of a decoder, for display: its default, and its value in each cell.

A threshold is a distance in model score below the best hypothesis of a cell. The kernels call it
the *margin*.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine.forest.forest import Forest
from engine.search import beam
from engine.search.beam_limits import NodeBeamLimits
from engine.search.combiner import Combiner
from engine.search.incremental import compute_bin_width
from engine.search.phrase import compute_stack_width


class ThresholdPolicy(NamedTuple):
    min_margin: float
    """The default at small beams, in log10 probability."""
    varies_by_node: bool = False
    """Whether the first pass takes each node's threshold from `NodeBeamLimits`."""
    compute_width: Callable[[int], int] = int
    """Maps the decoder's beam to the number of items that a cell keeps."""

    def compute_default(self, beam_width: int, lm_weight: float) -> float:
        """Return the default threshold for an input that matches more rules than `beam_width`."""
        return beam.compute_margin(self.compute_width(beam_width), lm_weight, self.min_margin)

    def list_cell_thresholds(
        self, pass_forests: Sequence[Forest], beam_width: int, threshold: float | None
    ) -> list[float]:
        """Return `Recording.thresholds` for a search of `pass_forests`."""
        width, forest = self.compute_width(beam_width), pass_forests[0]
        margins = [
            beam.compute_forest_margin(pass_forest, width, self.min_margin, threshold or 0)
            for pass_forest in pass_forests[:2]
        ]
        if not self.varies_by_node:
            return margins
        limits = NodeBeamLimits(Combiner(forest, 1, None, False), width, 1, threshold or 0)
        # A third pass only selects among the items of the second.
        return [*limits.list_margins(), *margins[1:] * (forest.root + 1), math.inf]


BOTTOM_UP = ThresholdPolicy(beam.BOTTOM_UP_MARGIN)
BY_NODE = BOTTOM_UP._replace(varies_by_node=True)
LEFT_TO_RIGHT = ThresholdPolicy(beam.LEFT_TO_RIGHT_MARGIN)
BIN_CUBES = LEFT_TO_RIGHT._replace(compute_width=compute_bin_width)
STACK_CUBES = LEFT_TO_RIGHT._replace(compute_width=compute_stack_width)
