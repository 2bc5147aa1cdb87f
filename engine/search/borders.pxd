cimport cython

from engine.core cimport table
from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.forest.forest cimport Forest
from engine.forest.outside cimport Outside
from engine.lm.scorer cimport Scorer
from engine.search cimport beam
from engine.search.combiner cimport Combiner


@cython.final
cdef class Borders:
    cdef Forest forest
    cdef Combiner first_pass
    cdef Scorer scorer
    cdef IntList list_heads, links
    cdef Table seen_neighbours, gains
    cdef int collect_neighbours(self, int edge, int piece, int side) except -1
    cdef int add_neighbour(self, int side, int neighbour) except -1
    cdef double estimate_gain(self, int node, int left, int right) except? -1
    cdef double estimate_side_gain(self, int side, int boundary) except? -1
    cdef double score_boundary(self, int state, int prefix) except? -1
