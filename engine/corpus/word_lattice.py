"""A word lattice: alternative sentences as the paths of an acyclic graph (Dyer et al. 2008)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from engine.core.errors import EspalierError

EPSILON = "*EPS*"
"""The label of an arc that has no word."""


class Arc(NamedTuple):
    """An arc from node `start` to the later node `end`, with its numbers as they were written."""

    start: int
    end: int
    word: str
    values: tuple[float, ...] = ()
    features: tuple[tuple[str, float], ...] = ()
    """The values that have names."""


@dataclass(frozen=True)
class WordLattice:
    """Nodes are numbered in topological order, and a path leads from node 0 to `final_node`.

    >>> arcs = Arc(0, 1, "ice", (0.3,)), Arc(0, 2, "icecream", (0.7,)), Arc(1, 2, "cream", (1.0,))
    >>> lattice = WordLattice(arcs)
    >>> lattice.final_node, lattice.count_paths(), lattice.words
    (2, 2, ('icecream',))
    """

    arcs: tuple[Arc, ...]
    """The arcs, sorted by their start node."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "arcs", tuple(sorted(self.arcs, key=lambda arc: arc.start)))
        for arc in self.arcs:
            if not 0 <= arc.start < arc.end:
                raise EspalierError(
                    f"an arc must lead to a later node, got {arc.word!r} from node {arc.start} to "
                    f"node {arc.end}"
                )
        if not self.arcs or not self.count_paths():
            raise EspalierError("no path leads from the lattice's first node to its last")

    @cached_property
    def final_node(self) -> int:
        return max(arc.end for arc in self.arcs)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words of one path, for display: the path with the best first values."""
        values = [arc.values[0] if arc.values else None for arc in self.arcs]
        are_probabilities = all(value is None or 0 < value <= 1 for value in values)
        convert: Callable[[float], float] = math.log if are_probabilities else float
        return self.get_words(self.find_best_path([convert(v) if v else 0.0 for v in values]))

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.get_words(range(len(self.arcs)))))

    def get_words(self, path: Sequence[int]) -> tuple[str, ...]:
        """Return the words of the arcs whose indices are `path`."""
        return tuple(word for index in path if (word := self.arcs[index].word) != EPSILON)

    def count_paths(self) -> int:
        counts = {0: 1}
        for arc in self.arcs:
            counts[arc.end] = counts.get(arc.end, 0) + counts.get(arc.start, 0)
        return counts[self.final_node]

    def find_best_path(self, scores: Sequence[float]) -> tuple[int, ...]:
        """Return the arc indices of the path with the highest sum of `scores`, one for each arc.

        Only paths that have a word count, and the result is empty if there is none.
        """
        # The best score and path to each node, with and without a word.
        best: dict[tuple[int, bool], tuple[float, tuple[int, ...]]] = {(0, False): (0.0, ())}
        for index, arc in enumerate(self.arcs):
            for has_word in (False, True):
                if prefix := best.get((arc.start, has_word)):
                    key = arc.end, has_word or arc.word != EPSILON
                    score = prefix[0] + scores[index]
                    if key not in best or score > best[key][0]:
                        best[key] = score, (*prefix[1], index)
        return best.get((self.final_node, True), (0.0, ()))[1]

    def map_words(self, convert: Callable[[str], str]) -> WordLattice:
        """Return this lattice with `convert` applied to each word."""
        return WordLattice(
            tuple(
                arc if arc.word == EPSILON else arc._replace(word=convert(arc.word))
                for arc in self.arcs
            )
        )
