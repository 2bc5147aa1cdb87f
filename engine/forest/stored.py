"""Forests whose edges have no rules, only weights that are being learned.

Such a forest is rebuilt for each set of weights. Its builder defines what an edge's origin means.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core import views
from engine.core.lists import IntList
from engine.core.ragged import Ragged, compute_row_starts
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.rules import ScoredRules
from engine.grammar.dialects import parse_grammar
from engine.lm.scorer import Scorer


@cache
def get_empty_rules() -> ScoredRules:
    """Return the rules of an empty grammar. Rule 0 has the score 0, and serves as a placeholder."""
    return ScoredRules(parse_grammar(""), {}, Scorer(None))


class Shape(NamedTuple):
    """A forest's edges, in the forest's order, each with the key of its weight."""

    heads: views.Ints
    arities: views.Ints
    tails: views.Ints
    keys: views.Longs

    @staticmethod
    def from_forest(forest: Forest, keys: NDArray[np.longlong]) -> Shape:
        edges = forest.edges
        arities = np.diff(edges.tail_starts.array())
        return Shape(forest.heads.array().copy(), arities, edges.tails.array().copy(), keys)


_EMPTY_INTS = np.zeros(0, np.int32)
NO_SHAPE = Shape(_EMPTY_INTS, _EMPTY_INTS, _EMPTY_INTS, np.zeros(0, np.longlong))


class StoredForests:
    """At most one forest for each sentence pair. An edge's origin is its key's index in `keys`."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        heads, arities, tails, keys = map(np.concatenate, zip(*shapes, strict=True))
        self.keys, key_indices = np.unique(keys, return_inverse=True)
        starts = compute_row_starts(np.array([len(shape.heads) for shape in shapes]))
        self.parameters = Ragged(starts, key_indices.astype(np.int32))
        self._heads, self._tails = heads, Ragged(compute_row_starts(arities), tails)

    def __len__(self) -> int:
        return len(self.parameters)

    def build_forest(self, index: int, weights: views.ReadFloats) -> Forest | None:
        """Return the forest of the pair at `index` under `weights`, or None if it has no edges."""
        start: cython.int = self.parameters.starts[index]
        end: cython.int = self.parameters.starts[index + 1]
        if start == end:
            return None
        heads: views.ReadInts = self._heads
        starts: views.ReadInts = self._tails.starts
        tails: views.ReadInts = self._tails.values
        parameters: views.ReadInts = self.parameters.values
        builder = ForestBuilder(get_empty_rules())
        for edge in range(start, end):
            for offset in range(starts[edge], starts[edge + 1]):
                builder.add_tail(tails[offset])
            builder.add_edge(heads[edge], 0, 1, weights[parameters[edge]], parameters[edge])
        return builder.build(heads[end - 1])


def find_best_edges(forest: Forest) -> list[int]:
    """Return the edges of the best derivation of `forest`, in preorder."""
    edges, stack = [], IntList(1, forest.root)
    while stack.size:
        stack.size -= 1
        edges.append(edge := forest.best_edges.data[stack.data[stack.size]])
        for child in range(forest.get_arity(edge) - 1, -1, -1):
            stack.append(forest.get_tail(edge, child))
    return edges
