cimport cython

from engine.core cimport table, views
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest.forest cimport Forest


@cython.final
cdef class Coverages:
    cdef int source_length, distortion_limit, window
    cdef bint has_distances
    cdef double jump_weight
    cdef views.ReadInts spans, distances
    cdef Table coverage_ids
    cdef IntList node_starts, gaps, ends, masks, next_nodes
    cdef FloatList span_scores, future_scores, score_changes
    cdef int estimate_span_scores(self, Forest lattice) except -1
    cdef int get_distance(self, int first, int second) noexcept
    cdef long long get_mask(self, int coverage) noexcept
    cdef int find_next_nodes(self, int coverage) except -1
    cdef int extend_coverage(self, int coverage, int node) except -1
    cdef int intern_coverage(self, int gap, long long mask, int end) except -1
    cdef double compute_future_score(self, int gap, long long mask, int end) noexcept
