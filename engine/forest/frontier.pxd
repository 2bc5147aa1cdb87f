cimport cython

from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.forest.forest cimport Forest


@cython.final
cdef class Frontier:
    cdef Forest forest
    cdef IntList records
    cdef Table seen
    cdef void clear(self) noexcept
    cdef int create_corner(self, int edge) except -1
    cdef int create_neighbour(self, int candidate, int axis) except -2
    cdef int copy(self, int candidate) except -1
    cdef int mark_seen(self, int candidate) except -2
    cdef int get_edge(self, int candidate) noexcept
    cdef int get_rule(self, int candidate) noexcept
    cdef int get_rank(self, int candidate, int child) noexcept
    cdef void set_rank(self, int candidate, int child, int rank) noexcept
    cdef void set_rule(self, int candidate, int rule) noexcept
