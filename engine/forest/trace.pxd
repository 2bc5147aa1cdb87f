cimport cython

from engine.core cimport views
from engine.forest cimport codes
from engine.forest.forest cimport Forest


@cython.final
cdef class Trace:
    cdef Forest forest
    cdef long long initial_lm_calls
    cdef object events, feature_labels, spool, window_events, full_window_count
    cdef views.Ints fields
    cdef views.Floats scores
    cdef int size, capacity, push_count
    cdef list later_passes
    cdef int record(
        self, int kind, int hypothesis, int cell, double score, int other=*, int edge=*, int rule=*
    ) except -1
    cdef int set_buffer(self, object events) except -1
    cdef int ensure_capacity(self) except -1
