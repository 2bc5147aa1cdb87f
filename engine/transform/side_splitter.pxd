cimport cython

from engine.core.lists cimport IntList
from engine.grammar cimport packing


@cython.final
cdef class SideSplitter:
    cdef IntList side, is_free_word, first_segments, segment_starts, segment_ends, group_steps
    cdef IntList member_indices, sorted_segments, segment_members
    cdef int capacity
    cdef int start_rule(self, int rank, int max_steps) except -1
    cdef int add_step(self, int step) noexcept
    cdef int add_word_node(self, int first, int end) except -1
    cdef int join_nodes(self, IntList members, bint consumes_words) except -1
    cdef bint covers_side(self, int node) noexcept
    cdef int sort_segments(self, IntList members) except -1
    cdef int open_segment(self, int start, int previous_end) except -1
    cdef void write_step(self, int step) noexcept
    cdef int consume_word(self, int position) noexcept
