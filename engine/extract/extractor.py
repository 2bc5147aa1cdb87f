"""The base of all extraction methods: it iterates over pairs, tests spans and writes instances.

A source span is *consistent* if it has a link, and no link from outside it ends between the first
and the last target word that it is aligned to. All of its own links end there, so comparing link
counts is sufficient.
"""

from __future__ import annotations

import cython

from engine.core import views
from engine.core.lists import IntList
from engine.extract.encoding import EncodedCorpus
from engine.extract.instances import Instances
from engine.grammar import packing

_UNLIMITED = 2**29


def resolve_limit(limit: int | None) -> int:
    """Return `limit` as a C integer, with None mapped to a value that is never reached."""
    return _UNLIMITED if limit is None else min(limit, _UNLIMITED)


class Extractor:
    """A subclass implements `extract_pair`, which writes the rule instances of the current pair."""

    def __init__(self, corpus: EncodedCorpus) -> None:
        self.corpus, self.instances = corpus, Instances()
        self.source_positions, self.target_positions = IntList(), IntList()
        self.source_link_offsets, self.target_link_offsets, self.target_word_indices = (
            IntList(),
            IntList(),
            IntList(),
        )

    def extract_instances(self, pair_indices: range) -> Instances:
        for pair_index in pair_indices:
            if self.load_pair(pair_index):
                self.extract_pair()
        return self.instances

    def get_omission_counts(self) -> dict[str, int]:
        """Return how often each limit has affected the output so far, keyed by a description."""
        return {}

    def extract_pair(self) -> cython.int:
        raise NotImplementedError

    def load_pair(self, pair_index: cython.int) -> cython.bint:
        """Make pair `pair_index` current. Return False if it is unusable or has no links."""
        corpus, self.pair_index = self.corpus, pair_index
        source, target, links = [
            slice(starts.item(pair_index), starts.item(pair_index + 1))
            for starts in (corpus.sources.starts, corpus.targets.starts, corpus.link_starts)
        ]
        self.source, self.target = corpus.sources.values[source], corpus.targets.values[target]
        self.source_weights = corpus.source_weights[source]
        self.target_weights = corpus.target_weights[target]
        self.link_targets = corpus.link_targets[links]
        _compute_offsets(corpus.link_sources[links], len(self.source), self.source_link_offsets)
        _compute_offsets(self.link_targets, len(self.target), self.target_link_offsets)
        self.target_word_indices.size = 0
        self.target_word_indices.reserve(len(self.target))
        return len(self.link_targets) > 0

    def count_source_links(self, start: cython.int, end: cython.int) -> cython.int:
        return self.source_link_offsets.data[end] - self.source_link_offsets.data[start]

    def count_target_links(self, start: cython.int, end: cython.int) -> cython.int:
        return self.target_link_offsets.data[end] - self.target_link_offsets.data[start]

    def project_span(self, start: cython.int, end: cython.int) -> cython.bint:
        """Return whether the source span [`start`, `end`) is consistent.

        Also set `projection_start` and `projection_end` to the target span that its links cover.
        """
        self.projection_start, self.projection_end = len(self.target), 0
        for link in range(self.source_link_offsets.data[start], self.source_link_offsets.data[end]):
            self.projection_start = min(self.projection_start, self.link_targets[link])
            self.projection_end = max(self.projection_end, self.link_targets[link] + 1)
        return self.projection_end > 0 and self.count_source_links(
            start, end
        ) == self.count_target_links(self.projection_start, self.projection_end)

    def write_source_word(self, position: cython.int) -> cython.int:
        self.source_positions.append(position)
        return self.instances.sources.append(
            self.source[position] << packing.KIND_BITS | packing.WORD
        )

    def write_target_word(self, position: cython.int) -> cython.int:
        self.target_word_indices.data[position] = self.target_positions.append(position)
        return self.instances.targets.append(
            self.target[position] << packing.KIND_BITS | packing.WORD
        )

    def write_reference(self, child: cython.int) -> cython.int:
        """Append a reference to the source variable with index `child` to the target side."""
        return self.instances.targets.append(
            child << packing.SEGMENT_BITS << packing.KIND_BITS | packing.REFERENCE
        )

    def finish_instance(self, top: cython.int) -> cython.int:
        """Complete the instance whose sides have been written. `top` is its root node, or -1."""
        instances, source_weight, target_weight = self.instances, 0.0, 0.0
        for word_index in range(self.source_positions.size):
            position = self.source_positions.data[word_index]
            source_weight += self.source_weights[position]
            for link in range(
                self.source_link_offsets.data[position], self.source_link_offsets.data[position + 1]
            ):
                target_index = self.target_word_indices.data[self.link_targets[link]]
                instances.links.append(word_index << packing.LINK_BITS | target_index)
        for word_index in range(self.target_positions.size):
            target_weight += self.target_weights[self.target_positions.data[word_index]]
        instances.extents.append(top)
        _flush_extent(self.source_positions, instances.extents)
        _flush_extent(self.target_positions, instances.extents)
        return instances.finish_instance(self.pair_index, source_weight, target_weight)


@cython.cfunc
def _flush_extent(positions: IntList, extents: IntList) -> None:
    """Append the start and end of `positions` to `extents`, and clear `positions`."""
    extents.append(positions.data[0] if positions.size else 0)
    extents.append(positions.data[positions.size - 1] + 1 if positions.size else 0)
    positions.size = 0


@cython.cfunc
def _compute_offsets(positions: views.ReadInts, size: cython.int, offsets: IntList) -> cython.int:
    """Set `offsets[i]` to the number of `positions` below i, for each i from 0 to `size`."""
    offsets.size = 0
    for _ in range(size + 1):
        offsets.append(0)
    for index in range(len(positions)):
        offsets.data[positions[index] + 1] += 1
    for position in range(size):
        offsets.data[position + 1] += offsets.data[position]
    return 0
