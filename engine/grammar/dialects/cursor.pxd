cimport cython

from engine.core cimport views


@cython.final
cdef class Cursor:
    cdef bytes block
    cdef views.ReadBytes data
    cdef int start
    cdef int end
    cdef bint has_comments
    cdef bint advance(self) noexcept
    cdef bint advance_in_field(self) noexcept
    cdef bint advance_to_value(self) noexcept
    cdef bint skip_comment(self) noexcept
    cdef bint is_at_separator(self) noexcept
    cdef void skip_to_line_end(self) noexcept
    cdef bint skip_if_equal(self, int start, int end) noexcept
    cdef int find_last(self, unsigned char byte) noexcept
    cdef bint truncate_at(self, unsigned char byte) noexcept
    cdef long long hash_chunk(self, int end) noexcept
    cdef int parse_integer(self, int start, int end) noexcept
    cdef double parse_float(self, int start) except? -1
    cdef str get_text(self, int end)
