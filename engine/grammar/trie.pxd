cimport cython

from engine.core cimport views
from engine.core.lists cimport IntList


@cython.final
cdef class Trie:
    cdef views.ReadInts starts
    cdef views.ReadInts tokens
    cdef views.ReadInts targets
    cdef readonly tuple arrays
    cpdef int step(self, int state, int token) noexcept
