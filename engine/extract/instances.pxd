cimport cython

from engine.core cimport table
from engine.core.lists cimport FloatList, IntList


@cython.final
cdef class Instances:
    cdef readonly IntList source_starts, sources, target_starts, targets, link_starts, links
    cdef readonly IntList pair_indices, group_sizes, extents
    cdef readonly FloatList source_weights, target_weights
    cdef int finish_instance(
        self, int pair_index, double source_weight, double target_weight
    ) except -1
    cdef void share_count(self, int first_instance) noexcept
    cdef void drop_last(self) noexcept
    cdef long long compute_digest(self, int instance) noexcept
