cimport cython

from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.grammar cimport packing
from engine.grammar.dialects.cursor cimport Cursor


@cython.final
cdef class SideReader:
    cdef readonly object names
    cdef object read_chunk
    cdef Table chunk_ids
    cdef list chunks
    cdef IntList symbol_starts, kinds, symbol_names, symbol_links, symbol_segments
    cdef IntList children, child_segments, child_is_site
    cdef IntList leaves, source_leaves, target_leaves, aligned_source_leaves
    cdef int default_head, source_head, head, depth, word_count
    cdef bint has_head_field, is_source, has_ended
    cdef int read_side(self, Cursor cursor, IntList tokens, bint is_source) except -1
    cdef int read_head_field(self, Cursor cursor) except -1
    cdef int read_next_symbol(self, Cursor cursor) except -2
    cdef int get_chunk_id(self, Cursor cursor) except -1
    cdef int add_symbol(self, int symbol, IntList tokens, int side_start) except -1
    cdef int add_variable(self, int symbol, IntList tokens, bint is_site) except -1
    cdef int add_source_variable(self, int symbol, IntList tokens, bint is_site) except -1
    cdef int add_target_variable(self, int symbol, IntList tokens) except -1
    cdef int find_aligned_child(self, int symbol) except -1
    cdef int find_child(self, int symbol) except -2
    cdef int finish_side(self, IntList tokens, int side_start) except -1
    cdef str get_symbol_text(self, int symbol)
