cimport cython

from engine.core cimport views


@cython.final
cdef class NgramSuffixFilter:
    cdef views.Longs slots
    cdef int shift
    cdef void add(self, int context, int word) noexcept
    cdef bint excludes(self, int context, int word) noexcept
    cdef (Py_ssize_t, long long) locate_bits(self, int context, int word) noexcept


cpdef int compute_fingerprint(bytes word) noexcept
cpdef int combine_hashes(unsigned int first, unsigned int second) noexcept
