cimport cython

from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList
from engine.forest cimport codes
from engine.forest.forest cimport Forest


@cython.final
cdef class Beam:
    cdef int width
    cdef double margin
    cdef FloatList thresholds, best_scores
    cdef list heaps
    cdef int update_threshold(self, int cell, double score, bint is_new) except -1
    cdef int get_prune_reason(self, int cell, double score) except -1


cpdef double compute_margin(int width, double lm_weight, double min_margin) except -1
cpdef double compute_forest_margin(Forest forest, int width, double min_margin, double threshold) except -1
cpdef long long count_matched_rules(Forest forest) noexcept
cpdef double get_lm_unit(Forest forest) except -1
cpdef double compute_bottom_up_margin(Forest forest, int width, double threshold) except -1
cpdef double compute_left_to_right_margin(Forest forest, int width, double threshold) except -1
