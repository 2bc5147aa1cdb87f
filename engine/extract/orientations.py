"""The word-based orientations of a phrase pair (Koehn et al. 2005), as Moses' `wbe-msd` has them.

They depend on the four cells of the alignment that touch the phrase pair's corners:

                           source before   phrase   source after
    target word before       monotone                   swap          backward
    phrase
    target word after          swap                   monotone        forward

If exactly one cell of a row is a link, it gives the orientation, which otherwise is discontinuous.
The two sentences' starts count as linked, and so do their ends.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np

from engine.core import views
from engine.extract.encoding import EncodedCorpus
from engine.extract.instances import EXTENT_SIZE, SOURCE_START, Instances

ORIENTATIONS = ("monotone", "swap", "discontinuous")
DIRECTIONS = ("backward", "forward")

_MONOTONE = cython.declare(cython.const[cython.int], 0)
_SWAP = cython.declare(cython.const[cython.int], 1)
_DISCONTINUOUS = cython.declare(cython.const[cython.int], 2)


def classify_orientations(corpus: EncodedCorpus, instances: Instances) -> dict[str, Any]:
    """Return, for each of `DIRECTIONS`, each of `instances`' index in `ORIENTATIONS`.

    `instances` must be phrase pairs of `corpus`.
    """
    alignment = _Alignment(corpus)
    columns = {direction: np.empty(len(instances), np.int32) for direction in DIRECTIONS}
    backward: views.Ints = columns["backward"]
    forward: views.Ints = columns["forward"]
    extent_size: cython.int = EXTENT_SIZE
    offset: cython.int = SOURCE_START
    extents = instances.extents
    for instance in range(instances.pair_indices.size):
        alignment.pair_index = instances.pair_indices.data[instance]
        source_before, source_after = extents.data[offset] - 1, extents.data[offset + 1]
        target_before, target_after = extents.data[offset + 2] - 1, extents.data[offset + 3]
        backward[instance] = alignment.get_orientation(source_before, source_after, target_before)
        forward[instance] = alignment.get_orientation(source_after, source_before, target_after)
        offset += extent_size
    return columns


@cython.final
@cython.cclass
class _Alignment:
    """The alignment of the pair of `corpus` that has the index `pair_index`."""

    pair_index: cython.int
    source_starts: views.ReadInts
    target_starts: views.ReadInts
    link_starts: views.ReadInts
    link_sources: views.ReadInts
    link_targets: views.ReadInts

    def __init__(self, corpus: EncodedCorpus) -> None:
        self.source_starts, self.target_starts = corpus.sources.starts, corpus.targets.starts
        self.link_starts = corpus.link_starts
        self.link_sources, self.link_targets = corpus.link_sources, corpus.link_targets

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_orientation(
        self, monotone_source: cython.int, swap_source: cython.int, target: cython.int
    ) -> cython.int:
        is_monotone = self.has_link(monotone_source, target)
        if is_monotone == self.has_link(swap_source, target):
            return _DISCONTINUOUS
        return _MONOTONE if is_monotone else _SWAP

    @cython.cfunc
    @cython.exceptval(check=False)
    def has_link(self, source: cython.int, target: cython.int) -> cython.bint:
        """Return whether two positions are linked. Either may be one step outside its sentence."""
        pair_index = self.pair_index
        if target == -1:
            return source == -1
        if target == self.target_starts[pair_index + 1] - self.target_starts[pair_index]:
            return source == self.source_starts[pair_index + 1] - self.source_starts[pair_index]
        for link in range(self.link_starts[pair_index], self.link_starts[pair_index + 1]):
            if self.link_sources[link] == source and self.link_targets[link] == target:
                return True
        return False
