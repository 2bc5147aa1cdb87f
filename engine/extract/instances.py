"""A batch of rule instances (occurrences), which an extractor writes and `counting` reads."""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.core.ragged import Ragged

# The record of an extent in `Instances.extents`.
TOP, SOURCE_START, SOURCE_END, TARGET_START, TARGET_END, EXTENT_SIZE = range(6)
_TOP = cython.declare(cython.int, TOP)
_EXTENT_SIZE = cython.declare(cython.int, EXTENT_SIZE)


class Instances:
    """Parallel arrays with one entry per rule instance.

    `pair_indices` holds the instance's sentence pair, and `group_sizes` the number of instances
    that share its count of 1. Its *extent* is five integers in `extents`: the root tree node or -1,
    then the start and end positions of the rule's words on the source and on the target.
    """

    def __init__(self) -> None:
        self.source_starts, self.sources = IntList(1), IntList()
        self.target_starts, self.targets = IntList(1), IntList()
        self.link_starts, self.links = IntList(1), IntList()
        self.pair_indices, self.group_sizes, self.extents = IntList(), IntList(), IntList()
        self.source_weights, self.target_weights = FloatList(), FloatList()

    def __len__(self) -> int:
        return self.pair_indices.size

    def finish_instance(
        self, pair_index: cython.int, source_weight: cython.double, target_weight: cython.double
    ) -> cython.int:
        """Complete the instance whose tokens, links and extent have just been appended."""
        self.source_starts.append(self.sources.size)
        self.target_starts.append(self.targets.size)
        self.link_starts.append(self.links.size)
        self.source_weights.append(source_weight)
        self.target_weights.append(target_weight)
        self.group_sizes.append(1)
        return self.pair_indices.append(pair_index)

    def share_count(self, first_instance: cython.int) -> None:
        """Divide a count of 1 equally among the instances from `first_instance` on."""
        for instance in range(first_instance, self.pair_indices.size):
            self.group_sizes.data[instance] = self.pair_indices.size - first_instance

    def drop_last(self) -> None:
        new_size = self.pair_indices.size = self.group_sizes.size = self.pair_indices.size - 1
        self.source_weights.size = self.target_weights.size = new_size
        self.source_starts.size = self.target_starts.size = self.link_starts.size = new_size + 1
        self.sources.size = self.source_starts.data[new_size]
        self.targets.size = self.target_starts.data[new_size]
        self.links.size = self.link_starts.data[new_size]
        self.extents.size = _EXTENT_SIZE * new_size

    def compute_digest(self, instance: cython.int) -> cython.longlong:
        """Return a digest of the two sides and the root node of `instance`."""
        digest = table.extend_digest(0, self.extents.data[_EXTENT_SIZE * instance + _TOP])
        for offset in range(
            self.source_starts.data[instance], self.source_starts.data[instance + 1]
        ):
            digest = table.extend_digest(digest, self.sources.data[offset])
        for offset in range(
            self.target_starts.data[instance], self.target_starts.data[instance + 1]
        ):
            digest = table.extend_digest(digest, self.targets.data[offset])
        return digest

    def get_rows(self) -> tuple[Ragged, Ragged, Ragged]:
        """Return the source sides, the target sides and the links, with one row per instance."""
        return (
            Ragged(self.source_starts.array(), self.sources.array()),
            Ragged(self.target_starts.array(), self.targets.array()),
            Ragged(self.link_starts.array(), self.links.array()),
        )
