"""Estimates a lexicalized reordering model from the orientations of phrase pairs' instances.

The model is Moses' `wbe-msd-bidirectional-fe`. In each direction,

    p(orientation | pair) = (count(orientation, pair) + 0.5) / (count(pair) + 3 x 0.5)

Its *table* is a grammar of the same phrase pairs whose features are the logs of these six values.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.ragged import Ragged
from engine.core.spill import Spill
from engine.core.views import Floats
from engine.extract.counting import assign_rule_ids
from engine.extract.orientations import DIRECTIONS, ORIENTATIONS
from engine.grammar.grammar import Grammar, RuleColumns

REORDERING_FEATURES = tuple(
    f"reordering_{index}" for index in range(len(DIRECTIONS) * len(ORIENTATIONS))
)
_SMOOTHING_COUNT = 0.5


def estimate_orientations(instances: Spill, part: range, rows: NDArray[Any]) -> list[Floats]:
    """Return a column for each of `REORDERING_FEATURES`.

    It has a value for the phrase pair of each instance at `rows` in partition `part`.
    """
    table = instances.read(part, ("source", "target", *DIRECTIONS))
    rule_ids, width = assign_rule_ids(table), len(ORIENTATIONS)
    columns: list[Floats] = []
    for direction in DIRECTIONS:
        counts = np.bincount(
            rule_ids * width + table[direction], minlength=(rule_ids.max() + 1) * width
        )
        smoothed = counts.reshape(-1, width)[rule_ids[rows]] + _SMOOTHING_COUNT
        columns += list(np.log(smoothed / smoothed.sum(axis=1, keepdims=True)).T)
    return columns


def build_reordering_table(grammar: Grammar, feature_ids: Ragged, values: Ragged) -> Grammar:
    """Return the phrase pairs of `grammar` with only these `REORDERING_FEATURES`."""
    starts = np.zeros(len(grammar) + 1, np.int32)
    counts, links, examples = (
        Ragged(starts, column.values[:0])
        for column in (grammar.columns.counts, grammar.columns.links, grammar.columns.examples)
    )
    columns = RuleColumns(grammar.columns.targets, feature_ids, values, counts, links, examples)
    return replace(grammar, feature_names=REORDERING_FEATURES, columns=columns)
