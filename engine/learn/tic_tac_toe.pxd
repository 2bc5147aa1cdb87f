cimport cython

from engine.core cimport views
from engine.core.lists cimport FloatList, IntList


@cython.final
cdef class TicTacToe:
    cdef views.ReadInts matrix_starts, word_pair_ids, source_lengths, target_lengths
    cdef views.ReadFloats forward, backward
    cdef int matrix_start
    cdef readonly int rows, columns
    cdef readonly IntList votes
    cdef FloatList prefix_sums, suffix_sums, inside_factors, outside_factors, suffix_products
    cpdef prune(self, int pair, double span_floor, double cell_floor)
    cpdef bint is_kept(self, int s, int t, int u, int v) noexcept
    cdef int get_cell_index(self, int s, int t, int u, int v) noexcept
    cdef int get_word_pair_id(self, int row, int column) noexcept
    cdef int add_votes(self, bint backwards, double span_threshold, double cell_threshold) except -1
    cdef int compute_partial_sums(
        self, bint backwards, int given_length, int generated_length
    ) except -1
