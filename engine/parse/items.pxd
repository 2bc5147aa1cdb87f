cimport cython

from engine.core.lists cimport IntList
from engine.forest cimport cycles
from engine.forest.cycles cimport Unfolding
from engine.forest.forest cimport Edges, Forest, ForestBuilder
from engine.forest.rules cimport ScoredRules


@cython.final
cdef class Items:
    cdef ForestBuilder builder
    cdef readonly IntList symbols
    cdef IntList boundary_starts, boundaries
    cdef int add_item(self, int symbol) except -1
    cpdef int add_span(self, int symbol, int start, int end) except -1
    cdef int add_edge(self, int item, int first_rule, int end_rule) except -1
    cdef int get_start(self, int item, int segment) noexcept
    cdef int get_end(self, int item, int segment) noexcept
    cpdef int find_item(self, int symbol, int length) noexcept
