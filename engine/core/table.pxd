cimport cython


@cython.final
cdef class Table:
    cdef long long[:] keys
    cdef int[:] values
    cdef float[:] scores
    cdef readonly int size
    cdef int shift
    cdef Py_ssize_t get_home_slot(self, long long key) noexcept
    cdef Py_ssize_t find(self, long long key) noexcept
    cpdef int get(self, long long key) noexcept
    cpdef int put(self, long long key, int value, double score) except -1
    cdef int intern_key(self, long long key) except -1
    cdef int setdefault(self, long long key, int value) except -1
    cpdef void clear(self) noexcept
    cdef allocate(self, int bits)
    cdef grow(self)


cpdef long long extend_digest(long long digest, int number) noexcept
cpdef long long pack_key(int first, int second) noexcept
