cimport cython

from engine.core cimport views


@cython.final
cdef class Heap:
    cdef views.Floats scores
    cdef views.Ints values
    cdef readonly int size
    cpdef int push(self, double score, int value) except -1
    cpdef int pop(self) noexcept
    cdef void replace(self, double score, int value) noexcept
    cdef int grow(self) except -1
    cdef bint precedes(self, int slot, double score, int value) noexcept
