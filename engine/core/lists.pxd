cimport cython

from engine.core cimport views


@cython.final
cdef class IntList:
    cdef views.Ints data
    cdef readonly int size
    cdef object buffer
    cpdef int append(self, int value) except -1
    cdef int reserve(self, int count) except -1
    cdef int grow(self) except -1


@cython.final
cdef class FloatList:
    cdef views.Floats data
    cdef readonly int size
    cdef object buffer
    cpdef int append(self, double value) except -1
    cdef int reserve(self, int count) except -1
    cdef int grow(self) except -1
