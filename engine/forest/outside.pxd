cimport cython

from engine.core.lists cimport FloatList
from engine.forest.forest cimport Forest


@cython.final
cdef class Outside:
    cdef Forest forest
    cdef FloatList insides, edge_insides, max_marginal_gaps
    cdef double get_edge_gap(self, int edge) noexcept
    cpdef double get_score(self, int node) noexcept
