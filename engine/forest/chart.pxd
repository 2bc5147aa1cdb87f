cimport cython

from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest cimport codes
from engine.forest.forest cimport Forest, ForestBuilder
from engine.forest.trace cimport Trace


@cython.final
cdef class Chart:
    cdef Forest source
    cdef Trace trace
    cdef bint keeps_all_edges
    cdef int offer_count
    cdef ForestBuilder builder
    cdef Table signatures
    cdef Heap heap
    cdef FloatList scores
    cdef IntList hypotheses, previous_items, latest_items, ranked_items, ranked_starts, ranked_counts
    cdef int add_antecedent(self, int item) except -1
    cdef int offer(
        self, int cell, long long signature, int edge, int rule, double correction, int hypothesis
    ) except -2
    cdef int close_cell(self, int cell, int width, double margin) except -1
    cdef int release_item(self, int cell, int item) except -1
    cdef bint is_released(self, int item) noexcept
    cdef int record_untried(self, int cell, int item, int edge, int rule, double base_score) except -1
    cdef int get_item_count(self, int cell) noexcept
    cdef int get_item(self, int cell, int rank) noexcept
    cdef double get_score(self, int cell, int rank) noexcept
    cdef Forest build_forest(self, long long hyperedge_count)
