cimport cython

from engine.forest cimport codes
from engine.forest.forest cimport Forest
from engine.forest.trace cimport Trace
from engine.search.combiner cimport Combiner


@cython.final
cdef class BottomUpChart:
    cdef Combiner combiner
    cdef Forest forest
    cdef int open_node
    cdef bint is_built
    cdef dict pending_hypotheses
