cimport cython

from engine.core.lists cimport FloatList, IntList
from engine.forest.outside cimport Outside
from engine.search cimport beam
from engine.search.combiner cimport Combiner


@cython.final
cdef class NodeBeamLimits:
    cdef int width
    cdef bint is_adaptive
    cdef double margin, halving_gap, initial_width_factor, initial_margin_factor
    cdef IntList is_initial
    cdef FloatList max_marginal_gaps
    cdef (int, double) get_limits(self, int node) noexcept
