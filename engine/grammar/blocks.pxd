cimport cython

from engine.core cimport views
from engine.core.lists cimport IntList


@cython.final
cdef class ExtremeRuns:
    cdef IntList extremes, first_candidates, run_by_first_candidate
    cdef void clear(self) noexcept
    cdef int add(self, int extreme, int first_candidate) except -1
    cdef int pop(self) noexcept
    cdef void replace_first_candidate(self, int removed, int successor) noexcept


@cython.final
cdef class Factorizer:
    cdef IntList order, starts, members, stack, predecessors, successors, excess_drops, stack_indices
    cdef ExtremeRuns maxima, minima
    cdef int last_candidate, excess
    cdef int load(self, views.ReadInts values, int start, int end) except -1
    cdef int factorize(self) except -1
    cdef int shift(self, int position) except -1
    cdef int update_extreme(self, ExtremeRuns runs, int extreme, int position) noexcept
    cdef void remove_candidate(self, int candidate) noexcept
    cdef int reduce(self, int stack_index) except -1
